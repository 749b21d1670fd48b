format: 2
id: nccl-library-mismatch
title: The wrong NCCL library is loaded, or none
stage: launch
effect: ends-process
log:
  symbol:
    - 'undefined symbol:? (?P<symbol>p?nccl\w+)'
    - 'undefined reference to .(?P<symbol>nccl\w+)'
    - 'function ''nccl\w+'' not found'
    - 'compiled with too old version of NCCL'
    - 'symbol:? (?P<symbol>nccl\w+),? version \S+ not defined'
  absent:
    - 'lib[nr]ccl\.so[.\d]*: cannot open shared object'
    - 'Failed to load NCCL library|libnccl\.so\S{0,12} not found in the system path|Unable to load NCCL library'
    - 'libnccl\.so[.\d]*: (?:file too short|invalid ELF)'
    - 'Cannot find libnccl\.so'
role: cause
cases:
  # Plugins are optional.
  - when: >-
      matches(log.text, 'NCCL INFO|Could not load dynamic library')
      or matches(log.text, 'libnccl-(net|tuner|profiler)|undefined symbol:? nccl(Net|CollNet|Tuner)Plugin')
    role: silent
  - when: not known(log.exception) and (log.level in ['info', 'warning'] or job.finished)
    role: risk
    message: A library could not load the NCCL that it was built for, and went on without it.
  - when: log.kind == 'symbol'
    let:
      what_it_lacks: {when: log.symbol, text: ": it lacks {{ log.symbol }}"}
    message: The libnccl that was loaded is not the release that the program was built for{{ what_it_lacks }}.
  - when: log
    message: The job needs libnccl.so.2, and no usable copy was found.
    fix:
      - text: >-
          Install NCCL for your CUDA version (pip has it as nvidia-nccl-cu12 and -cu13), and put its `lib` folder on
          LD_LIBRARY_PATH. Where only libnccl.so.2 exists and libnccl.so is asked for, link the one name to the other.
      - text: Or install the framework again, in its build for your CUDA version, which brings its own NCCL.
  - for_each: machine in machines if machine.stack.has_nccl
    let:
      stack: machine.stack
      cuda_major: version(stack.torch_cuda)[0]
    title: torch would load the wrong NCCL
    evidence: ["machine.setting['LD_PRELOAD']", "machine.setting['LD_LIBRARY_PATH']"]
    why: >-
      torch is built against one release of NCCL, which pip installs beside it. Another copy wins if LD_PRELOAD or
      LD_LIBRARY_PATH names it, or if another package overwrote the file.
    fix:
      - when: stack.nccl_path != stack.nccl_wheel_path
        text: Take {{ stack.nccl_path }} out of LD_PRELOAD and LD_LIBRARY_PATH, or unload the module that adds it.
      - when: stack.nccl_expected
        text: Put back the NCCL that this torch was built with.
        command: "{{ stack.python }} -m pip install --force-reinstall --no-deps nvidia-nccl-cu{{ cuda_major }}=={{ stack.nccl_expected }}"
      - when: not known(stack.nccl_expected)
        text: Install the NCCL that this torch was built with, and put its folder first in LD_LIBRARY_PATH.
    cases:
      - when: stack.nccl_missing_symbols
        confidence: certain
        message: >-
          {{ stack.nccl_path }} is NCCL {{ stack.nccl_version }}, which lacks {{ stack.nccl_missing_symbols[:2] }}.
          torch {{ stack.torch_version }} needs {{ stack.nccl_expected or 'a newer release' }}.
      - when: "'libnccl' in stack.import_error"
        confidence: certain
        title: torch cannot load NCCL
        message: Importing torch fails with {{ stack.import_error }}
      - when: version(stack.nccl_cuda)[0] > version(machine.driver.cuda_version)[0] >= cuda_major
        explains: [driver-too-old]
        message: >-
          {{ stack.nccl_path }} was built for CUDA {{ stack.nccl_cuda }}, while torch uses {{ stack.torch_cuda }} and
          the driver runs only up to {{ machine.driver.cuda_version }}.
      - when: version(stack.nccl_version)[:2] < version(stack.nccl_expected)[:2]
        role: risk
        message: torch was built with NCCL {{ stack.nccl_expected }}, but would load the older {{ stack.nccl_version }} from {{ stack.nccl_path }}.
why: >-
  Each torch release is built against one NCCL, which pip installs beside it as nvidia-nccl-cu12 or -cu13. Another
  copy wins if it is on LD_LIBRARY_PATH, as from a cluster module, or if a second nvidia-nccl package overwrote the
  first.
fix:
  - text: See which copy the job loads, and which one torch wants.
    command: nccl-doctor scan
  - text: >-
      Remove other copies from LD_LIBRARY_PATH and LD_PRELOAD. Uninstall every nvidia-nccl package, then install your
      torch release again, which brings the right one.
    command: pip list | grep -i -E 'nccl|torch'
examples:
  - log: 'ImportError: /env/torch/lib/libtorch_cuda.so: undefined symbol: ncclCommRegister'
    expect: cause
    says: ncclCommRegister
  - log:
      - "AttributeError: function 'ncclCommWindowRegister' not found"
      - "ld: undefined reference to `ncclCommSplit'"
      - 'RuntimeError: PyTorch was compiled with too old version of NCCL'
      - 'OSError: /lib/libnccl.so.2: file too short'
      - 'ImportError: libnccl.so.2: cannot open shared object file: No such file or directory'
      - ERROR pynccl_wrapper.py:190] Failed to load NCCL library from libnccl.so.2 .
    expect: cause
  - log: 'WARNING: Failed to import cupy: libnccl.so.2: cannot open shared object file'
    expect: risk
  - log: 'node1:41:52 [0] NCCL INFO NET/Plugin : Plugin load returned 0 : libnccl-net.so: undefined symbol: ncclNetPlugin_v6'
    expect: silent
  - log: 'ImportError: libtorch_cuda.so: symbol ncclCommSplit version NCCL_2 not defined in file libnccl.so.2'
    expect: cause
  - log: 'INFO 04-01 10:00:00 pynccl_utils.py:17] Failed to import NCCL library: Cannot find libnccl.so.2 in the system.'
    expect: risk
  # `scan`
  - facts:
      machines:
        - stack:
            has_nccl: true
            torch_version: 2.11.0
            nccl_path: /opt/nccl/libnccl.so.2
            nccl_version: 2.18.3
            nccl_expected: 2.28.9
            nccl_missing_symbols: [ncclCommRegister]
    expect: cause
    says: lacks ncclCommRegister
  - facts:
      machines:
        - {stack: {has_nccl: true, import_error: 'ImportError: libnccl.so.2: cannot open shared object file'}}
    expect: cause
  - facts:
      machines:
        - driver: {cuda_version: '12.8'}
          stack: {has_nccl: true, torch_cuda: '12.8', nccl_cuda: '13.0', nccl_path: /venv/nvidia/nccl/lib/libnccl.so.2}
    expect: cause
  - facts:
      machines:
        - {stack: {has_nccl: true, nccl_version: 2.27.3, nccl_expected: 2.28.9, nccl_path: /opt/nccl/libnccl.so.2}}
    expect: risk
  - facts:
      machines:
        - {stack: {has_nccl: true, nccl_version: 2.29.2, nccl_expected: 2.28.9, nccl_path: /opt/nccl/libnccl.so.2}}
    expect: silent
