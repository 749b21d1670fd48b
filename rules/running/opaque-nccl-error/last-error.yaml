format: 2
id: opaque-nccl-error/last-error
title: NCCL reported an error
log:
  - 'Last [eE]rror:\s{1,8}(?P<said>[^\s].{3,299})'
when: matches(log.text, 'unhandled (cuda|system)|internal error|invalid (usage|argument)|nccl(Unh|Sys|Int|Inv)')
role: symptom
effect: fails-job
message:
  - An NCCL call failed on {{ where }}.
  - 'Its last warning, which no rule explains, was: "{{ log.said }}"'
examples:
  - log: |
      [rank1]: torch.distributed.DistBackendError: NCCL error in: NCCLUtils.cpp:94, internal error, NCCL version 2.30.7
      [rank1]: ncclInternalError: Internal check failed.
      [rank1]: Last error:
      [rank1]: Unknown pattern 9
    expect: symptom
    says: '"Unknown pattern 9"'
  - log: |
      torch.distributed.DistBackendError: NCCL error in: NCCLUtils.cpp:94, internal error, NCCL version 2.30.7
      Last error:
    expect: silent
