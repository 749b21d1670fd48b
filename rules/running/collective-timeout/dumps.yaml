format: 2
id: collective-timeout/dumps
title: A collective timed out, and torch's dumps can say why
for_each: hang in job.hangs
when: >-
  job.unread_dumps and not (hang.peer_lost or hang.snapshot or hang.circular or hang.mismatch or hang.locations)
  and not (hang.everyone_waits and known(hang.op))
let:
  folder: job.unread_dumps.folder
role: symptom
affected: hang.victims
evidence: hang.lines
effect: [ends-process, fails-job, hangs-until-killed]
message:
  - when: hang.everyone_waits
    text: Every rank timed out, but the log does not say in which collective. Either their calls differ, or a link is broken.
    else: "{{ hang.who_waits }}. A rank that waits is a victim, and the cause is not in this input."
  - {when: hang.unseen, text: "Nothing here shows what {{ ranks(hang.unseen) }} did."}
fix:
  - when: hang.unseen
    text: Add the output of {{ ranks(hang.unseen) }}. The rank that does not time out is usually the guilty one.
    command: nccl-doctor parse FOLDER
  - when: folder
    text: torch has already written dumps of each rank's last collectives. Add those of every host.
    command: nccl-doctor parse LOG {{ folder }}
  - when: not known(folder)
    text: >-
      torch has already written dumps of each rank's last collectives. Add those of every host. Unless a variable chose
      another place, they are in ~/.cache/torch (before torch 2.7, in /tmp).
    command: nccl-doctor parse LOG ~/.cache/torch/*_trace_rank_*
  - text: If the dumps are gone or empty, run the job with `nccl-doctor run`, which names the rank and its line during the hang.
    command: nccl-doctor run -- YOUR_COMMAND
examples:
  - log: |
      [rank0]:[E101 10:00:00.1 WorkNCCL.cpp:379] [TC][rank=0][name=0] Operation timed out after 600745 ms
      [rank0]:[E101 10:00:00.2 FlightRecorderHook.cpp:606] FlightRecorderHook: dumping trace on collective failure
    expect: symptom
    advises: ~/.cache/torch
  - log: |
      [rank0]:[E101 10:00:00.1 ProcessGroupNCCL.cpp:689] [Rank 0] Watchdog caught collective operation timeout: WorkNCCL(SeqNum=9, OpType=ALLREDUCE, NumelIn=8, NumelOut=8, Timeout(ms)=600000) ran for 600010 milliseconds before timing out.
      [rank0]:[I101 10:00:01.1 FlightRecorder.cpp:40] Finished writing Flight Recorder debug info to /scratch/job7/trace_0
    expect: symptom
    advises: parse LOG /scratch/job7
