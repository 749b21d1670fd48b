format: 2
id: invalid-visible-devices/in-script
title: CUDA_VISIBLE_DEVICES has a value that cannot be used
for_each: checked in scripts, change in checked.assignments if known(change.mask)
let:
  mask: change.mask
role: cause
confidence: certain
action: fix-code
effect: [hides-gpu, picks-missing-gpu, shares-gpu]
evidence: change.at
cases:
  - when: known(change.not_text)
    effect: []
    message: >-
      Environment variables are text, and this value is of type {{ change.not_text }}. Python raises a TypeError here.
    evidence: [change.value_at or change.at, change.at]
    fix:
      - text: Give it a string.
        code: os.environ["CUDA_VISIBLE_DEVICES"] = "{{ change.mask.value }}"
  - when: known(change.stray_word)
    message: >-
      A space ends the value, so CUDA_VISIBLE_DEVICES is "{{ change.mask.value }}", and the shell takes
      "{{ change.stray_word }}" for a word of its own.
    fix:
      - text: Write the list with commas and no spaces.
        code: CUDA_VISIBLE_DEVICES={{ change.mask.better_value }}
  - when: mask.problem in ['malformed', 'trailing-text', 'repeated'] and change.drops_gpus
    let:
      what_is_left: {when: mask.entries, text: "only GPU {{ mask.entries }}", else: no GPU}
      magic: "'%env ' if change.syntax == 'magic' else ''"
    message:
      - CUDA_VISIBLE_DEVICES becomes {{ mask.value }}.
      - when: mask.problem == 'repeated'
        text: It names {{ mask.bad_entry }} twice, so the process sees {{ what_is_left }}.
        else: CUDA stops reading at {{ mask.bad_entry }}, so the process sees {{ what_is_left }}.
      - when: change.syntax == 'magic' and startswith(mask.value, '"', "'")
        text: "%env keeps quotation marks."
    evidence: [change.at, change.value_at if change.value_at.place != change.at.place else None]
    fix:
      - when: known(mask.better_value)
        text: List each GPU once, with commas between them and nothing else.
        code:
          when: change.syntax == 'python'
          text: os.environ["CUDA_VISIBLE_DEVICES"] = "{{ mask.better_value }}"
          else: "{{ magic }}CUDA_VISIBLE_DEVICES={{ mask.better_value }}"
      - when: mask.better_value is None
        text: List the GPUs by number, such as 0,1. To use all of them, leave the variable unset.
      - when: change.syntax == 'python' and startswith(mask.value, '[', '(')
        text: To build the value from a list, join it.
        code: '",".join(map(str, gpu_ids))'
  - when: change.highest_gpu >= change.allocated_gpus and checked.language == 'manifest'
    role: risk
    confidence: likely
    message: >-
      The container gets {{ plural(change.allocated_gpus, 'GPU') }}, numbered from 0 inside it, so GPU
      {{ change.highest_gpu }} does not exist there.
    fix:
      - text: Remove the variable. The container sees only the GPUs that it asks for.
  - when: change.highest_gpu >= change.allocated_gpus
    role: risk
    confidence: likely
    message: >-
      The job asks Slurm for {{ plural(change.allocated_gpus, 'GPU') }} on a machine, and then names GPU
      {{ change.highest_gpu }}. On most clusters a job's GPUs are numbered from 0, so that one does not exist; on the
      others it may belong to another job.
    fix:
      - text: Remove the line. Slurm sets CUDA_VISIBLE_DEVICES to the GPUs of the job.
examples:
  - files:
      compose.yaml: |
        services:
          train:
            environment: ["CUDA_VISIBLE_DEVICES=2,3"]
            deploy: {resources: {reservations: {devices: [{driver: nvidia, device_ids: ["2", "3"]}]}}}
    expect: risk
    says: GPU 3 does not exist there
  - files:
      train.py: |
        import os
        os.environ["CUDA_VISIBLE_DEVICES"] = str([0, 1])
    expect: cause
    says: sees no GPU
  - files:
      train.py: |
        import os
        os.environ["CUDA_VISIBLE_DEVICES"] = 1
    expect: cause
    says: TypeError
  - files:
      job.sh: CUDA_VISIBLE_DEVICES=0, 1 python train.py
    expect: cause
    says: A space ends the value
  - files:
      job.sbatch: |
        #SBATCH --gres=gpu:2
        export CUDA_VISIBLE_DEVICES=4,5
    expect: risk
  - files:
      job.sh: CUDA_VISIBLE_DEVICES=-1 python train.py
    expect: silent
