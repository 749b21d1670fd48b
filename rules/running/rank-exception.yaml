format: 2
id: rank-exception
title: The job's own code raised an exception
action: fix-code
effect: ends-process
fallback: true
exceptions: true
clues:
  # Only for rule packs that extend this rule.
  worker_signal:
    - 'DataLoader worker \(pid \d+\) is killed by signal'
let:
  who: ranks(log.rank) or 'A process'
  error: log.summary
  frame: log.user_frame
  within: {when: frame.function, text: ", in {{ frame.function }}"}
  raised: {when: frame, text: "{{ error }} (at {{ frame.place }}{{ within }}).", else: "{{ error }}"}
cases:
  - when: log.aside == 'ignored'
    role: noise
    title: An exception was printed and then ignored
    message: It was raised in a destructor, an exit handler or a logger, or a library caught it. It did not stop the process.
  - when: 'matches(log.text, "resource busy: .\.nfs") and not job.exits'
    role: noise
    title: A temporary file could not be removed
    message: A helper process could not delete a temporary file on NFS as it ended. The job is not affected.
  - when: log.aside == 'thread' and has(log.frames.function, '_pin_memory_loop') and matches(log.exception, 'Connection|EOF|FileNotFound')
    role: noise
    title: A DataLoader's helper thread lost a worker
    message: That happens as a loader shuts down. A loader that is still in use raises an error of its own, and does not hang.
  - when: log.level == 'warning'
    role: risk
    title: An exception was logged as a warning
    action: none
    message: "{{ who }} handled {{ error }}"
  - when: log.aside == 'thread' and not (job.finished or log.after_failure)
    role: risk
    title: A background thread ended with an exception
    effect: hangs-job
    message: A thread of {{ ranks(log.rank) or 'one process' }} raised {{ error }}. The process lives on, and hangs if it waits for that thread.
  - when: (log.survived or job.finished) and not log.after_failure
    role: risk
    title: An exception was printed, and the job went on
    action: none
    message: "{{ who }} printed {{ error }}"
  - when: log
    role: symptom
    confidence: possible
    effect: []
    follows: [ends-process, fails-job]
    action: get-evidence
    cases:
      - when: has(log.frames.file, '<nccl-doctor probe>')
        title: A rank of the probe raised an exception
        message: "{{ who }} raised {{ error }}"
        why: The probe runs none of your code, so the fault is in the machine, its software or its settings.
        fix:
          - text: Check the machine and its software.
            command: nccl-doctor scan
      - when: log.after_failure
        title: An exception was raised after the job had already failed
        message: "{{ who }} raised {{ log.exception or 'an exception' }} while it was going down."
      - when: endswith(log.exception, 'KeyboardInterrupt') or log.raised_from == 'KeyboardInterrupt'
        confidence: likely
        title: The job was interrupted with Ctrl-C
        effect: ends-process
        follows: []
        action: none
        message:
          - {when: frame, text: "{{ who }} was interrupted at {{ frame.place }}.", else: "{{ who }} was interrupted."}
          - If the job was hanging then, this input does not show why.
        fix:
          - text: Run the job with `nccl-doctor run`. During a hang it names the rank that the others wait for.
            command: nccl-doctor run -- YOUR_COMMAND
  - when: matches(log.exception, 'Dist\w*Error|Rendezvous') or (log.exception == 'RuntimeError' and matches(log.text, '^(?!.*not support).*(gloo|c10d|Socket Timeout)'))
    role: cause
    confidence: possible
    effect: fails-job
    follows: ends-process
    title: torch.distributed raised an error that no rule knows
    action: get-evidence
    message: "{{ who }} raised {{ raised }}"
    why: The error comes from the communication layer, so its cause may lie on another rank or in the set-up.
    fix:
      - text: Read the output of all hosts together. An earlier error in any of them is the cause.
        command: nccl-doctor parse FOLDER
      - text: If there is none, test the set-up without your code.
        command: nccl-doctor scan --probe
  - when: log
    role: cause
    blame: log.rank
    follows: ends-process
    let:
      alike: ranks([hit.rank for hit in logs if hit.text == log.text and (not known(frame) or hit.user_frame == frame)])
      is_telling: log.frames and not (log.chained or log.is_wrapper)
      unnamed: {when: known(log.local_rank), text: "Local rank {{ log.local_rank }}", else: A process}
    message:
      - "{{ alike or unnamed }} raised {{ raised }}"
      - {when: log.raised_from, text: "It began as {{ log.raised_from }}"}
    cases:
      # The last link of a chain, and what a wrapper hands on, say best what went wrong.
      - when: is_telling and matches(log.exception, 'ModuleNotFound|ImportError|FileNotFound|PermissionError|OSError')
        action: fix-setup
      - when: is_telling
      - when: log
    fix:
      - when: matches(log.text, 'Errno (2|17|39)\].* -> |Directory not empty|Errno 17')
        text: Several ranks may be making, renaming or deleting that file at once. Leave that to one rank, and have the others wait.
      - when: endswith(log.exception, 'FileNotFoundError') and any(run.earlier_run and run.exits for run in jobs)
        text: An earlier command in this log failed too. If it should have written that file, fix its error first; `-v` lists it.
      - when: endswith(log.exception, 'ModuleNotFoundError')
        text: Install that module in the environment that the job runs in, on every host, or add its folder to PYTHONPATH.
      - text:
          - {when: frame, text: "Fix this exception, starting at {{ frame.file }} line {{ frame.line }}.", else: Fix this exception.}
          - Any NCCL errors and timeouts on other ranks only follow from it.
