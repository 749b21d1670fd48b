format: 2
id: shm-too-small
title: /dev/shm is too small or full
stage: init
effect: ends-process
log:
  nccl:
    - 'failed to extend /dev/shm/\S* to (?P<bytes>\d+) bytes'
    - 'Call to posix_fallocate failed|Unable to allocate shared memory ?\(|Error: failed to extend /dev/shm'
    - 'Error while creating shared memory segment|failed to create shared memory file'
    - 'Could not map /dev/shm/'
    - '(?:shm\.h|shmutils\.cc):\d+ NCCL WARN Cuda failure .(?:invalid argument|operation not)'
  loader:
    - 'insufficient shared memory \(shm\)|workers are out of shared memory|is killed by signal: Bus error'
    - 'unable to (?:write to|resize) file </torch_|unable to allocate shared memory\(shm\)'
    - 'No space left on device: ./dev/shm|Insufficient space in /dev/shm'
  bus:
    - 'Caught signal 7 \(Bus error|Fatal Python error: Bus error|Bus error +\(core dumped\)|Signal: Bus error \(7\)|signal 7 \(Bus error'
    - 'exitcode ?: -7\b|Signal 7 \(SIGBUS\)|with signal SIGBUS|return code = -7\b|Signals\.SIGBUS'
    - 'received signal SIGBUS|\*\*\* SIGBUS |^Bus error$|tasks? [\d,-]+: Bus error'
  small:
    - 'because /dev/shm has only (?P<bytes>\d+) bytes available'
    - 'SHMEM allocation limit is set to the default of 64MB'
  mapped:
    - 'unable to mmap \d+ bytes from file </torch_'
clues:
  other:
    - 'Too many open files|shared memory file \S+, error (?:Permission denied|Read-only|No such file)|Call to (?:shm_open|mkstemp) failed|shm\w{0,5}\.\w{1,2}:\d+ NCCL WARN Cuda failure'
    - 'unhandled cuda error'
let:
  on_host: {when: log.host, text: " on {{ log.host }}"}
  amount: size(int(log.bytes))
role: cause
explains: [shm-segment-missing]
cases:
  - when: log.kind == 'small' and (job.finished or int(log.bytes) > 500000000)
    role: silent
  - when: log.kind == 'small'
    role: risk
    confidence: possible
    effect: fails-nccl-call
    explains: []
    message: /dev/shm has only {{ amount or '64 MiB' }}, which is too little for NCCL and for DataLoader workers.
  - when: log.kind == 'nccl' and matches(clue.other.text, 'Too many open')
    role: silent
  - when: log.kind == 'nccl' and clue.other
    confidence: possible
    evidence: [clue.other]
    message: >-
      NCCL could not set up a segment in /dev/shm{{ on_host }}, for a reason other than space: the folder is missing or
      read-only, or CUDA refused to pin the memory.
    fix:
      - text: Check that /dev/shm exists and that anyone may write to it (mode 1777).
        command: ls -ld /dev/shm; df -h /dev/shm
      - text: If CUDA refused, as under WSL and in some sandboxes, keep NCCL's traffic out of it.
        command: export NCCL_SHM_DISABLE=1
        cost: GPUs without direct access to each other then talk through the network stack, much more slowly.
  - when: log.kind == 'nccl'
    message: NCCL could not get {{ amount or 'room' }} in /dev/shm{{ on_host }}. It is too small, or full.
  - when: log.kind == 'loader'
    stage: run
    message: The job's processes pass tensors through /dev/shm, and it ran out of room{{ on_host }}.
  - when: log.kind == 'mapped'
    confidence: possible
    stage: run
    explains: []
    message: >-
      A process could not map one more shared tensor. /dev/shm is full, or the process holds more tensors from
      DataLoader workers than the kernel lets it map.
    fix:
      - text: See whether /dev/shm is full. For Docker, raise --shm-size.
        command: df -h /dev/shm
      - text: If it has room, look for batches that are kept in a list, and keep a .clone() of each instead.
  - confidence: possible
    message: >-
      A process died of a bus error (SIGBUS). In a multi-GPU job that nearly always means that /dev/shm is full; the
      other cause is a mapped file that changed or vanished.
  - for_each: change in probe.remedy
    when: >-
      change.name == 'NCCL_SHM_DISABLE' and known(change.value) and any([matches(rank.error, 'No space left|SIGBUS') for
      rank in probe.baseline.failures])
    confidence: certain
    message: "{{ probe.story }}. /dev/shm has no room for NCCL's buffers."
    evidence: [probe.proof, probe.baseline.failures]
    fix:
      - text: "Give /dev/shm 1 GiB or more: --shm-size=1g for Docker, or in Kubernetes an emptyDir with medium Memory."
        command: df -h /dev/shm
      - text: Until then, use the setting that passed.
        command: export NCCL_SHM_DISABLE=1
        cost: GPUs without P2P then talk through the network stack, which is much slower.
why: >-
  NCCL and DataLoader workers exchange data through files in /dev/shm, which lives in memory. Docker and Kubernetes give
  a container only 64 MiB of it unless told otherwise.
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
      - 'node1:41:52 [0] misc/shmutils.cc:90 NCCL WARN Error: Could not map /dev/shm/nccl-Ab12Cd size 4096'
      - "node1:41:52 [0] include/shm.h:42 NCCL WARN Cuda failure 'invalid argument'"
      - "OSError: [Errno 28] No space left on device: '/dev/shm/psm_1a2b'"
      - 'RuntimeError: unable to mmap 64 bytes from file </torch_1_2_3>: Cannot allocate memory (12)'
      - '*** SIGBUS received at time=1700000000 on cpu 3 ***'
    expect: cause
  - log:
      - 'WARNING: The object store is using /tmp instead of /dev/shm because /dev/shm has only 67108864 bytes available.'
      - 'NOTE: The SHMEM allocation limit is set to the default of 64MB.'
    expect: risk
  - log:
      - 'WARNING: The object store is using /tmp instead of /dev/shm because /dev/shm has only 8000000000 bytes available.'
      - |
        node1:41:52 [0] shm.h:38 NCCL WARN Call to shm_open failed : Too many open files
        node1:41:52 [0] shm.h:48 NCCL WARN Error while creating shared memory segment nccl-shm-recv-1-0-1 (size 4096)
    expect: silent
  - log: |
      torch.distributed.DistBackendError: NCCL error in: NCCLUtils.hpp:275, unhandled cuda error, NCCL version 2.20.5
      Last error:
      Error while creating shared memory segment /dev/shm/nccl-a1 (size 9637888)
    expect: cause
    says: other than space
  - facts: {probe: {experiments: [{outcome: error, ranks: [{outcome: error, error: No space left on device}]}], remedy: [{name: NCCL_SHM_DISABLE, value: '1'}]}}
    expect: cause
