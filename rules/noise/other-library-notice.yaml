format: 2
id: other-library-notice
title: Start-up warnings of other libraries
stage: launch
action: none
log:
  - 'Unable to register cu(?:DNN|FFT|BLAS) factory'
  - 'Could not load dynamic library .lib'
  - 'TF-TRT Warning: Could not find TensorRT'
  - 'Could not find cuda drivers on your machine'
  - 'Failed to load image Python extension'
  - 'async_io requires the dev libaio'
  - 'Detected kernel version [\d.]+, which is below the recommended'
  - 'TORCH_CUDA_ARCH_LIST is not set'
  - 'There was an error initializing an OpenFabrics device'
  - 'No OpenFabrics connection schemes reported'
  - 'Read -1, expected \d+, errno = 1'
  - 'MessageFactory. object has no attribute .GetPrototype'
role: noise
message: TensorFlow, torchvision, DeepSpeed or Open MPI lacks an optional part. NCCL does not depend on it.
why: >-
  Libraries that are imported along the way check for optional parts and report what is missing, some at error level.
examples:
  - log:
      - 'E external/local_xla/xla/stream_executor/cuda/cuda_dnn.cc:9261] Unable to register cuDNN factory: Attempting to register factory for plugin cuDNN when one has already been registered'
      - 'W dso_loader.cc:64] Could not load dynamic library ''libnvinfer.so.7'''
      - 'W py_utils.cc:38] TF-TRT Warning: Could not find TensorRT'
      - 'I cudart_stub.cc:28] Could not find cuda drivers on your machine, GPU will not be used.'
      - 'image.py:13: UserWarning: Failed to load image Python extension: libtorch_cuda_cu.so: cannot open shared object file'
      - '[WARNING]  async_io requires the dev libaio .so object and headers but these were not found.'
      - 'Detected kernel version 5.4.0, which is below the recommended minimum of 5.5.0'
      - 'cpp_extension.py:1965: UserWarning: TORCH_CUDA_ARCH_LIST is not set, all archs for visible cards are included for compilation.'
      - 'WARNING: There was an error initializing an OpenFabrics device.'
      - 'No OpenFabrics connection schemes reported that they were able to be'
      - '[node1:04127] Read -1, expected 4096, errno = 1'
      - 'AttributeError: ''MessageFactory'' object has no attribute ''GetPrototype'''
    expect: noise
  - log: 'ImportError: libnccl.so.2: cannot open shared object file: No such file or directory'
    expect: silent
