format: 2
id: native-crash/gpu-sharing
title: A GPU-sharing layer failed inside a CUDA call
action: fix-setup
log:
  - '\[(?:HAMI-core|4pdvGPU) ERROR [^\]]{0,200}\]: (?!Device \d+ OOM)(?P<error>.{1,200})'
  - 'File "\S{0,100}libvgpu/\S{1,200}", line \d+, in (?P<error>\w+)'
role: cause
message: >-
  HAMi's libvgpu, which stands between the job and the CUDA driver to share GPUs, failed ({{ log.error }}). It does not
  handle all the calls with which NCCL allocates memory.
why: >-
  Layers that share or limit GPUs replace functions of the CUDA driver. NCCL uses newer ones, such as cuMemCreate for host
  memory, that some releases of those layers get wrong.
fix:
  - text: Keep NCCL away from those calls.
    command: export NCCL_CUMEM_HOST_ENABLE=0 NCCL_CUMEM_ENABLE=0
    cost: NCCL cannot use NVLink between hosts, or register buffers without copying.
  - text: Ask the cluster's operators for a newer HAMi, or for whole GPUs without it.
examples:
  - log:
      - "[HAMI-core ERROR (pid:7 thread=1 memory.c:8)]: Illegal device id: 99"
      - '  File "/libvgpu/src/cuda/memory.c", line 5, in cuMemCreate'
    expect: cause
  - log: "[HAMI-core Msg(7:1:libvgpu.c:8)]: Initializing....."
    expect: silent
