format: 2
id: nccl-library-mismatch/rccl-build
title: This installation of RCCL is incomplete
log:
  collective:
    - 'unsupported collective\. Please ensure the collective has been enabled in build'
  algorithms:
    - 'Unable to find algorithm files in (?P<folder>\S{0,200}[^\s.])'
role: cause
effect: ends-process
message:
  when: log.kind == 'algorithms'
  text: RCCL did not find its MSCCL algorithms in {{ log.folder }}.
  else: This build of RCCL has no kernel for the job's collective, data type or protocol.
why: RCCL can be built with only some of its kernels, and keeps its MSCCL algorithms in files beside the library.
fix:
  - text: Use the complete RCCL that comes with torch or ROCm, and not a copy of librccl.so alone or a reduced build.
  - when: log.kind == 'algorithms'
    text: Or run without MSCCL.
    command: export RCCL_MSCCL_ENABLE=0
    cost: Small collectives can be slower.
examples:
  - log:
      - 'node1:41:52 [0] enqueue.cc:700 NCCL WARN ncclPrepareTasks: unsupported collective. Please ensure the collective has been enabled in build.'
      - 'node1:41:52 [0] msccl_lifecycle.cc:90 NCCL WARN MSCCL Internal Scheduler:  Unable to find algorithm files in /opt/lib/msccl-algorithms. Please ensure that RCCL has been installed properly'
    expect: cause
  - log: 'node1:41:52 [0] NCCL INFO MSCCL: Initialization finished'
    expect: silent
