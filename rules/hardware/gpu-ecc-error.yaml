format: 2
id: gpu-ecc-error
title: A GPU's memory has an uncorrectable error
stage: run
action: exclude-host
effect: [ends-process, faults-gpu]
log:
  cuda:
    - 'uncorrectable ECC error|ECC_UNCORRECTABLE|cudaErrorECCUncorrectable'
  xid:
    - 'uncorrectable double bit error'
    - '[Rr]emapping [Ff]ailure [Oo]ccurred +: Yes'
  early:
    - 'New row marked for remapping'
let:
  on_host: {when: log.host, text: " on {{ log.host }}"}
  who: ranks(log.rank) or 'a rank'
hosts: log.host
cases:
  - when: log.kind == 'cuda'
    role: cause
    confidence: certain
    blame: log.rank
    message: >-
      The GPU of {{ who }}{{ on_host }} read data that its error correction could not repair. This is a hardware fault,
      not a bug in the job.
  - when: log.kind == 'xid'
    role: cause
    timed: false
    explains: [gpu-lost]
    message: A GPU{{ on_host }} had a memory error that it could not repair. This is a hardware fault, not a bug in the job.
  - role: risk
    message: A GPU{{ on_host }} has worn memory cells. It needs a reset to take them out of use.
  - title: A GPU has memory errors
    hosts: machine.host
    why: >-
      The GPU found errors in its memory that it could not correct. It swaps bad rows for spare ones at its next reset,
      and has only so many spares.
    cases:
      - for_each: machine in machines, gpu in machine.gpus if gpu.visible
        when: gpu.remap_failed
        role: cause
        message: "{{ gpu.label }} failed to replace a bad row of its memory."
        fix:
          - text: Use another host, and have this GPU replaced. A reset will not cure it.
      - for_each: machine in machines, gpu in machine.gpus if gpu.visible
        when: gpu.ecc_uncorrected or gpu.remap_pending
        role: risk
        message:
          when: gpu.ecc_uncorrected
          text: >-
            {{ gpu.label }} has had {{ plural(gpu.ecc_uncorrected, 'uncorrectable error') }} since the driver was
            loaded.
          else: "{{ gpu.label }} has a bad row of memory that stays in use until a reset."
        fix:
          - text: Use another host, and have the GPU reset. If the errors come back, it needs replacing.
            command: sudo nvidia-smi --gpu-reset -i {{ gpu.index }}
why: >-
  GPU memory carries check bits that repair one flipped bit and detect two. After an error that cannot be repaired, the
  driver stops the process, and takes the bad cells out of use at the GPU's next reset.
fix:
  - text: Restart from the last checkpoint without this machine (in Slurm, --exclude), and tell its administrator.
  - text: Reset the GPU, then read its counters. If remapping has failed, or the errors return, it needs replacing.
    command: nvidia-smi -q -d ECC,ROW_REMAPPER
examples:
  - log: '[rank12]: RuntimeError: CUDA error: uncorrectable ECC error encountered'
    expect: cause
    ranks: [12]
  - log:
      - 'Remapping Failure Occurred        : Yes'
      - An uncorrectable double bit error (DBE) has been detected on GPU
    expect: cause
  - log: 'Row Remapper: New row marked for remapping, reset gpu to activate.'
    expect: risk
  - log: 'Volatile Uncorr. ECC: 0'
    expect: silent
  - facts: {machines: [{gpus: [{cuda_index: 0, remap_failed: true}]}]}
    expect: cause
  - facts: {machines: [{gpus: [{cuda_index: 0, ecc_uncorrected: 2}]}]}
    expect: risk
    says: 2 uncorrectable errors
