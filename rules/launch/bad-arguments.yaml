format: 2
id: bad-arguments
title: The script refused its command line
stage: launch
action: fix-setup
host_fault: false
log:
  parser:
    - 'error: (?P<reason>(?:unrecognized arguments|the following arguments are required|ambiguous option): .{1,300})'
    - 'error: (?P<reason>(?:argument [-\w/]{1,200}: |one of the arguments -).{1,300})'
    - '(?P<reason>Some (?:specified arguments|keys) are not used by the HfArgumentParser: .{1,300})'
    - 'Error: (?P<reason>(?:No such option|Missing option|Invalid value for .-|Got unexpected extra argument).{1,300})'
    - 'Flags parsing error: (?P<reason>.{1,300})'
    - 'ERROR: (?P<reason>(?:Could not consume arg|The function received no value for the required argument).{1,300})'
  hydra:
    - '(?P<reason>Could not (?:override|append to config\.|delete from config\.) .{1,200})'
    - '(?P<reason>(?:Error parsing override|Cannot find primary config) .{1,200})'
role: cause
confidence: certain
cases:
  # That argument comes from the launcher, and has a rule of its own.
  - when: matches(log.reason, '--local.rank') and matches(log.reason, 'unrecognized|required|not used')
    role: silent
  - when: log.kind == 'hydra'
    message: "Hydra refused the command line: {{ log.reason }}"
    fix:
      - text: Check the key's spelling against the config. To add a key that the config lacks, put `+` before it.
  - when: log
    message: "The argument parser stopped the job before it began: {{ log.reason }}"
    fix:
      - when: "'expected one argument' in log.reason or 'expected at least one' in log.reason"
        text: Give that option a value. In a launch script, look for a shell variable that is empty or not set.
      - when: "'unrecognized' in log.reason or 'not used' in log.reason or 'No such' in log.reason"
        text: >-
          Remove or correct that argument: this release of the script does not know it. The launcher's own options go before
          the script's name, and nothing may follow a `\` at the end of a line.
      - text: Correct the command line. The script's `--help` lists what it takes.
why: >-
  A launcher starts the same command once for each rank. If the script's parser refuses it, every rank prints a usage
  text and exits with status 2, and the launcher reports only that its workers failed. NCCL never started.
fix:
  - text: Correct the command line. The script's `--help` lists what it takes.
examples:
  - log: |
      usage: train.py [-h] --steps STEPS
      train.py: error: argument --steps: expected one argument
      [2024-01-01 10:00:00,000] [ERROR] [launch.py:321:sigkill_handler] ['python', 'train.py'] exits with return code = 2
    expect: cause
    says: "argument --steps: expected one argument"
    advises: shell variable
  - log:
      - "train.py: error: unrecognized arguments: --warmup 5"
      - "ValueError: Some specified arguments are not used by the HfArgumentParser: ['--warmup', '5']"
      - "Error: No such option: --warmup"
      - "FATAL Flags parsing error: Unknown command line flag 'warmup'"
      - "ERROR: Could not consume arg: --warmup"
      - "Could not override 'trainer.warmup'."
      - "Error parsing override 'warmup'"
    expect: cause
    says: warmup
  - log: "train.py: error: unrecognized arguments: --local-rank=1"
    expect: silent
