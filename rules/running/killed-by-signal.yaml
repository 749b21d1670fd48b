format: 2
id: killed-by-signal
title: A process was killed from outside
action: retry
effect: ends-process
follows: [ends-process, kills-job, hangs-until-killed]
log:
  kill:
    - '(?:line \d+: +\d+ Killed|\]\+? +Killed  |^Killed\s*$)'
    - 'error: [^ ]+: tasks? [\d,-]+: Killed'
    - 'Signal 9 \(SIGKILL\) received by PID'
    - '(?:[eE]xit code|[eE]xit status|exited with code|ExitCode)[:=]? +137\b'
    - 'KILLED BY SIGNAL: 9'
  stop:
    - 'Received (?:Signals\.)?(?P<signal>\w+) death signal'
    - 'SignalException: Process \d+ got signal: (?:Signals\.)?(?P<signal>\w+)'
    - 'Received (?P<signal>SIGTERM): 15'
    - 'is killed by signal: (?P<signal>Hangup)|^(?P<shell>Terminated|Hangup)$'
    - 'Detected (?P<signal>KeyboardInterrupt), attempting graceful shutdown'
    - 'Main process received (?P<signal>SIG\w+), exiting'
    - 'srun: sending (?P<signal>Ctrl-C) to'
clues:
  ctrl_c:
    - '^KeyboardInterrupt|Detected KeyboardInterrupt|Received (?:2|Signals\.SIGINT) death signal|srun: sending Ctrl-C'
  engine_gave_up:
    - 'Received sigquit from a child|SIGQUIT received|atchdog timeout \(self\.watchdog_timeout'
let:
  how_to_ask: {when: job.stack.scheduler, text: " (`{{ job.stack.scheduler_words.history }}`)"}
  was_hanging: job.hang and not job.hang.peer_lost
  a_rank_failed: any(message.is_own_error and message.line < log.line and message.looks_uncaught for message in job.messages)
role: cause
cases:
  - for_each: end in job.exits
    let:
      unnamed: {when: known(end.local_rank), text: "Local rank {{ end.local_rank }}", else: A process}
      who: ranks(end.rank) or unnamed
    when: not (end.by_launcher or end.after_failure or (clue.ctrl_c and end.signal != 'SIGKILL' and logs))
    blame: end.rank
    evidence: end
    timed: false
    cases:
      - when: end.signal == 'SIGKILL'
        hosts: end.host
        message: >-
          {{ who }} was ended by SIGKILL, which its launcher did not send. Most often the kernel did, because the host or
          the container ran out of RAM (not GPU memory).
      - when: end.signal in ['SIGTERM', 'SIGHUP', 'SIGINT', 'SIGUSR1', 'SIGUSR2', 'SIGQUIT']
        confidence: possible
        effect: fails-job
        action: get-evidence
        message: "{{ who }} was ended by {{ end.signal }} from a scheduler, a memory guard such as earlyoom, or a person."
        fix:
          - text: Ask the scheduler why the job ended{{ how_to_ask }}. Some send this signal to announce the time limit.
  # A script may stop a server or a monitor once the work is done.
  - when: log.shell and job.finished
    role: silent
  # After Ctrl-C, launchers send SIGTERM and SIGKILL to what is left.
  - when: (a_rank_failed or was_hanging) is not True and (log.signal in ['2', 'SIGINT', 'Ctrl-C'] or clue.ctrl_c.line <= log.line)
    title: The job was interrupted with Ctrl-C
    effect: fails-job
    action: none
    follows: [ends-process, hangs-until-killed]
    message: The job got SIGINT (Ctrl-C) and stopped. If the job was hanging then, this input does not show why.
    fix:
      - text: If you stopped it because it hung, run it with `nccl-doctor run`, which names the rank that the others wait for.
        command: nccl-doctor run -- YOUR_COMMAND
  # srun and torchrun also kill what is left after another failure.
  - let:
      a_rank_raised: any(process.ending == 'exception' for process in job.processes)
      in_launcher_table: log.kind == 'kill' and has(job.exits.by_launcher, True) and startswith(log.text, 'traceback', '  traceback')
    when: log.after_failure or a_rank_raised or was_hanging or in_launcher_table or clue.engine_gave_up.line < log.line
    role: symptom
    confidence: possible
    effect: []
    title: The remaining processes were told to stop
    action: get-evidence
    message: Processes were stopped by a signal after the job had already failed.
  - when: log.kind == 'kill'
    timed: false
    message: >-
      A process was ended by SIGKILL. Most often the kernel sent it, because the host or the container ran out of RAM (not
      GPU memory).
  - when: log.signal in ['1', 'SIGHUP', 'Hangup'] or log.shell == 'Hangup'
    effect: fails-job
    action: fix-setup
    message:
      - The job got SIGHUP and stopped. That is sent when its terminal or SSH session closes.
      - {when: "job.stack.launcher == 'torchrun'", text: "torchrun handles the signal itself, so `nohup` does not protect it."}
    fix:
      - text: Start the job inside tmux or screen, or in a session of its own.
        command: setsid YOUR_COMMAND > job.log 2>&1 < /dev/null &
  - when: log
    let:
      signal: {when: "log.signal == '15' or log.shell", text: SIGTERM, else: "{{ log.signal }}"}
    action: get-evidence
    confidence: possible
    effect: fails-job
    message: >-
      The job was told to stop from outside ({{ signal }}): by a scheduler, a person, or a launcher that cleans up after a
      failure on another host.
    fix:
      - text: If you did not stop it yourself, ask the scheduler why the job ended{{ how_to_ask }}.
      - text: With several hosts, read all their logs together. The first failure may be on another.
        command: nccl-doctor parse FOLDER
  - for_each: rank in probe.baseline.failures
    when: rank.signal in ['SIGKILL', 'SIGTERM']
    confidence: certain
    blame: rank.rank
    hosts: rank.host
    message: Something else killed the probe's rank {{ rank.rank }} with {{ rank.signal }}, in stage {{ rank.stage }}.
    evidence: [rank]
    fix:
      - text: See whether the kernel ran out of memory, or the container reached its limit.
        command: sudo dmesg -T | grep -i 'killed process'
  - for_each: hang in job.hangs if hang.kind == 'hang' and hang.fatal and hang.source == 'watch'
    when: hang.absent_died and hang.absent_error is None
    title: A rank was killed, and the others wait for it
    blame: hang.absent
    hosts: hang.absent_hosts
    affected: hang.waiting
    message: "No collective for {{ hang.seconds }} s: {{ hang.whereabouts }}."
    evidence: [hang]
  - for_each: watch in watches
    when: watch.exit_status and known(watch.signal) and not [attempt for attempt in jobs if attempt.hang.fatal]
    stage: teardown
    let:
      signal: {when: watch.signal == 'SIGINT', text: SIGINT (Ctrl-C), else: "{{ watch.signal }}"}
    title: {when: watch.signal == 'SIGINT', text: The job was interrupted, else: The job was told to stop}
    effect: fails-job
    action: none
    message: The job got {{ signal }} from outside, and ended with status {{ watch.exit_status }}.
    fix:
      - text: If you did not stop it yourself, ask the scheduler or the container runtime why it did.
