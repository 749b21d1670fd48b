format: 1
id: shm-too-small
title: /dev/shm is too small or full
stage: init
action: fix-setup
effect: ends-process
log:
  nccl:
    - 'failed to extend /dev/shm/\S* to (?P<bytes>\d+) bytes'
    - 'Call to posix_fallocate failed|Unable to allocate shared memory ?\(|Error: failed to extend /dev/shm'
    - 'Error while creating shared memory segment|failed to create shared memory file'
    - 'Could not map /dev/shm/|(?:shm\.h|shmutils\.cc):\d+ NCCL WARN Cuda failure .(?:invalid argument|operation not)'
  loader:
    - 'insufficient shared memory \(shm\)|workers are out of shared memory|is killed by signal: Bus error'
    - 'unable to (?:write to|resize) file </torch_|unable to allocate shared memory\(shm\)|No space left on device: ./dev/shm|Insufficient space in /dev/shm'
  bus:
    - 'Caught signal 7 \(Bus error|Fatal Python error: Bus error|Bus error +\(core dumped\)|Signal: Bus error \(7\)|signal 7 \(Bus error'
    - 'exitcode ?: -7\b|Signal 7 \(SIGBUS\)|with signal SIGBUS|return code = -7\b|Signals\.SIGBUS'
    - 'received signal SIGBUS|\*\*\* SIGBUS |^Bus error$|tasks? [\d,-]+: Bus error'
  small:
    - 'because /dev/shm has only (?P<bytes>\d+) bytes available|SHMEM allocation limit is set to the default of 64MB'
  mapped:
    - 'unable to mmap \d+ bytes from file </torch_'
clues:
  other:
    - 'Too many open files|shared memory file \S+, error (?:Permission denied|Read-only|No such file)|Call to (?:shm_open|mkstemp) failed|shm\w{0,5}\.\w{1,2}:\d+ NCCL WARN Cuda failure'
    - 'unhandled cuda error'
