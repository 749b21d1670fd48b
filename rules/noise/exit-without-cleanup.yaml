format: 2
id: exit-without-cleanup
title: A process exited without cleaning up
stage: teardown
action: none
log:
  - 'destroy_process_group\(\) was not called before program exit'
  - 'process group has NOT been destroyed'
  - 'leaked (?:semaphore|shared_memory) objects to clean up'
  - 'Producer process has been terminated before all shared CUDA tensors released'
  - 'Failed to execute operation (?:Close|Stop) from rank'
  - '\[Service thread\] Accept failed:? Resource temporarily unavailable'
  - 'CUDA warning: driver shutting down'
role: noise
message: Printed at exit, after a crash as well as after a good run. It is never the cause.
why: The process ended without closing its process group or shared objects. The system frees them anyway.
fix:
  - text: To silence it after a good run, end the script with this.
    code: dist.destroy_process_group()
refs:
  - https://github.com/deepseek-ai/DeepEP/issues/41
examples:
  - log:
      - '[rank0]:[W1225 04:29:16.412138181 ProcessGroupNCCL.cpp:1575] Warning: WARNING: destroy_process_group() was not called before program exit, which can leak resources.'
      - '[W ProcessGroupNCCL.cpp:1168] Warning: WARNING: process group has NOT been destroyed before we destruct ProcessGroupNCCL.'
      - 'resource_tracker.py:224: UserWarning: resource_tracker: There appear to be 3 leaked semaphore objects to clean up at shutdown'
      - '[W CudaIPCTypes.cpp:16] Producer process has been terminated before all shared CUDA tensors released.'
      - 'node1:41:52 [0] proxy.cc:1533 NCCL WARN [Proxy Service 0] Failed to execute operation Close from rank 0, retcode 3'
      - 'node1:41:52 [0] proxy.cc:1458 NCCL WARN [Service thread] Accept failed Resource temporarily unavailable'
      - '[W CUDAGuardImpl.h:46] Warning: CUDA warning: driver shutting down (function uncheckedGetDevice)'
    expect: noise
  - log: |
      node1:41:52 [0] NCCL INFO comm 0x5a10 rank 0 nranks 1 cudaDev 0 busId 3b000 - Init COMPLETE
      node1:41:52 [0] NCCL INFO comm 0x5a10 rank 0 nranks 1 cudaDev 0 busId 3b000 - Destroy COMPLETE
    expect: silent
