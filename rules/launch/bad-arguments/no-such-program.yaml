format: 2
id: bad-arguments/no-such-program
title: The launch command names a program that is not there
log:
  script:
    - 'can.t open file .(?P<name>[^'']{1,300}).: \[Errno (?:2|13)\]'
    - 'python[\d.]{0,5}: (?:No module named|Error while finding module specification for) ''?(?P<name>[\w.]{2,200})'
  command:
    - '\b(?P<name>torchrun|deepspeed|accelerate|python3?|mpirun|mpiexec|srun|vllm|[\w-]{1,30}-cli): (?:command )?not found'
    - 'error: execve\(\): (?P<name>\S{1,300}): (?:No such file|Permission denied)'
role: cause
cases:
  # A Makefile asks for its headers in this way, and the compiler's error then tells more.
  - when: log.name == 'pybind11'
    role: silent
  - when: log.kind == 'script'
    message: Python could not find or open {{ log.name }}, so the job never began.
    fix:
      - text: >-
          Correct the path, or start the job from the folder that it is relative to. With several hosts, the file and the
          environment must be on each of them.
  - when: log
    message: The command `{{ log.name }}` was not found, so the job never began.
    fix:
      - text: >-
          Activate the environment inside the job's script, or call the program by its full path. Batch jobs and ssh
          sessions do not start with your shell's PATH.
examples:
  - log:
      - "/usr/bin/python: can't open file '/work/train.py': [Errno 2] No such file or directory"
      - "/usr/bin/python3: No module named train"
      - "job.sh: line 9: torchrun: command not found"
      - "slurmstepd: error: execve(): train.sh: No such file or directory"
    expect: cause
  - log: "/usr/bin/python3: No module named pybind11"
    expect: silent
