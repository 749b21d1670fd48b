format: 2
id: shm-too-small/in-manifest
title: The container gets only 64 MiB of /dev/shm
for_each: checked in scripts, container in checked.containers if not container.has_shm
let:
  starts_ranks: any([launch.launcher != 'python' for launch in checked.launches] or [False])
when: container.gpus > 1 or (starts_ranks and (container.gpus is None or checked.launches[0].multi_node))
role: risk
effect: [fails-nccl-call, ends-process]
message: >-
  The container {{ container.name }} has {{ plural(container.gpus, 'GPU') or 'GPUs' }} and the default /dev/shm of
  64 MiB. NCCL and DataLoader workers need more, and fail with "No space left on device" or a bus error.
evidence: container.at
fix:
  - when: container.platform == 'kubernetes'
    text: Mount a volume in memory there. The first part belongs to the pod, and the second to the container.
    code: |
      volumes: [{name: shm, emptyDir: {medium: Memory}}]
      volumeMounts: [{name: shm, mountPath: /dev/shm}]
  - when: container.platform == 'compose'
    text: Give the service more.
    code: "shm_size: 8gb"
examples:
  - files:
      pod.yaml: |
        kind: Pod
        spec:
          containers:
            - name: train
              resources: {limits: {nvidia.com/gpu: 4}}
    expect: risk
    line: 5
    advises: Mount a volume in memory
  - files:
      compose.yaml: |
        services:
          train:
            command: torchrun --nproc-per-node gpu train.py
            gpus: all
    expect: risk
    advises: Give the service more
  - files:
      compose.yaml: |
        services:
          train:
            command: torchrun --nproc-per-node gpu train.py
            gpus: all
            ipc: host
    expect: silent
