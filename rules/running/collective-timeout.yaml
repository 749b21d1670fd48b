format: 2
id: collective-timeout
title: A collective timed out
action: get-evidence
class: timeout
effect: ends-process
log:
  timeout:
    - 'Watchdog caught collective operation timeout'
    - 'ran for \d+ milliseconds before timing out'
    - 'timed out in blocking wait'
    - 'Timeout at NCCL work:'
    - 'Received a dump signal due to a collective timeout'
    - '(?:Received a (?:global )?dump signal from|watchdog detected a dump signal from|Observed flight recorder dump signal|Received a global timeout from another rank)'
    - 'Timed out waiting \d+ms for (?:send|recv) operation'
    - 'timeout watchdog detected operation timeout'
    - '\[TC\].*Operation timed out after'
    - 'Aborting process on rank \d+ due to timeout'
    - 'Timeout at collective: '
    - 'Error: (?:NCCL operation timed out|Work timed out during finalize)'
    - 'Application timeout caused pair closure'
    - 'DeepEP (?:error: CPU recv timeout|error: timeout \(dispatch|timeout check failed)'
    - 'One or more tensors were submitted to be reduced, gathered or broadcasted by subset of ranks'
    - 'NCCL communicator was aborted.*Original reason for failure was: (?:\[Rank \d+\] )?Watchdog'
    - 'successfully reached monitoredBarrier, but received errors'
    - 'Error: (?:NCCL timeout in: |Operation timed out!)'
  stuck:
    - 'watchdog got stuck for (?P<seconds>\d+) seconds'
    - '(?:Heartbeat monitor timed out|Could not acquire GIL within \d+ ms|Terminating the process after attempting to dump)'
  aftermath:
    - 'Some NCCL operations have failed or timed out'
    - '(?:To avoid data inconsistency, we are taking the entire process down|and flight recorder dump before aborting|trace dump did not finish within)'
    - '(?:failure|timeout\)) detected by watchdog at work'
    - '(?:preparing to dump debug info|dumping trace on (?:collective failure|dump signal)|First PG on this rank to signal dumping|Stack trace of the failed collective|Future for .{0,60} timed out after)'
  store:
    - 'Error: (?:Socket Timeout|(?:wait|barrier) timeout after \d+ms)'
    - 'retrieving ncclUniqueIds from roots(?!.*(?:reset|Broken pipe|closed|0 bytes))'
clues:
  other_error:
    - '(?:async exception|terminated with exception|what\(\)): +(?:NCCL|CUDA) error'
    - 'Aborting process on rank \d+ due to error'
let:
  who: ranks(logs.rank) or 'A rank'
