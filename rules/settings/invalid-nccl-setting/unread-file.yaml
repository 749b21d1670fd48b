format: 2
id: invalid-nccl-setting/unread-file
title: NCCL does not read this conf file
for_each: >-
  machine in machines, setting in machine.settings if setting.problem and setting.owner != 'launcher' and not
  setting.overridden
when: setting.problem == 'unread-file'
role: risk
confidence: certain
stage: launch
message: The settings in {{ setting.origin }} have no effect.
evidence: setting
why: >-
  From 2.30.3 NCCL looks for .nccl.conf under HOME. Earlier releases look in the home folder of your account, as
  /etc/passwd gives it. The two differ here.
fix:
  - text: Name the file (NCCL 2.23.4 and later), or export its settings in the job script.
    command: export NCCL_CONF_FILE={{ setting.origin }}
examples:
  - facts:
      machines:
        - settings:
            - {name: NCCL_DEBUG, value: INFO, owner: nccl, origin: /scratch/.nccl.conf, line: 1, problem: unread-file}
    expect: risk
