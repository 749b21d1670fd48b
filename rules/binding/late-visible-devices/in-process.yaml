format: 2
id: late-visible-devices/in-process
title: CUDA_VISIBLE_DEVICES was set too late
confidence: certain
cases:
  - for_each: watch in watches, process in watch.late_masks[-1:]
    let:
      change: process.ignored_mask
      start: process.driver_at
      changed_it: {when: change.removed, text: removed CUDA_VISIBLE_DEVICES, else: "set {{ change.setting.text }}"}
      did_harm: watch.shared_gpus or any([known(other.refused) for other in watch.late_masks])
    blame: watch.late_masks.rank
    cases:
      - when: did_harm or not (watch.failed or change.by_library)
        let:
          initialised:
            when: start.module
            text: "`import {{ start.module }}` had initialised CUDA"
            else: CUDA had been initialised
          earlier: {when: start, text: "{{ 'at' if start.exact else 'near' }} {{ start.place }}", else: before}
          who: ranks(watch.late_masks.rank) or 'The process'
          sees: pick(unique(watch.late_masks.rank) or 1, 'sees', 'see')
          old_gpus: {when: process.mask, text: "CUDA_VISIBLE_DEVICES={{ process.mask.value }}", else: every GPU}
          first_use: {when: start.module, text: "`import {{ start.module }}`", else: "{{ start.place or 'all imports' }}"}
        role: cause
        effect: [fails-job, picks-missing-gpu, shares-gpu]
        explains: [device-not-set, masked-device-index]
        message: >-
          {{ change.at.place }} {{ changed_it }}, but {{ initialised }} {{ earlier }}, so it was ignored. {{ who }}
          still {{ sees }} {{ old_gpus }}.
        evidence:
          - change.at
          - file: "{{ start.file }}"
            line: "{{ start.line }}"
            text: "{{ start.evidence.text }}"
            note: CUDA read the variable here
          - start.imported_at
        fix:
          - when: known(process.rank)
            text: Leave the variable alone, and have each rank select its GPU instead.
            code: torch.cuda.set_device(int(os.environ["LOCAL_RANK"]))
          - text:
              - Set the variable in the shell that starts the job, or move {{ change.at.place }} above {{ first_use }}.
              - {when: watch.kind == 'self', text: "In a notebook, restart the kernel first."}
      - let:
          earlier: {when: start, text: "at {{ start.place }}", else: before}
        role: risk
        effect: [hides-gpu, picks-missing-gpu, shares-gpu, crowds-gpu]
        message: >-
          {{ change.at.place }} {{ changed_it }}, but CUDA had been initialised {{ earlier }}, so it was ignored.
        evidence: [change.at, start, start.imported_at]
  - for_each: watch in watches if watch.kind == 'self', process in watch.processes if process.ignored_mask is None
    when: process.mask_is_stale
    role: cause
    effect: fails-job
    message: >-
      CUDA_VISIBLE_DEVICES has changed since CUDA was initialised in this process, and CUDA ignores that: it still sees
      {{ plural(process.visible_gpus, 'GPU') }}.
    fix:
      - text: >-
          Restart Python (in a notebook, the kernel), and set the variable before anything else runs, imports included.
examples:
  - facts:
      watches:
        - exit_status: 0
          processes:
            - rank: 1
              driver_started: true
              driver_at: {file: utils.py, line: 4, text: "GPU = torch.cuda.is_available()", module: utils, imported_at: {file: train.py, line: 2, text: import utils}}
              changes:
                - {setting: {name: CUDA_VISIBLE_DEVICES, value: "1"}, after_driver: true, at: {file: train.py, line: 31}}
    expect: cause
    ranks: [1]
    line: 31
    says: train.py:31 set CUDA_VISIBLE_DEVICES=1, but `import utils` had initialised CUDA at utils.py:4, so it was ignored
  - facts:
      watches:
        - exit_status: 1
          processes:
            - changes:
                - {setting: {name: CUDA_VISIBLE_DEVICES, value: "1"}, after_driver: true, at: {file: train.py, line: 31}}
    expect: risk
  - facts:
      watches:
        - {kind: self, processes: [{driver_started: true, visible_gpus: 8, mask_is_stale: true}]}
    expect: cause
    says: still sees 8 GPUs
  - facts:
      watches:
        - exit_status: 0
          processes:
            - pid: 10
              changes:
                - {setting: {name: CUDA_VISIBLE_DEVICES, value: "1"}, after_driver: true, at: {file: launch.py, line: 9}}
            - {pid: 11, parent: 10, started: 5, start_mask: "1"}
    expect: silent
