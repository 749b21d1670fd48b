format: 2
id: barrier-device-guess
title: torch guessed the GPU for a barrier
stage: run
action: none
log:
  - 'to perform barrier as devices? used by this process'
  - 'used by this process is currently unknown'
  - 'Guessing device ID based on global rank'
  - 'barrier\(\): using the device under current context'
  - 'No device id is provided via .init_process_group'
role: noise
message: torch had to guess this rank's GPU. The guess is right when each rank uses the GPU of its local rank.
why: >-
  A barrier has no tensor to tell torch which GPU to use, so it takes the current one or works it out from the rank.
fix:
  - text: To remove the guess and the warning, pass the GPU when you create the process group.
    code: dist.init_process_group("nccl", device_id=torch.device("cuda", local_rank))
examples:
  - log:
      - '[W ProcessGroupNCCL.cpp:4115] [PG ID 0 PG GUID 0 Rank 1]  using GPU 1 to perform barrier as devices used by this process are currently unknown.'
      - '[W ProcessGroupNCCL.cpp:4718] [PG ID 0 PG GUID 0 Rank 1]  using GPU 1 as device used by this process is currently unknown.'
      - '[W ProcessGroupNCCL.cpp:5068] Guessing device ID based on global rank.'
      - 'c10d_logger.py:83: UserWarning: barrier(): using the device under current context.'
      - 'distributed_c10d.py:4631: UserWarning: No device id is provided via `init_process_group` or `barrier `.'
    expect: noise
  - log: 'Rank 0: Completed store-based barrier for key:store_based_barrier_key:1 with 2 nodes.'
    expect: silent
