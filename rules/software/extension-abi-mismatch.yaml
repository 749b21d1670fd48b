format: 2
id: extension-abi-mismatch
title: A compiled extension does not fit the installed libraries
host_fault: false
log:
  symbol:
    - '(?P<library>[\w.+-]{1,200}\.so[.\d]{0,12}): (?:undefined symbol:|symbol) (?P<symbol>\w{1,200})'
    - '(?P<library>[\w.+-]{1,200}\.so[.\d]{0,12}): version .(?P<symbol>(?:GLIBC|CXXABI)[\w.]{1,20}). not found'
  library:
    - 'Error: (?P<library>lib(?:cudart|cublas|cublasLt|cudnn\w{0,20}|cusparse\w{0,2}|nvrtc|cupti|c10\w{0,8}|torch\w{0,12})\.so[.\d]{0,12}): cannot open shared'
  release:
    - '(?:PyTorch|CUDA|HIP) version mismatch! DeepSpeed ops were compiled'
    - 'operator torchvision::\w+ does not exist|Couldn.t load custom C\+\+ ops'
    - 'PyTorch and \w+ were compiled with different CUDA'
    - 'No module named .(?:fused_\w{1,40}_cuda|amp_C|scaled_\w{1,40}_cuda|flash_attn_2_cuda|(?:vllm|mmcv)\._(?:C|ext))\b'
clues:
  compiler:
    - '(?P<text>(?:[\w.+-]{1,100}[:(]\d[\d:)]{0,12} (?:fatal )?error: |nvcc fatal|\S{1,60}: fatal error: ).{1,200})'
    - '(?P<text>cannot find -l(?!aio|cufile)\w+|\S{0,100}(?:nvcc|c\+\+|g\+\+): (?:command )?not found)'
let:
  package: {when: "startswith(log.library, 'flash_attn')", text: flash-attn, else: the package that holds it}
  is_handled: not known(log.exception) and log.level != 'error' or log.level == 'warning' or job.finished
role: cause
cases:
  - when: matches(log.text, 'symbol:? p?nccl|NCCL INFO|Warning:') or is_handled
    role: silent
  - when: log.kind == 'symbol'
    cases:
      - when: startswith(log.symbol, 'GLIBC', 'CXXABI')
        message: "A compiled package needs {{ log.symbol }}, which this system's {{ log.library }} lacks."
        fix:
          - text: Build the package on this system, install an older wheel of it, or run in a newer container.
          - when: not startswith(log.symbol, 'GLIBC_')
            text: Or put a newer libstdc++ first on LD_LIBRARY_PATH, such as that of conda's `libstdcxx-ng`.
      - when: startswith(log.library, 'libcu', 'libtorch', 'libnv')
        message: "{{ log.library }} cannot be loaded (undefined symbol {{ log.symbol[:80] }}): libraries of two releases are mixed."
        fix:
          - text: Take other CUDA installations off LD_LIBRARY_PATH, or unload the module that adds them.
            command: unset LD_LIBRARY_PATH
          - text: If that does not help, install the framework again in a fresh environment.
      - message: >-
          {{ log.library }} cannot be loaded (undefined symbol {{ log.symbol[:80] }}). It was built for another release of
          torch or CUDA, or with another C++ ABI.
  - when: log.kind == 'library'
    message: A compiled package needs {{ log.library }}, which is not there. It was built for another release of torch or CUDA.
    fix:
      - text: Install the build of that package for your torch and CUDA, or put the folder of {{ log.library }} on LD_LIBRARY_PATH.
  - when: log
    message: "A package's compiled part is missing, or was built for another torch or CUDA: {{ log.summary }}"
why: >-
  Packages such as flash-attn, apex and DeepSpeed's ops hold compiled code, which works only with the torch, CUDA and C++
  library that it was built against. Upgrading one of those, or installing a wheel made for another, breaks it.
fix:
  - text: Reinstall {{ package }}, built against the torch and CUDA that are installed now, or take the wheel made for them.
    command:
      when: startswith(log.library, 'flash_attn')
      text: pip install --force-reinstall --no-deps --no-build-isolation --no-cache-dir flash-attn
      else: pip install --force-reinstall --no-deps --no-build-isolation --no-cache-dir PACKAGE
  - text: See which torch, CUDA and C++ ABI it has to fit.
    command: python -c "import torch; print(torch.__version__, torch.version.cuda, torch._C._GLIBCXX_USE_CXX11_ABI)"
examples:
  - log: "ImportError: /env/flash_attn_2_cuda.cpython-311-x86_64-linux-gnu.so: undefined symbol: _ZN3c104cuda9SetDeviceEi"
    expect: cause
    advises: flash-attn
  - log:
      - "ImportError: /lib/libstdc++.so.6: version `GLIBCXX_3.4.30' not found (required by ops.so)"
      - "ImportError: /env/libcusparse.so.12: undefined symbol: __nvJitLinkAddData_12_1, version libnvJitLink.so.12"
      - "ImportError: libcudart.so.11.0: cannot open shared object file: No such file or directory"
      - "RuntimeError: PyTorch version mismatch! DeepSpeed ops were compiled and installed with a different version"
      - "RuntimeError: operator torchvision::nms does not exist"
      - "RuntimeError: Detected that PyTorch and torchvision were compiled with different CUDA major versions"
      - "ModuleNotFoundError: No module named 'fused_layer_norm_cuda'"
    expect: cause
  - log:
      - "ImportError: /env/libtorch_cuda.so: undefined symbol: ncclCommRegister"
      - "image.py:13: UserWarning: Failed to load image Python extension: image.so: undefined symbol: _ZN3c10"
      - "ld: cannot find -laio: No such file or directory"
    expect: silent
