format: 2
id: masked-device-index/in-process
title: A GPU is named by its number outside the mask
for_each: watch in watches, process in watch.processes
let:
  choice: process.refused
role: cause
blame: process.rank
cases:
  - let:
      entries: choice.mask.entries
      job_sets_mask: known(process.mask_change) or 'CUDA_VISIBLE_DEVICES' in process.settings.name
      counts_outside_mask: str(choice.index) in entries or (len(entries) == 1 and job_sets_mask)
      mask:
        when: process.mask_change
        text: "{{ process.mask_change.at.place }} had set CUDA_VISIBLE_DEVICES={{ choice.mask.value }}, which"
        else: CUDA_VISIBLE_DEVICES={{ choice.mask.value }}
      devices: {when: len(entries) == 1, text: "cuda:0", else: "cuda:0 to cuda:{{ len(entries) - 1 }}"}
    when: entries and choice.index >= len(entries) and counts_outside_mask
    confidence: certain
    effect: [ends-process, hides-gpu, picks-missing-gpu]
    explains: [global-rank-as-device, invalid-visible-devices]
    message: >-
      {{ choice.at.place }} selects GPU {{ choice.index }} in {{ process.label }}, but {{ mask }} leaves only
      {{ devices }}.
    evidence: [choice.at, process.mask_change.at]
  - when: >-
      choice is None and len(process.mask.entries) == 1 and known(process.mask_change) and 'invalid device ordinal' in
      process.error.text
    message: >-
      {{ process.error.at.place }} names a GPU that {{ process.label }} does not have:
      {{ process.mask_change.at.place }} had set CUDA_VISIBLE_DEVICES={{ process.mask.value }}, which leaves only
      cuda:0.
    evidence: [process.error.at, process.mask_change.at]
examples:
  - facts:
      watches:
        - processes:
            - rank: 1
              changes: [{setting: {name: CUDA_VISIBLE_DEVICES, value: "1"}, at: {file: train.py, line: 5}}]
              selections: [{index: 1, error: invalid device ordinal, at: {file: train.py, line: 8}, mask: {value: "1", entries: ["1"]}}]
    expect: cause
    ranks: [1]
    line: 8
    says: train.py:5 had set CUDA_VISIBLE_DEVICES=1, which leaves only cuda:0
  - facts:
      watches:
        - processes:
            - rank: 1
              mask: {value: "1", entries: ["1"]}
              changes: [{setting: {name: CUDA_VISIBLE_DEVICES, value: "1"}, at: {file: train.py, line: 5}}]
              error: {type: RuntimeError, text: "CUDA error: invalid device ordinal", at: {file: train.py, line: 12}}
    expect: cause
    line: 12
  - facts:
      watches:
        - processes:
            - rank: 2
              selections: [{index: 2, error: invalid device ordinal, at: {file: train.py, line: 8}, mask: {value: "0,1", entries: ["0", "1"]}}]
    expect: silent
