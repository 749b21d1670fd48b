format: 2
id: global-rank-as-device
title: The global rank is used as the GPU number
stage: init
action: fix-code
effect: [ends-process, picks-missing-gpu]
log:
  ordinal:
    - '(?:CUDA|HIP) error: invalid device ordinal|: invalid device ordinal at'
  named:
    - 'device_id cuda:(?P<index>\d+) is out of range'
    - 'Inconsistent compute device and .?device_id.? on rank (?P<who>\d+): cuda:\d+ vs cuda:(?P<index>\d+)'
let:
  lowest_rank: min(unique(logs.rank))
  later_machine_failed: any([end.local_rank == 0 and end.rank > 0 and end.code == 1 for end in job.exits])
  is_global_rank: >-
    (int(log.index) == log.rank and log.rank != log.local_rank) or (log.index == log.who and int(log.index) >= 8)
role: cause
cases:
  # GPU 0 always exists, so the first process of a machine can fail only if it uses some other number.
  - when: log.kind == 'ordinal'
    cases:
      - when: log.local_rank == 0 and log.rank > 0
        message: >-
          Rank {{ log.rank }} is the first process on its machine, and even it asked for a GPU that is not there. So the
          script selects the GPU by the global rank, which works only on the first machine.
      - when: later_machine_failed and not has(unique(logs.rank), 0)
        message: >-
          On a machine after the first, even the first process asked for a GPU that is not there. So the script selects
          the GPU by the global rank, which works only on the first machine.
      - when: log.rank >= 8 and log.local_rank is None and lowest_rank > 0 and lowest_rank % 8 == 0
        confidence: possible
        message: >-
          The first rank to ask for a missing GPU is rank {{ lowest_rank }}. With 8 GPUs to a machine it is the first
          process of a later one, so the script seems to select the GPU by the global rank.
      # With too many processes on each machine, the first ranks of the next machine would have passed.
      - when: lowest_rank >= 2 and all([rank in logs.rank for rank in [2 * lowest_rank - 1, 2 * lowest_rank]])
        message: >-
          Every rank from {{ lowest_rank }} on asked for a GPU that is not there, so only the first machine's ranks found theirs.
          The script selects the GPU by the global rank.
  - when: log.kind == 'named' and is_global_rank
    explains: [tensor-on-wrong-device]
    message: A rank asked for cuda:{{ log.index }}, which is its number in the whole job and not on its machine.
  - for_each: watch in watches, process in watch.ranks, choice in [process.refused]
    when: process.rank == choice.index >= process.visible_gpus > process.local_rank
    confidence: certain
    blame: process.rank
    message: >-
      {{ choice.at.place }} selects GPU {{ choice.index }} in rank {{ process.rank }}, whose local rank is
      {{ process.local_rank }}. Its machine has only {{ plural(process.visible_gpus, 'visible GPU') }}.
    evidence: choice.at
  - for_each: watch in watches, process in watch.ranks[:1]
    let:
      selection: last(process.selections).at
    when: process.selections and all([each.current_device == each.rank != each.local_rank for each in watch.ranks])
    role: risk
    confidence: possible
    blame: watch.ranks.rank
    message: >-
      {{ selection.place }} selects GPU {{ process.current_device }} in rank {{ process.rank }}, whose local rank is
      {{ process.local_rank }}. That works only while a machine has as many GPUs as the job has ranks.
    evidence: selection
why: >-
  RANK and dist.get_rank() count the processes of the whole job, but GPU numbers start at 0 again on every machine. The
  two agree on the first machine, so the mistake shows only when a second one joins.
fix:
  - text: 'Use the local rank wherever a GPU is named: set_device, .to(), device_ids, map_location.'
    code: |
      local_rank = int(os.environ["LOCAL_RANK"])
      torch.cuda.set_device(local_rank)
  - text: Without torchrun, the local rank is SLURM_LOCALID under srun and OMPI_COMM_WORLD_LOCAL_RANK under mpirun.
refs:
  - https://github.com/meta-llama/llama-cookbook/issues/90
examples:
  - log: |
      [rank2]: RuntimeError: CUDA error: invalid device ordinal
      [rank3]: RuntimeError: CUDA error: invalid device ordinal
      [rank4]: RuntimeError: CUDA error: invalid device ordinal
    expect: cause
    says: Every rank from 2 on
  - log: '[default0]:[rank8]: RuntimeError: CUDA error: invalid device ordinal'
    expect: cause
    says: Rank 8 is the first process
  - log:
      - |
        RuntimeError: CUDA error: invalid device ordinal
        RuntimeError: CUDA error: invalid device ordinal
        Failures:
        [1]:
          host      : node2
          rank      : 3 (local_rank: 1)
          exitcode  : 1 (pid: 71)
        Root Cause (first observed failure):
        [0]:
          host      : node2
          rank      : 2 (local_rank: 0)
          exitcode  : 1 (pid: 70)
      - '[default1]:[rank9]: ValueError: device_id cuda:9 is out of range.'
      - 'ValueError: Inconsistent compute device and `device_id` on rank 9: cuda:1 vs cuda:9'
    expect: cause
  - log: '[default3]:[rank3]: RuntimeError: CUDA error: invalid device ordinal'
    expect: silent
  - log: |
      [rank8]: RuntimeError: CUDA error: invalid device ordinal
      [rank9]: RuntimeError: CUDA error: invalid device ordinal
    expect: cause
    says: rank 8
  - log: |
      [rank6]: RuntimeError: CUDA error: invalid device ordinal
      [rank8]: RuntimeError: CUDA error: invalid device ordinal
    expect: silent
  - facts:
      watches:
        - processes:
            - {rank: 8, local_rank: 0, visible_gpus: 8, selections: [{index: 8, error: invalid device ordinal, at: {file: train.py, line: 8}}]}
    expect: cause
    ranks: [8]
    line: 8
  - facts:
      watches:
        - processes:
            - {rank: 2, local_rank: 0, visible_gpus: 8, current_device: 2, selections: [{index: 2, at: {file: train.py, line: 8}}]}
    expect: risk
