format: 2
id: nccl-library-mismatch/built-for
title: An extension was built for another NCCL
log:
  - 'NCCL library is (?:too old|not backwards compatible)\. This application was compiled with NCCL version (?P<built>[\d.]{0,12}\d), but is running with NCCL library version (?P<loaded>[\d.]{0,12}\d)'
role: cause
confidence: certain
effect: ends-process
message: Code that calls NCCL from its own kernels was built with NCCL {{ log.built }}, and {{ log.loaded }} is loaded.
why: NCCL's device API is compiled into the program that uses it, such as torch or DeepEP, so the two must fit.
fix:
  - text: Load NCCL {{ log.built }}, or rebuild that program against {{ log.loaded }}.
    command: pip list | grep -i nccl; echo $LD_PRELOAD $LD_LIBRARY_PATH
examples:
  - log:
      - 'node1:41:52 [0] dev_runtime.cc:1428 NCCL WARN NCCL library is too old. This application was compiled with NCCL version 2.30.7, but is running with NCCL library version 2.29.7.'
      - 'node1:41:52 [0] dev_runtime.cc:1440 NCCL WARN NCCL library is not backwards compatible. This application was compiled with NCCL version 2.30.7, but is running with NCCL library version 2.32.3.'
    expect: cause
    advises: Load NCCL 2.30.7
  - log: NCCL version 2.30.7+cuda13.0
    expect: silent
