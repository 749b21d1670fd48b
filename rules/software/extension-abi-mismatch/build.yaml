format: 2
id: extension-abi-mismatch/build
title: An extension failed to compile
stage: launch
log:
  toolkit:
    - 'Installed CUDA version (?P<have>[\d.]+) does not match the version torch was compiled with (?P<want>[\d.]*\d)'
    - 'The detected CUDA version \((?P<have>[\d.]+)\) mismatches the version that was used to compile'
  tool:
    - 'CUDA_HOME (?:does not exist|environment variable is not set)|No such file or directory: .\S{0,200}/bin/nvcc'
    - 'Ninja is required to load C|due to ninja not being installed|Failed to find C compiler'
    - 'Unable to JIT load the \w+ op due to it not being compatible'
  failed:
    - 'Error building extension .(?P<name>\w+)|ninja: build stopped: '
    - 'make: \*\*\* \[.{0,200}\.(?:so|o)\] Error|Making C\+\+ dataset helpers module failed'
    - 'CalledProcessError: Command .{1,120}(?:gcc|g\+\+|ninja|nvcc).,'
  missing:
    - 'torch_extensions/\S{0,200}/(?P<name>\w+)\.so: cannot open shared object'
    - '.DeepSpeedCPUAdam. object has no attribute .ds_opt_adam'
let:
  what: {when: unique(logs.name), text: "The extension {{ first(unique(logs.name)) }}", else: An extension}
  header: matches(clue.compiler.text, 'No such file')
role: cause
cases:
  - when: log.level == 'warning' or job.finished
    role: silent
  - when: log.kind == 'toolkit'
    confidence: certain
    message: An extension cannot be compiled, because nvcc is CUDA {{ log.have }} and torch was built with {{ log.want or 'another release' }}.
    fix:
      - text: Point CUDA_HOME at a toolkit of torch's CUDA version, or install the torch that was built for CUDA {{ log.have }}.
      - when: log.want
        text: If only the minor versions differ, DeepSpeed can be told to compile anyway.
        command: export DS_SKIP_CUDA_CHECK=1
  - when: log.kind == 'tool'
    message: "An extension is compiled when the job starts, and something that it needs is missing: {{ log.summary }}"
    fix:
      - text: >-
          Install what is missing, or load its module, in the job's own environment: ninja, a C++ compiler, and the CUDA
          toolkit of torch's version, with CUDA_HOME pointing at it.
  - when: log and clue.compiler
    confidence: certain
    evidence: [clue.compiler]
    message: "{{ what }} failed to compile. The first error is: {{ clue.compiler.text }}"
    fix:
      - when: header
        text: Install the package that provides that header in the job's environment, or add its folder to CPATH.
      - text: Use a CUDA toolkit (CUDA_HOME) of torch's version and a compiler that it supports, and clear the failed build.
        command: rm -r ~/.cache/torch_extensions
  - when: log
    message: "{{ what }} was not built. The compiler's own error is printed earlier, by one rank only."
fix:
  - text: Check that nvcc (CUDA_HOME) has the CUDA version of torch, and that ninja and a C++ compiler are installed.
    command: {when: "'deepspeed' in job.stack.frameworks", text: ds_report, else: nvcc --version}
  - text: Clear the failed build, and run once with a single process to see the compiler's error.
    command: rm -r ~/.cache/torch_extensions
examples:
  - log: |
      helpers.cpp:10:10: fatal error: pybind11/pybind11.h: No such file or directory
      make: *** [Makefile:9: helpers.so] Error 1
    expect: cause
    says: pybind11/pybind11.h
  - log: "ld: cannot find -lcurand\nRuntimeError: Error building extension 'cpu_adam'"
    expect: cause
    says: The extension cpu_adam failed to compile
  - log:
      - "Exception: Installed CUDA version 11.8 does not match the version torch was compiled with 12.1, unable to compile"
      - "RuntimeError: The detected CUDA version (11.8) mismatches the version that was used to compile"
      - "MissingCUDAException: CUDA_HOME does not exist, unable to compile CUDA op(s)"
      - "RuntimeError: Ninja is required to load C++ extensions"
      - "RuntimeError: Unable to JIT load the async_io op due to it not being compatible due to hardware/software issue."
      - "subprocess.CalledProcessError: Command '['/usr/bin/gcc', 'main.c']' returned non-zero exit status 1."
      - "ImportError: /home/ann/.cache/torch_extensions/py311/cpu_adam/cpu_adam.so: cannot open shared object file"
      - "AttributeError: 'DeepSpeedCPUAdam' object has no attribute 'ds_opt_adam'"
    expect: cause
  - log: "WARNING: CUDA_HOME does not exist, unable to compile CUDA op(s)"
    expect: silent
