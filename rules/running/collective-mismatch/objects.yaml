format: 2
id: collective-mismatch/objects
title: An object arrived from another rank as garbage
log:
  - 'UnpicklingError|EOFError: Ran out of input'
fallback: true
when: has(log.frames.function, '_tensor_to_object') and not log.after_failure
role: cause
confidence: possible
explains: [rank-exception]
message: >-
  {{ ranks(logs.rank) or 'A rank' }} could not unpickle what a collective on objects delivered. Usually another rank was
  in a different collective, or had not selected its GPU.
fix:
  - text: Make every rank reach this call, in the same order. Saving a sharded checkpoint is such a call.
  - text: Select each rank's GPU first, since objects travel through the current device.
    code: torch.cuda.set_device(int(os.environ["LOCAL_RANK"]))
examples:
  - log: |
      Traceback (most recent call last):
        File "torch/distributed/distributed_c10d.py", line 9, in _tensor_to_object
      _pickle.UnpicklingError: invalid load key, '\x00'.
    expect: cause
  - log: "_pickle.UnpicklingError: pickle data was truncated"
    expect: silent