why: >-
  When one rank stops with an exception, the others lose their peer. They then print timeouts and NCCL errors, which
  are louder and often come first in the log. NCCL itself is fine.
fix:
  - text: Fix the exception that the report quotes. NCCL errors and timeouts on other ranks only follow from it.
examples:
  - log: |
      Traceback (most recent call last):
        File "config.py", line 4, in load
      KeyError: 'lr'

      During handling of the above exception, another exception occurred:

      Traceback (most recent call last):
        File "train.py", line 9, in <module>
      ValueError: the config is incomplete
    expect: cause
    says: "raised ValueError: the config is incomplete (at train.py:9, in <module>). It began as KeyError: 'lr'"
  - log: |
      WARNING 05-01 10:00:00 [utils.py:1] Traceback (most recent call last):
      WARNING 05-01 10:00:00 [utils.py:1]   File "utils.py", line 1, in load
      WARNING 05-01 10:00:00 [utils.py:1] ModuleNotFoundError: No module named 'extra'
    expect: risk
  - log: |
      [rank2]: Traceback (most recent call last):
      [rank2]:   File "/work/train.py", line 31, in load
      [rank2]:     shard = open(path)
      [rank2]: FileNotFoundError: [Errno 2] No such file or directory: 'shard-7'
    expect: cause
    ranks: [2]
    says: "Rank 2 raised FileNotFoundError: [Errno 2] No such file or directory: 'shard-7' (at train.py:31, in load)"
  - log: |
      [rank0]:[E ProcessGroupNCCL.cpp:523] [Rank 0] Watchdog caught collective operation timeout: WorkNCCL(SeqNum=9, OpType=ALLREDUCE, NumelIn=8, NumelOut=8, Timeout(ms)=600000) ran for 600010 milliseconds before timing out.
      [rank0]: ValueError: cannot convert float NaN to integer
    expect: fallout
  - log: |
      ValueError: skipping a damaged image
      gpu1:10:10 [0] NCCL INFO comm 0x55aa00 rank 0 nranks 1 cudaDev 0 busId 1000 - Init COMPLETE
      [2024-01-01 10:00:00,000] [INFO] [launch.py:347:main] Process 10 exits successfully.
    expect: risk
  - log: |
      Traceback (most recent call last):
        File "train.py", line 9, in <module>
          dist.barrier()
      KeyboardInterrupt
    expect: symptom
  - log: "KeyboardInterrupt\n\nDuring handling of the above exception, another exception occurred:\n\nRuntimeError: release unlocked lock"
    expect: symptom
    says: was interrupted
  - log: "[rank1]: torch.distributed.DistBackendError: something new"
    expect: cause
    ranks: []
  - log: |
      Exception ignored in: <function Loader.__del__ at 0x7f00>
      Traceback (most recent call last):
        File "data.py", line 9, in __del__
          self.close()
      AttributeError: 'NoneType' object has no attribute 'close'
    expect: noise
  - log: |
      Exception in thread Thread-3:
      Traceback (most recent call last):
        File "metrics.py", line 9, in upload
          post(values)
      ConnectionError: no answer
    expect: risk
  - log:
      - "RuntimeError: DataLoader worker (pid 7) is killed by signal: Killed."
      - "Error: see the documentation"
      - "RuntimeError: No CUDA GPUs are available"
    expect: silent
  - log: |
      Exception in thread Thread-1 (_pin_memory_loop):
      Traceback (most recent call last):
        File "/env/site-packages/torch/utils/data/_utils/pin_memory.py", line 53, in _pin_memory_loop
      ConnectionResetError: [Errno 104] Connection reset by peer
    expect: noise
  - log: 'OSError: [Errno 16] Device or resource busy: ''.nfs0000000abc'''
    expect: noise
  - log: |
      [rank1]: Traceback (most recent call last):
      [rank1]:   File "<nccl-doctor probe>", line 1, in all_reduce
      [rank1]: ImportError: cannot import name 'odd' from 'torch'
    expect: symptom
    says: cannot import name
