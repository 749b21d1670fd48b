format: 2
id: plugin-chatter
title: A network plugin's routine warnings
stage: init
action: none
log:
  - 'Cannot get incoming CPU'
  - 'Maximum retry reached for (?:accept|connect) \d'
  - 'fi_getinfo: provider \w+ output empty list'
  - 'FI_OPT_SHARED_MEMORY_PERMITTED set to false'
  - 'NCCL/NET \(shim\) mismatch recommended'
  - 'gdrcopy_dl_hmem_init failed'
  - 'Failed to dlopen lib(?:nvidia-ml|gdrapi)'
  - 'SHM transfer will be disabled because of ptrace'
  - 'Failed to initialize NET plugin SPCX|NET/MLX5: Call to mlx5dv_devx_general_cmd failed'
role: noise
message: A network plugin tried an optimisation, and continued without it.
why: >-
  Google's Fast Socket plugin and libfabric log their search for the best settings at warning level, also when all
  goes well.
examples:
  - log:
      - 'node1:41:52 [0] net_fastsocket.cc:765 NCCL WARN Cannot get incoming CPU.'
      - 'node1:41:52 [0] net_fastsocket.cc:777 NCCL WARN Maximum retry reached for accept 3.'
      - 'libfabric:85:1747438790::core:core:fi_getinfo_():1392<warn> fi_getinfo: provider efa output empty list'
      - 'libfabric:85:1747438790::efa:ep_ctrl:efa_rdm_ep_setopt():1400<warn> FI_OPT_SHARED_MEMORY_PERMITTED set to false'
      - 'node1:41:52 [0] config_checker.cc:101 NCCL WARN NCCL/NET (shim) mismatch recommended: NCCL_CROSS_NIC=2 (expected 0)'
      - 'libfabric:21:1722447956::core:core:cuda_gdrcopy_hmem_init():192<warn> gdrcopy_dl_hmem_init failed!'
      - 'libfabric:21:1722447956::core:core:cuda_gdrcopy_dl_hmem_init():120<warn> Failed to dlopen libgdrapi.so'
      - 'libfabric:21:1722447956::efa:core:efa_shm_info_create():80<warn> SHM transfer will be disabled because of ptrace protection.'
      - 'node1:41:52 [0] plugin/net.cc:229 (ncclNetPluginInit) NCCL ATTN Failed to initialize NET plugin SPCX'
    expect: noise
  - log: 'node1:41:52 [0] NCCL INFO NET/FastSocket : Connected after 1000 retries.'
    expect: silent
