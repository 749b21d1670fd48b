format: 2
id: cuda-kernel-fault
title: A CUDA kernel crashed
action: fix-code
host_fault: true
effect: ends-process
follows: faults-gpu
log:
  assertion:
    - 'thread: \[[\d,]+\] Assertion .(?P<condition>[^`]{1,150}). failed'
    - 'device-side assert triggered'
  address:
    - '(?P<what>an illegal memory access|an illegal instruction) was encountered'
    - '(?:CUDA|HIP|Cuda|cuda) ?(?:runtime error|error|failure|Error).{0,30}(?P<what>misaligned address|illegal memory access|illegal address)'
    - '(?:CUDA_ERROR_ILLEGAL_ADDRESS|cudaErrorIllegalAddress)'
    - 'Memory access fault by GPU node|aborting with error ?: HSA_STATUS_ERROR_(?:MEMORY|EXCEPTION)'
  launch:
    - '(?P<what>unspecified launch failure)'
    - '(?P<what>the launch timed out and was terminated)'
    - '(?P<what>(?:CUBLAS|CUDNN)_STATUS_EXECUTION_FAILED)'
    - 'HW Exception by GPU node'
  xid:
    - 'NVRM: Xid \([^)]+\): (?P<xid>8|11|13|31|32|43|69),'
clues:
  assertion:
    - 'thread: \[[\d,]+\] Assertion .(?P<condition>[^`]{1,150}). failed'
let:
  who: ranks(logs.rank) or 'a rank'
  condition: {when: clue.assertion, text: ": `{{ clue.assertion.condition }}`"}
  line: first(unique([hit.user_frame.place for hit in logs]))
role: cause
cases:
  - when: log.after_failure and job.hang and job.hang.peer_lost
    role: symptom
    effect: []
    follows: ends-process
    message: A kernel failed on {{ ranks(log.rank) or 'a rank' }} after it had lost a peer.
  - when: log.kind == 'assertion'
    confidence: certain
    blame: log.rank
    message:
      - A check inside a kernel failed on {{ who }}{{ condition }}.
      - "Nearly always an index is out of range: a token id beyond the embedding, or a label beyond the number of classes."
      - {when: line, text: "It surfaced at {{ line }}."}
  - when: log.kind == 'address'
    blame: log.rank
    message: >-
      A kernel on {{ who }} failed with "{{ log.what or 'an illegal address' }}".
      NCCL or its watchdog may be the first to notice, but the faulty kernel ran earlier.
  - when: log.kind == 'launch'
    confidence: possible
    blame: log.rank
    message: >-
      A kernel on {{ who }} failed with "{{ log.what or 'a hardware exception' }}". That is a bad memory access
      in the kernel or, if it keeps to one GPU, failing hardware; the kernel log's Xid line tells which.
  - when: log.kind == 'xid'
    confidence: possible
    effect: fails-job
    timed: false
    message: >-
      The driver logged Xid {{ log.xid }}: a program's kernel touched memory that it does not own, sent a bad command,
      or was stopped.
why: >-
  Kernels run asynchronously, and after one crashes every later CUDA call of that process fails with the same error. So
  it is often reported by NCCL or by an unrelated line. The other ranks then lose their peer.
fix:
  - text: Run once with synchronous kernels, so that the traceback points at the faulty operation, and check its indices and shapes.
    command: export CUDA_LAUNCH_BLOCKING=1
    cost: The job runs much slower.
  - text: If it strikes at random places but always on one GPU, suspect that card, and look for an Xid.
    command: sudo dmesg -T | grep -i xid
examples:
  - log: |
      Indexing.cu:1515: indexSelectSmallIndex: block: [0,0,0], thread: [1,0,0] Assertion `srcIndex < srcSelectDimSize` failed.
      [rank1]: RuntimeError: CUDA error: device-side assert triggered
    expect: cause
    ranks: [1]
    says: srcIndex < srcSelectDimSize
  - log:
      - "gpu1:7:9 [1] include/alloc.h:99 NCCL WARN Cuda failure 'an illegal memory access was encountered'"
      - "RuntimeError: CUDA error: misaligned address"
      - "cupy_backends.cuda.api.driver.CUDADriverError: CUDA_ERROR_ILLEGAL_ADDRESS"
      - "Memory access fault by GPU node-3 (Agent handle: 0x55d0) on address 0x7f00. Reason: Unknown."
      - "RuntimeError: CUDA error: unspecified launch failure"
      - "RuntimeError: CUDA error: the launch timed out and was terminated"
      - "RuntimeError: CUDA error: CUBLAS_STATUS_EXECUTION_FAILED when calling cublasGemmEx"
      - "[ 100.5] NVRM: Xid (PCI:0000:3b:00): 31, pid=77, name=python, Ch 00000008, MMU Fault: ENGINE GRAPHICS"
    expect: cause
  - log: |
      [rank1]:[E101 10:00:00.1 ProcessGroupNCCL.cpp:552] [Rank 1] Collective WorkNCCL(SeqNum=3, OpType=ALLREDUCE, NumelIn=1, NumelOut=1, Timeout(ms)=600000) raised the following async exception: NCCL error: remote process exited or there was a network error, NCCL version 2.21.5
      [rank1]: RuntimeError: CUDA error: unspecified launch failure
    expect: fallout
  - log: |
      RuntimeError: CUDA error: invalid device ordinal
      Compile with `TORCH_USE_CUDA_DSA` to enable device-side assertions.
    expect: silent
  - log: 'HW Exception by GPU node-2 (Agent handle: 0x55) reason :GPU Hang'
    expect: cause