role: symptom
cases:
  - for_each: hang in job.hangs
    affected: hang.victims
    evidence: hang.lines
    effect: [ends-process, fails-job, hangs-until-killed]
    title: {when: hang.locations, text: "The job hangs, and no watched rank is missing", else: A collective timed out}
    let:
      unseen_hosts: hang.unseen and unique([p.host for p in job.processes if p.rank in hang.unseen])
    cases:
      - when: >-
          hang.peer_lost or hang.snapshot or hang.circular or hang.mismatch or not hang.fatal
          or (hang.locations and (hang.absent or hang.in_rendezvous or hang.kind in ['ending', 'stall']))
        role: silent
      - when: hang.everyone_waits
        message:
          - Every rank issued {{ hang.call }}, and it never finished.
          - when: hang.seq == 1
            text: No rank is missing, so suspect the path between the GPUs, all the more as this was the very first collective.
            else: No rank is missing, so suspect the path between the GPUs, a GPU that hangs in an earlier kernel, or tensors of different types.
          - The cause is not in this input.
        fix:
          - text: Test the links without your code. If the test hangs, it finds the setting that makes it pass.
            command: nccl-doctor probe --gpus all
          - when: not hang.locations
            text: If that passes, run the job with `nccl-doctor run`, and look for an Xid in each host's kernel log.
            command: nccl-doctor run -- YOUR_COMMAND
      - message:
          - "{{ hang.who_waits }}."
          - {when: hang.timeout_seconds, text: "The timeout was {{ hang.timeout_seconds }} s."}
          - A rank that waits is a victim, and the cause is not in this input.
          - {when: hang.unseen, text: "Nothing here shows what {{ ranks(hang.unseen) }} did: look there first."}
        fix:
          - when: hang.locations
            text: Read the reports of the other hosts. With one shared --dir, each doctor sees all ranks.
          - text:
              - Add the output of {{ ranks(hang.unseen) or 'all other ranks' }}, and any Flight Recorder dumps.
              - {when: unseen_hosts, text: "Look on {{ unseen_hosts }}."}
              - The rank that does not time out is usually the guilty one.
            command: nccl-doctor parse FOLDER
          - when: hang.seq == 1
            text: This was the job's very first collective, so also test whether the GPUs can talk to each other at all.
            command: nccl-doctor probe --gpus all
          - when: not hang.locations
            text: Or run the job with `nccl-doctor run`. During the hang it names the rank that the others wait for, and its line.
            command: nccl-doctor run -- YOUR_COMMAND
          - when: not hang.locations
            text: Without the doctor in the job, set these and add the dumps to the input.
            command: export NCCL_DEBUG=INFO TORCH_NCCL_TRACE_BUFFER_SIZE=2000 TORCH_NCCL_DUMP_ON_TIMEOUT=1 TORCH_NCCL_DEBUG_INFO_TEMP_FILE=$PWD/trace_rank_
  - when: log
    confidence: possible
    cases:
      - when: job.finished and 'subset of ranks' in log.text
        role: risk
        message: A rank waited long for the others, and the job went on to finish. Some rank is slow at times.
      # torch prints these after any failed collective, also when a peer was lost.
      - when: (job.hang.peer_lost or clue.other_error) and (log.kind == 'aftermath' or 'dump signal' in log.text)
        role: silent
      - when: log.kind == 'store'
        title: A wait at the store timed out
        message: >-
          {{ who }} waited at the job's store for a value that another rank never wrote. That rank was late or had failed,
          and the cause is not in this input.
      - when: log.kind == 'stuck'
        message:
          - torch's watchdog on {{ ranks(logs.rank) or 'a rank' }} was itself blocked, in a CUDA or NCCL call or by the GIL, and ended the process.
          - {when: log.seconds, text: "It had been stuck for {{ log.seconds }} s."}
          - That follows from a hang whose cause is not in this input.
      - affected: "[] if job.hang else log.rank"
        message: "{{ who }} gave up on a collective. A rank that times out is a victim, and the cause is not in this input."
why: >-
  A collective finishes only when every rank has called it and the data has got through. A timeout says only that this
  did not happen. Usually one rank was stuck elsewhere, had died, or had called a different collective; less often a
  link is broken. A longer timeout helps only if that rank is known to be doing slow work that ends.
fix:
  - text: Read the output of all ranks together. The rank that does not time out is usually the guilty one.
    command: nccl-doctor parse FOLDER
  - text: Or run the job with `nccl-doctor run`. During the hang it names the rank that the others wait for, and its line.
    command: nccl-doctor run -- YOUR_COMMAND
