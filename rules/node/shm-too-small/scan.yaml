format: 2
id: shm-too-small/scan
title: /dev/shm is too small
for_each: machine in machines
let:
  free: machine.limits.shm_free
  total: machine.limits.shm_total
  mib: 1024 * 1024
  died_of_sigbus: any([rank.signal == 'SIGBUS' and rank.host == machine.host for rank in probe.baseline.failures])
cases:
  - when: died_of_sigbus and len(probe.remedy) == 0 and free < 64 * mib
    role: cause
    title: /dev/shm is too small or full
    hosts: []
    effect: breaks-link
    explains: [native-crash]
    message: A rank of the probe died of SIGBUS, and /dev/shm has only {{ size(free) }} free.
    evidence: [probe.baseline.failures]
  - when: machine.limits.shm_writable is False or machine.launch.job_is_running and total >= 512 * mib
    role: silent
  - cases:
      - when: free < 16 * mib and machine.local_ranks > 1
        role: cause
      - when: free < max(128 * mib, 35000000 * (machine.local_ranks or 0))
        role: risk
    message: >-
      /dev/shm has {{ size(free) }} free of {{ size(total) }}. NCCL takes about 33 MiB there for each rank, and data
      loaders take more.
    evidence: [{file: /dev/shm, text: "{{ size(free) }} free of {{ size(total) }}"}]
    why: >-
      Processes on one machine share memory through files in /dev/shm. Docker and Kubernetes give a container only 64
      MiB there, unless asked for more.
    fix:
      - when: total > 1024 * mib
        text: See what fills it. Jobs that were killed leave their files behind.
        command: du -ah /dev/shm | sort -h | tail
      - when: machine.container == 'kubernetes'
        text: 'Mount an emptyDir volume with "medium: Memory" at /dev/shm.'
      - when: machine.container in ['docker', 'podman']
        text: Start the container with --shm-size=8g, or with --ipc=host.
      - text: With root, enlarge it in place.
        command: mount -o remount,size=8G /dev/shm
examples:
  - facts: {machines: [{launch: {job_is_running: true}, limits: {shm_total: 1073741824, shm_free: 1048576}}]}
    expect: silent
  - facts: {machines: [{visible_gpus: 2, limits: {shm_total: 1048576, shm_free: 1048576}}]}
    expect: cause
  - facts: {machines: [{container: docker, limits: {shm_total: 67108864, shm_free: 67108864}}]}
    expect: risk
    says: 64 MiB free
  - facts: {machines: [{visible_gpus: 8, limits: {shm_total: 1073741824, shm_free: 1073741824}}]}
    expect: silent
  - facts:
      machines: [{host: node0, limits: {shm_free: 65536}}]
      probe: {experiments: [{outcome: error, ranks: [{host: node0, outcome: crashed, signal: SIGBUS}]}]}
    expect: cause
    says: only 64 KiB free
