format: 2
id: optional-feature-off
title: An optional feature is not available
stage: init
action: none
log:
  - 'NVLS multicast support is not available'
  - 'GPU Direct RDMA Disabled for'
  - 'P2P is disabled between connected GPUs'
  - 'Could not enable P2P between dev'
  - 'cuMem host allocations do not appear to be working'
  - 'Failed to open libgdrapi'
  - 'Symmetric memory is not supported'
  - 'Custom allreduce is disabled because'
  - 'SymmMemCommunicator: .{0,60}not supported'
  - 'Minor Version Compatibility mode ENABLED'
  - 'expandable_segments not supported on this platform'
  - 'CollNet currently only supports up to'
  - 'WARN Failed to find CUDA library'
  - 'rma_socket requires GDRCopy'
  - 'External (?:profiler|tuner|env) plugin \S+ is unsupported'
role: noise
message: A faster path is not available on this hardware, so an ordinary one is used.
why: >-
  NCCL and the libraries on top of it test for features such as direct GPU-to-GPU access and NVLink SHARP, and say so
  when one is absent. The results are the same without them.
examples:
  - log:
      - 'node1:41:52 [0] NCCL INFO NVLS multicast support is not available on dev 0'
      - 'node1:41:52 [0] NCCL INFO NET/Socket : GPU Direct RDMA Disabled for HCA 0 ''eth0'''
      - 'node1:41:52 [0] NCCL INFO P2P is disabled between connected GPUs 1 and 0. You can repress this message with NCCL_IGNORE_DISABLED_P2P=1.'
      - 'node1:41:52 [0] NCCL INFO Could not enable P2P between dev 0(=3b000) and dev 1(=5e000)'
      - 'node1:41:52 [0] NCCL INFO cuMem host allocations do not appear to be working; falling back to a /dev/shm/ based implementation.'
      - 'node1:41:52 [0] misc/gdrwrap.cc:70 NCCL WARN Failed to open libgdrapi.so'
      - 'node1:41:52 [0] NCCL INFO Symmetric memory is not supported. cuMemEnable 0'
      - 'WARNING 05-01 10:00:00 custom_all_reduce.py:145] Custom allreduce is disabled because your platform lacks GPU P2P capability'
      - 'WARNING 05-01 10:00:00 [symm_mem.py:58] SymmMemCommunicator: Device capability 8.0 not supported'
      - 'WARNING: CUDA Minor Version Compatibility mode ENABLED.'
      - 'train.py:9: UserWarning: expandable_segments not supported on this platform'
      - 'node1:41:52 [0] init.cc:1100 NCCL WARN CollNet currently only supports up to 8 GPUs per node, disabling CollNet'
      - 'node1:41:52 [0] misc/cudawrap.cc:179 NCCL WARN Failed to find CUDA library libcuda.so'
      - 'node1:41:52 [0] transport/rma_socket.cc:32 (ncclRmaSocketProxyInit) NCCL WARN RMA/Socket : rma_socket requires GDRCopy; and GDR Copy is not available'
      - 'node1:41:52 [0] plugin/tuner.cc:70 (ncclTunerPluginLoad) NCCL ATTN External tuner plugin libnccl-net.so is unsupported'
    expect: noise
  - log: node1:41:52 [0] NCCL INFO NVLS multicast support is available on dev 0
    expect: silent
