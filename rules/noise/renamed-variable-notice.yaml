format: 2
id: renamed-variable-notice
title: torch still accepts a variable's old name
stage: init
action: none
log:
  - 'Environment variable (?P<old>(?:TORCH_)?NCCL_\w+) is deprecated; use (?P<new>\w+) instead'
role: noise
message: '{{ log.old }} is now called {{ log.new }}. This torch still reads the old name.'
why: >-
  torch 2.2 put TORCH_ before the NCCL_ variables that it reads itself, to tell them from NCCL's own. The Flight Recorder's
  have since become TORCH_FR_.
examples:
  - log: '[W Utils.hpp:133] Warning: Environment variable NCCL_ASYNC_ERROR_HANDLING is deprecated; use TORCH_NCCL_ASYNC_ERROR_HANDLING instead (function getCvarInt)'
    expect: noise
  - log: node1:41:52 [0] NCCL INFO NCCL_DEBUG set by environment to INFO
    expect: silent