examples:
  - log: |
      [E ProcessGroupNCCL.cpp:475] [Rank 1] Watchdog caught collective operation timeout: WorkNCCL(SeqNum=1, OpType=ALLREDUCE, Timeout(ms)=1800000) ran for 1800001 milliseconds before timing out.
      [E ProcessGroupNCCL.cpp:475] [Rank 2] Watchdog caught collective operation timeout: WorkNCCL(SeqNum=1, OpType=ALLREDUCE, Timeout(ms)=1800000) ran for 1800001 milliseconds before timing out.
      [E ProcessGroupNCCL.cpp:489] Some NCCL operations have failed or timed out.
      [E ProcessGroupNCCL.cpp:495] To avoid data inconsistency, we are taking the entire process down.
    expect: symptom
    ranks: []
    says: Nothing here shows what rank 0 did
  - facts: {jobs: [{waits: [{waiting: [0, 1], seq: 1, everyone_waits: true}]}]}
    expect: symptom
    says: the very first collective
  - log:
      - "ran for 600010 milliseconds before timing out."
      - "[rank1]:[E ProcessGroupNCCL.cpp:626] [Rank 1] Work timed out in blocking wait (TORCH_NCCL_BLOCKING_WAIT=1)."
      - "[rank1]:[E ProcessGroupNCCL.cpp:1537] [PG 0 Rank 1] Timeout at NCCL work: 7, last enqueued NCCL work: 7, last completed NCCL work: 6."
      - "[rank1]:[E ProcessGroupNCCL.cpp:1746] [PG 0 Rank 1] Received a dump signal due to a collective timeout from  rank 0"
      - "[rank1]:[E ProcessGroupNCCL.cpp:1685] [PG 0 Rank 1] Observed flight recorder dump signal from another rank via TCPStore."
      - "RuntimeError: [../third_party/gloo/gloo/transport/tcp/unbound_buffer.cc:81] Timed out waiting 1800000ms for recv operation to complete"
      - "[TC] timeout watchdog detected operation timeout"
      - "[TC] rank 1: Operation timed out after 600000 ms"
      - "Aborting process on rank 1 due to timeout"
      - "Watchdog timeout (self.watchdog_timeout=300)"
      - "RuntimeError: NCCL operation timed out"
      - "RuntimeError: [9] is setting up NCCL communicator and retrieving ncclUniqueIds from roots via TCPStore by key '0', but got error: wait timeout"
      - "RuntimeError: DeepEP error: CPU recv timeout"
      - "RuntimeError: Application timeout caused pair closure"
      - "TimeoutError: RPC call to execute_model timed out."
      - " - [0] Timeout at collective: ALLREDUCE, #9"
      - "W horovod/common/stall_inspector.cc:105] One or more tensors were submitted to be reduced, gathered or broadcasted by subset of ranks and are waiting for remainder of ranks for more than 60 seconds."
      - "RuntimeError: NCCL communicator was aborted on rank 1.  Original reason for failure was: [Rank 1] Watchdog"
      - "[rank1]:[F ProcessGroupNCCL.cpp:1169] [PG 0 Rank 1] ProcessGroupNCCL's watchdog got stuck for 480 seconds without making progress"
      - "[rank1]:[E ProcessGroupNCCL.cpp:1316] [PG 0 Rank 1] Heartbeat monitor timed out! Process will be terminated after dumping debug info."
      - "[rank1]:[E ProcessGroupNCCL.cpp:1153] [PG 0 Rank 1] ProcessGroupNCCL preparing to dump debug info."
    expect: symptom
  - log: |
      [rank1]:[E101 10:00:00.1 ProcessGroupNCCL.cpp:552] [Rank 1] Collective WorkNCCL(SeqNum=3, OpType=ALLREDUCE, NumelIn=1, NumelOut=1, Timeout(ms)=600000) raised the following async exception: NCCL error: remote process exited or there was a network error, NCCL version 2.21.5
      [rank1]:[E101 10:00:00.1 ProcessGroupNCCL.cpp:2303] [PG ID 0 PG GUID 0(default_pg) Rank 1]  failure detected by watchdog at work sequence id: 3 PG status: last enqueued work: 3, last completed work: 2
    expect: silent
  - log: |
      [rank1]:[E101 10:00:00.1 FlightRecorderHook.cpp:606] FlightRecorderHook: dumping trace on collective failure
      [E101 10:00:09.1 ProcessGroupNCCL.cpp:720] [TC][rank=1][name=3] Aborting process on rank 1 due to error - timeout watchdog detected operation error
    expect: silent
  - log: |
      Traceback (most recent call last):
        File "train.py", line 9, in main
          step()
      torch.distributed.DistStoreError: wait timeout after 600000ms, keys: /default_pg/0//cuda//0
    expect: symptom
  - log: |
      W stall_inspector.cc:105] One or more tensors were submitted to be reduced, gathered or broadcasted by subset of ranks
      # Out of bounds values : 0 OK
    expect: risk
  - log: '[E ProcessGroupGloo.cpp:138] Rank 3 successfully reached monitoredBarrier, but received errors while waiting for send/recv from rank 0.'
    expect: symptom
  - log: 'torch.distributed.DistBackendError: NCCL timeout in: NCCLUtils.cpp:33'
    expect: symptom
  - facts:
      watches:
        - standstill:
            is_hang: true
            positions: [{rank: 0, activity: collective, op: all_reduce, world_size: 2}, {rank: 1, activity: collective, op: all_reduce}]
    expect: symptom
    says: Every rank issued all_reduce