cases:
  - when: log.kind == 'small' and (job.finished or int(log.bytes) > 500000000)
    role: silent
  - when: log.kind == 'small'
    role: risk
    confidence: possible
    effect: fails-nccl-call
    message: >-
      /dev/shm has only {{ size(int(log.bytes)) or '64 MiB' }}, which is too little for NCCL and for DataLoader
      workers.
  - when: log.kind == 'nccl' and matches(clue.other.text, 'Too many open')
    role: silent
  - when: log.kind == 'nccl' and clue.other
    role: cause
    confidence: possible
    evidence:
      - clue.other
    explains: [shm-segment-missing]
    message: >-
      NCCL could not set up a segment in /dev/shm{{ ' on ' + log.host if known(log.host) else '' }}, for a reason
      other than space: the folder is missing or read-only, or CUDA refused to pin the memory.
    fix:
      - text: Check that /dev/shm exists and that anyone may write to it (mode 1777).
        command: ls -ld /dev/shm; df -h /dev/shm
      - text: If CUDA refused, as under WSL and in some sandboxes, keep NCCL's traffic out of it.
        command: export NCCL_SHM_DISABLE=1
        cost: GPUs without direct access to each other then talk through the network stack, much more slowly.
  - when: log.kind == 'nccl'
    role: cause
    confidence: likely
    explains: [shm-segment-missing]
    message: >-
      NCCL could not get {{ size(int(log.bytes)) if known(log.bytes) else 'room' }} in /dev/shm{{ ' on ' + log.host if
      known(log.host) else '' }}. It is too small, or full.
  - when: log.kind == 'loader'
    role: cause
    confidence: likely
    stage: run
    explains: [shm-segment-missing]
    message: >-
      The job's processes pass tensors through /dev/shm, and it ran out of room{{ ' on ' + log.host if known(log.host)
      else '' }}.
  - when: log.kind == 'mapped'
    role: cause
    confidence: possible
    stage: run
    message: >-
      A process could not map one more shared tensor. /dev/shm is full, or the process holds more tensors from
      DataLoader workers than the kernel lets it map.
    fix:
      - text: See whether /dev/shm is full. For Docker, raise --shm-size.
        command: df -h /dev/shm
      - text: If it has room, look for batches that are kept in a list, and keep a .clone() of each instead.
  - when: log
    role: cause
    confidence: possible
    explains: [shm-segment-missing]
    message: >-
      A process died of a bus error (SIGBUS). In a multi-GPU job that nearly always means that /dev/shm is full; the
      other cause is a mapped file that changed or vanished.
  # `scan`
  - for_each: machine in machines
    when: >-
      len(probe.remedy) == 0 and machine.limits.shm_free < 64 * 1024 * 1024 and
      any([rank.signal == 'SIGBUS' and rank.host == machine.host for rank in probe.baseline.failures])
    role: cause
    confidence: likely
    stage: init
    effect: breaks-link
    explains: [native-crash]
    message: A rank of the probe died of SIGBUS, and /dev/shm has only {{ size(machine.limits.shm_free) }} free.
    evidence: [probe.baseline.failures]
  - for_each: machine in machines
    when: >-
      machine.limits.shm_writable is False or machine.launch.job_is_running and machine.limits.shm_total >= 536870912
    role: silent
  - for_each: machine in machines
    when: machine.limits.shm_free < 16777216 and machine.local_ranks > 1
    role: cause
    stage: init
    title: /dev/shm is too small
    hosts: machine.host if len(machines) > 1 else None
    message: >-
      /dev/shm has {{ size(machine.limits.shm_free) }} free of {{ size(machine.limits.shm_total) }}. NCCL takes about
      33 MiB there for each rank, and data loaders take more.
    evidence:
      - file: /dev/shm
        text: "{{ size(machine.limits.shm_free) }} free of {{ size(machine.limits.shm_total) }}"
    why: >-
      Processes on one machine share memory through files in /dev/shm. Docker and Kubernetes give a container only 64
      MiB there, unless asked for more.
    fix:
      - when: machine.limits.shm_total > 1073741824
        text: See what fills it. Jobs that were killed leave their files behind.
        command: du -ah /dev/shm | sort -h | tail
      - when: machine.container == 'kubernetes'
        text: 'Mount an emptyDir volume with "medium: Memory" at /dev/shm.'
      - when: machine.container in ['docker', 'podman']
        text: Start the container with --shm-size=8g, or with --ipc=host.
      - text: With root, enlarge it in place.
        command: mount -o remount,size=8G /dev/shm
  - for_each: machine in machines
    when: machine.limits.shm_free < max(134217728, 35000000 * (machine.local_ranks or 0))
    role: risk
    stage: init
    title: /dev/shm is too small
    hosts: machine.host if len(machines) > 1 else None
    message: >-
      /dev/shm has {{ size(machine.limits.shm_free) }} free of {{ size(machine.limits.shm_total) }}. NCCL takes about
      33 MiB there for each rank, and data loaders take more.
    evidence:
      - file: /dev/shm
        text: "{{ size(machine.limits.shm_free) }} free of {{ size(machine.limits.shm_total) }}"
    why: >-
      Processes on one machine share memory through files in /dev/shm. Docker and Kubernetes give a container only 64
      MiB there, unless asked for more.
    fix:
      - when: machine.limits.shm_total > 1073741824
        text: See what fills it. Jobs that were killed leave their files behind.
        command: du -ah /dev/shm | sort -h | tail
      - when: machine.container == 'kubernetes'
        text: 'Mount an emptyDir volume with "medium: Memory" at /dev/shm.'
      - when: machine.container in ['docker', 'podman']
        text: Start the container with --shm-size=8g, or with --ipc=host.
      - text: With root, enlarge it in place.
        command: mount -o remount,size=8G /dev/shm
  # `probe`
  - for_each: change in probe.remedy
    when: >-
      change.name == 'NCCL_SHM_DISABLE' and known(change.value) and
      any([matches(rank.error, 'No space left|SIGBUS') for rank in probe.baseline.failures])
    role: cause
    confidence: certain
    stage: init
    explains: [shm-segment-missing]
    message: "{{ probe.story }}. /dev/shm has no room for NCCL's buffers."
    evidence: [probe.proof, probe.baseline.failures]
    fix:
      - text: >-
          Give /dev/shm 1 GiB or more: --shm-size=1g for Docker, or in Kubernetes an emptyDir with medium Memory.
        command: df -h /dev/shm
      - text: Until then, use the setting that passed.
        command: export NCCL_SHM_DISABLE=1
        cost: GPUs without P2P then talk through the network stack, which is much slower.
