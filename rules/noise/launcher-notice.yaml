format: 2
id: launcher-notice
title: The launcher's routine notices
stage: launch
action: none
log:
  - 'Setting OMP_NUM_THREADS environment variable for each process'
  - 'Unable to find hostfile, will proceed with training with local'
  - 'module torch.distributed.launch is deprecated'
  - 'Redirects are currently not supported in Windows or MacOs'
  - 'master_addr is only used for static rdzv_backend'
  - 'no error file defined for parent'
  - 'CHILD PROCESS FAILED WITH NO ERROR_FILE'
  - 'values were not passed to .accelerate launch. and had defaults'
role: noise
message: The launcher says which defaults it uses. It prints this for healthy jobs too.
why: torchrun, DeepSpeed and Accelerate announce their defaults at warning level.
examples:
  - log:
      - '[WARNING] Setting OMP_NUM_THREADS environment variable for each process to be 1 in default'
      - '[WARNING] [runner.py:232:fetch_hostfile] Unable to find hostfile, will proceed with training with local resources only.'
      - 'launch.py:181: FutureWarning: The module torch.distributed.launch is deprecated'
      - 'NOTE: Redirects are currently not supported in Windows or MacOs.'
      - 'master_addr is only used for static rdzv_backend and when rdzv_endpoint is not specified.'
      - 'torch.distributed.elastic.multiprocessing.errors.error_handler: [ERROR] no error file defined for parent, to copy child error file'
      - 'CHILD PROCESS FAILED WITH NO ERROR_FILE'
      - 'The following values were not passed to `accelerate launch` and had defaults used instead:'
    expect: noise
  - log: "process 7 spawned with command: ['python', 'train.py']"
    expect: silent
