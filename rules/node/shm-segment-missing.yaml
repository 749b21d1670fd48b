format: 2
id: shm-segment-missing
title: A shared memory segment vanished or is not shared
stage: init
effect: ends-process
log:
  - 'Error while attaching to shared memory segment'
  - 'unlink shared memory \S+ failed'
  - 'Call to shm_(?:open|unlink) failed ?: No such file|shmutils\.cc:\d+ (?:\(\w{1,40}\) )?NCCL WARN Call to open failed ?: No such file'
  - '(?:unable to open shared memory object|could not unlink the shared memory file) <?/torch_.{0,100}No such file'
let:
  on_host: {when: log.host, text: " on {{ log.host }}"}
cases:
  - when: matches(log.text, 'NCCL INFO') or matches(log.text, 'Too many open|No space left')
    role: silent
  - when: log and job.finished and not known(log.exception)
    role: risk
    confidence: possible
    message: A file in /dev/shm{{ on_host }} vanished early. This job finished; the next may not.
  - role: cause
    message: >-
      A process{{ on_host }} could not open a file that its neighbour had made in /dev/shm. Something deleted it, the
      neighbour died, or the two do not share /dev/shm.
  - for_each: machine in machines
    when: machine.limits.shm_writable is False
    role: cause
    title: /dev/shm cannot be used
    message: {when: machine.limits.shm_exists, text: /dev/shm is not writable., else: /dev/shm does not exist.}
    why: NCCL and torch's data loaders share memory between processes through files in /dev/shm.
    fix:
      - text: Mount a writable tmpfs there. For a container, ask for it with --shm-size=8g.
        command: mount -t tmpfs -o size=8G,mode=1777 tmpfs /dev/shm
  - for_each: machine in machines
    when: machine.limits.removes_ipc and machine.launch.launcher in ['sbatch', 'srun']
    role: risk
    confidence: possible
    title: systemd may delete the job's shared memory
    message: >-
      RemoveIPC is on. When your last login to this machine ends, systemd deletes your files in /dev/shm, also those of
      a running job.
    why: A batch job is not a login, so logging in to look at it and out again is enough to break it.
    fix:
      - text: Have RemoveIPC=no set in /etc/systemd/logind.conf, or keep your session alive.
        command: loginctl enable-linger
  - for_each: change in probe.remedy
    let:
      is_full: any([matches(rank.error or '', 'No space left|SIGBUS') for rank in probe.baseline.failures])
    when: >-
      change.name == 'NCCL_SHM_DISABLE' and known(change.value) and probe.baseline.outcome != 'wrong' and not is_full
    role: cause
    confidence: possible
    title: Ranks cannot talk through shared memory
    message: "{{ probe.story }}."
    evidence: [probe.proof, probe.baseline.failures]
    why: GPUs without P2P exchange data through host memory, which all ranks of a machine must be able to map.
    fix:
      - text: Give all ranks of a machine one writable /dev/shm with 1 GiB free; for Docker, --ipc=host.
        command: df -h /dev/shm
      - text: Until then, use the setting that passed.
        command: export NCCL_SHM_DISABLE=1
        cost: GPUs without P2P then talk through the network stack, which is much slower.
why: >-
  One rank creates a file in /dev/shm and its neighbour opens it. systemd deletes a user's files there when their last
  login ends, even under a running batch job, and so do some clean-up scripts that run after another job on the node.
fix:
  - text: >-
      Ask the administrator to set RemoveIPC=no in /etc/systemd/logind.conf, and to check that no epilog clears
      /dev/shm.
  - text: If the ranks of one machine run in separate containers, share it between them (--ipc=host).
  - text: Look for an earlier error from another rank on that machine. A rank that fails removes its files.
refs:
  - https://github.com/NVIDIA/nccl/blob/master/docs/userguide/source/troubleshooting/runtime_and_mpi_issues.rst
examples:
  - log:
      - 'node1:41:52 [0] misc/shmutils.cc:129 NCCL WARN Error while attaching to shared memory segment /dev/shm/nccl-Ab12Cd (size 4096), error: No such file or directory (2)'
      - 'node1:41:52 [0] misc/shmutils.cc:150 NCCL WARN unlink shared memory /dev/shm/nccl-Ab12Cd failed, error: No such file or directory'
      - 'node1:41:52 [0] include/shm.h:38 NCCL WARN Call to shm_open failed : No such file or directory'
      - 'RuntimeError: could not unlink the shared memory file /torch_41_52_3 : No such file or directory (2)'
    expect: cause
  - log: 'node1:41:52 [0] NCCL INFO unlink shared memory /dev/shm/nccl-Ab12Cd failed, error: No such file or directory'
    expect: silent
  - log: |
      node1:41:52 [0] misc/shmutils.cc:27 NCCL WARN unlink shared memory /dev/shm/nccl-a1 failed, error: No such file
      # Out of bounds values : 0 OK
    expect: risk
  - facts: {machines: [{limits: {shm_exists: true, shm_writable: false}}]}
    expect: cause
  - facts: {machines: [{launch: {launcher: sbatch}, limits: {removes_ipc: true}}]}
    expect: risk
  - facts: {machines: [{limits: {shm_exists: true, shm_writable: true, removes_ipc: true}}]}
    expect: silent
  - facts: {probe: {experiments: [{outcome: hung}], remedy: [{name: NCCL_SHM_DISABLE, value: '1'}]}}
    expect: cause