why: >-
  NCCL and DataLoader workers exchange data through files in /dev/shm, which lives in memory. Docker and Kubernetes
  give a container only 64 MiB of it unless told otherwise.
fix:
  - text: 'Give the container more. In Kubernetes, mount an emptyDir with medium: Memory at /dev/shm.'
    command: docker run --shm-size=16g --ulimit memlock=-1 ...
  - text: See how much there is, and remove files that your dead jobs left.
    command: df -h /dev/shm; ls -l /dev/shm
  - text: If you cannot change it, use fewer DataLoader workers, and keep NCCL's traffic out of it.
    command: export NCCL_SHM_DISABLE=1
    cost: GPUs without direct access to each other then talk through the network stack, much more slowly.
refs:
  - https://github.com/NVIDIA/nccl/blob/master/docs/userguide/source/troubleshooting/runtime_and_mpi_issues.rst
examples:
  - log: 'node1:41:52 [0] misc/shmutils.cc:72 NCCL WARN Error: failed to extend /dev/shm/nccl-Ab12Cd to 9637892 bytes'
    expect: cause
    says: NCCL could not
  - log: 'node1:41:52 [0] shmutils.cc:66 NCCL WARN Error: failed to create shared memory file /dev/shm/nccl-XXXXXX, error Read-only file system (30)'
    expect: cause
    says: other than space
  - log:
      - 'node1:41:52 [0] include/shm.h:28 NCCL WARN Call to posix_fallocate failed : No space left on device'
      - Error while creating shared memory segment /dev/shm/nccl-Ab12Cd (size 5767520)
      - 'ERROR: Unexpected bus error encountered in worker. This might be caused by insufficient shared memory (shm).'
      - 'RuntimeError: unable to write to file </torch_4121_3650_2>: No space left on device (28)'
      - '[0a1b2c3d4e5f:41 :0:52] Caught signal 7 (Bus error: nonexistent physical address)'
      - 'ERROR:torch.distributed.elastic.multiprocessing.api:failed (exitcode: -7) local_rank: 0 (pid: 41) of binary: python'
    expect: cause
  - log: 'WARNING: The object store is using /tmp instead of /dev/shm because /dev/shm has only 67108864 bytes available.'
    expect: risk
  - log:
      - 'WARNING: The object store is using /tmp instead of /dev/shm because /dev/shm has only 8000000000 bytes available.'
      - |
        node1:41:52 [0] shm.h:38 NCCL WARN Call to shm_open failed : Too many open files
        node1:41:52 [0] shm.h:48 NCCL WARN Error while creating shared memory segment nccl-shm-recv-1-0-1 (size 4096)
    expect: silent
  - log: 'node1:41:52 [0] include/shm.h:42 NCCL WARN Cuda failure ''invalid argument'''
    expect: cause
  - log: 'RuntimeError: unable to mmap 64 bytes from file </torch_1_2_3>: Cannot allocate memory (12)'
    expect: cause
  - log: |
      torch.distributed.DistBackendError: NCCL error in: NCCLUtils.hpp:275, unhandled cuda error, NCCL version 2.20.5
      Last error:
      Error while creating shared memory segment /dev/shm/nccl-a1 (size 9637888)
    expect: cause
    says: other than space
  - log: '*** SIGBUS received at time=1700000000 on cpu 3 ***'
    expect: cause
  # `scan`
  - facts: {machines: [{launch: {job_is_running: true}, limits: {shm_total: 1073741824, shm_free: 1048576}}]}
    expect: silent
  - facts: {machines: [{visible_gpus: 2, limits: {shm_total: 1048576, shm_free: 1048576}}]}
    expect: cause
  - facts: {machines: [{container: docker, limits: {shm_total: 67108864, shm_free: 67108864}}]}
    expect: risk
    says: 64 MiB free
  - facts: {machines: [{visible_gpus: 8, limits: {shm_total: 1073741824, shm_free: 1073741824}}]}
    expect: silent
  # `probe`
  - facts:
      machines: [{host: node0, limits: {shm_free: 65536}}]
      probe: {experiments: [{outcome: error, ranks: [{host: node0, outcome: crashed, signal: SIGBUS}]}]}
    expect: cause
    says: only 64 KiB free
  - facts: {probe: {experiments: [{outcome: error, ranks: [{outcome: error, error: No space left on device}]}], remedy: [{name: NCCL_SHM_DISABLE, value: '1'}]}}
    expect: cause
