format: 2
id: rank-stalled/preparing-data
title: One rank was still at work when the others timed out
for_each: hang in job.hangs
let:
  share: job.chore.seconds / hang.timeout_seconds
  work: {when: job.chore.name, text: '("{{ job.chore.name }}")', else: on a progress bar}
# A bar without a known name may be the training's own, unless it began just when the others began to wait.
when: hang.fatal and (share >= 0.8 if job.chore.name else 0.97 <= share <= 1.05)
role: cause
action: fix-setup
effect: [hangs-job, hangs-until-killed]
follows: [ends-process, kills-job]
blame: hang.absent
affected: hang.victims
evidence: [job.chore, hang.lines]
message: >-
  {{ ranks(hang.absent) or 'One rank' }} was visibly at work {{ work }} for the whole timeout of
  {{ hang.timeout_seconds }} s, while {{ hang.who_waits }}.
why: >-
  Frameworks let the first rank download or tokenize the data, while the others wait in a barrier and then read its cache.
  That barrier has the same timeout as any collective.
fix:
  - text:
      when: job.chore.name
      text: Preprocess the data once beforehand, in a single process, so that the job finds it in the cache.
      else: Do that work before the job, or share it among all ranks.
  - text: Or raise the timeout above the time that this takes, with {{ job.stack.longer_timeout or 'the `timeout` of the process group' }}.
    cost: A real hang then takes that long to show.
examples:
  - log: |
      Map:   8%|█    | 8000/99000 [09:50<1:50:00, 13.5 examples/s]
      Map:   9%|█    | 9000/99000 [09:59<1:40:00, 13.5 examples/s]
      [rank1]:[E ProcessGroupNCCL.cpp:523] [Rank 1] Watchdog caught collective operation timeout: WorkNCCL(SeqNum=2, OpType=ALLREDUCE, NumelIn=1, NumelOut=1, Timeout(ms)=600000) ran for 600010 milliseconds before timing out.
    expect: cause
    advises: init_process_group(timeout=
  - log: |
      40%|████      | 400/1000 [10:01<15:00, 1.50s/it]
      [rank1]:[E ProcessGroupNCCL.cpp:523] [Rank 1] Watchdog caught collective operation timeout: WorkNCCL(SeqNum=9, OpType=ALLREDUCE, NumelIn=1, NumelOut=1, Timeout(ms)=600000) ran for 600010 milliseconds before timing out.
    expect: cause
    says: on a progress bar