why: >-
  A process that is killed cannot say why, and the other ranks only see their peer vanish. The reason is in the log of
  whoever sent the signal: the kernel, a scheduler or a container runtime.
fix:
  - text: See whether the kernel's OOM killer did it, on the host of that process.
    command: sudo dmesg -T | grep -iE 'out of memory|killed process'
  - text: >-
      If so, ask for more RAM or use less: every rank loads its own copy of the model and the data, and so may each
      DataLoader worker.
examples:
  - log: |
      W0101 10:00:00.000000 5 torch/distributed/elastic/multiprocessing/api.py:851] Sending process 10 closing signal SIGTERM
      E0101 10:00:01.000000 5 torch/distributed/elastic/multiprocessing/api.py:826] failed (exitcode: -9) local_rank: 1 (pid: 11) of binary: /usr/bin/python
    expect: cause
    says: Local rank 1 was ended by SIGKILL
  - log: "mpirun noticed that process rank 5 with PID 0 on node gpu2 exited on signal 9 (Killed)."
    expect: cause
    ranks: [5]
  - log:
      - "torch.multiprocessing.spawn.ProcessExitedException: process 0 terminated with signal SIGTERM"
      - "run.sh: line 4:    77 Killed                  python train.py"
      - "srun: error: gpu2: task 3: Killed"
      - "  traceback : Signal 9 (SIGKILL) received by PID 77"
      - "trainer exited with code 137"
      - "=   KILLED BY SIGNAL: 9 (Killed)"
      - "WARNING:torch.distributed.elastic.agent.server.api:Received 1 death signal, shutting down workers"
      - "torch.distributed.elastic.multiprocessing.api.SignalException: Process 5 got signal: 15"
      - "[rank: 0] Received SIGTERM: 15"
      - "Terminated"
      - "Detected KeyboardInterrupt, attempting graceful shutdown ..."
      - "WARNING:torch.distributed.elastic.agent.server.api:Received 2 death signal, shutting down workers"
    expect: cause
  - log: |
      [rank0]: ValueError: bad shard
      W0101 10:00:00.000000 5 torch/distributed/elastic/agent/server/api.py:723] Received 15 death signal, shutting down workers
    expect: fallout
  - log: "W0101 10:00:00.000000 5 torch/distributed/elastic/multiprocessing/api.py:851] Sending process 10 closing signal SIGTERM"
    expect: silent
  - log: "Training completed\nTerminated"
    expect: silent
  # `probe`
  - facts: {probe: {experiments: [{outcome: error, ranks: [{rank: 0, outcome: waiting}, {rank: 1, outcome: crashed, signal: SIGKILL}]}]}}
    expect: cause
    ranks: [1]
  # `run`
  - facts:
      watches:
        - standstill:
            is_hang: true
            positions: [{rank: 0, activity: collective, groups: [{count: 8}]}, {rank: 1, activity: gone, fresh: false, groups: [{count: 7}]}]
    expect: cause
    ranks: [1]
  - facts:
      watches: [{exit_status: 130, signal: SIGINT}]
    expect: cause
    says: (Ctrl-C)
  - log:
      - "KeyboardInterrupt\nW0101 10:00:00.000000 5 api.py:723] Received 15 death signal, shutting down workers"
      - "srun: sending Ctrl-C to StepId=7.0\nslurmstepd: error: *** STEP 7.0 ON gpu1 CANCELLED AT 2026-01-01T10:00:00 ***\nsrun: error: gpu1: task 0: Killed"
      - "[2026-01-01 10:00:00,000] [INFO] [launch.py:325:sigkill_handler] Main process received SIGINT, exiting"
    expect: cause
    says: (Ctrl-C)
  - log: "Received sigquit from a child process. It usually means the child failed.\nKilled"
    expect: symptom
