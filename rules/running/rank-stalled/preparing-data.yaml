format: 2
id: rank-stalled/preparing-data
title: One rank was still preparing data when the others timed out
for_each: hang in job.hangs
when: hang.fatal and job.chore.seconds >= 0.8 * hang.timeout_seconds
role: cause
action: fix-setup
effect: [hangs-job, hangs-until-killed]
follows: [ends-process, kills-job]
blame: hang.absent
affected: hang.victims
evidence: [job.chore, hang.lines]
message: >-
  {{ ranks(hang.absent) or 'One rank' }} was visibly at work ("{{ job.chore.name }}") for the whole timeout of
  {{ hang.timeout_seconds }} s, while {{ hang.who_waits }}.
why: >-
  Frameworks let the first rank download or tokenize the data, while the others wait in a barrier and then read its cache.
  That barrier has the same timeout as any collective.
fix:
  - text: Preprocess the data once beforehand, in a single process, so that the job finds it in the cache.
  - text: Or raise the timeout above the time that this takes, with {{ job.stack.longer_timeout or 'the `timeout` of the process group' }}.
    cost: A real hang then takes that long to show.
examples:
  - log: |
      Map:   8%|█    | 8000/99000 [09:50<1:50:00, 13.5 examples/s]
      Map:   9%|█    | 9000/99000 [09:59<1:40:00, 13.5 examples/s]
      [rank1]:[E ProcessGroupNCCL.cpp:523] [Rank 1] Watchdog caught collective operation timeout: WorkNCCL(SeqNum=2, OpType=ALLREDUCE, NumelIn=1, NumelOut=1, Timeout(ms)=600000) ran for 600010 milliseconds before timing out.
    expect: cause
    advises: init_process_group(timeout=
