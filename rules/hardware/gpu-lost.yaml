format: 2
id: gpu-lost
title: A GPU has stopped responding
stage: run
action: exclude-host
effect: [ends-process, hides-gpu, picks-missing-gpu, faults-gpu]
log:
  bus:
    - 'Xid \((?:PCI:)?(?P<pci>[0-9a-fA-F:.]+)\): (?P<xid>79)\b'
    - 'fallen off the bus'
    - 'XidCriticalError: Xid=(?P<xid>79)\b'
  nvml:
    - 'GPU is lost|GpuIsLost|NVML_ERROR_GPU_IS_LOST'
    - 'GPU requires reset|NVML_ERROR_RESET_REQUIRED'
    - 'Unable to determine the device handle for (?:GPU|gpu) ?(?:\d{1,2}: )?(?P<pci>[0-9A-Fa-f]{4,8}:[0-9A-Fa-f]{2}:[0-9A-Fa-f]{2}\.\d)?'
    - 'nvmlDevice\w+\([^)]{0,50}\) failed: Unknown Error'
  firmware:
    - 'Xid \((?:PCI:)?(?P<pci>[0-9a-fA-F:.]+)\): (?P<xid>46|61|62|119|120|143|156|158)\b'
    - 'RmInitAdapter failed'
    - 'recovery action changed from \S+ \(None\) to \S+ \((?:GPU Reset|Node Reboot) Required'
    - 'Reset required \[NV_ERR_RESET_REQUIRED'
  stuck:
    - 'Xid \((?:PCI:)?(?P<pci>[0-9a-fA-F:.]+)\): (?P<xid>109)\b'
let:
  on_host: {when: log.host, text: " on {{ log.host }}"}
  the_gpu: {when: log.pci, text: "GPU {{ log.pci }}", else: A GPU}
  with_xid: {when: log.xid, text: " (Xid {{ log.xid }})"}
role: cause
timed: false
hosts: log.host
explains: [invalid-visible-devices, gpu-busy]
cases:
  - when: log.kind == 'stuck'
    confidence: possible
    message: >-
      GPU {{ log.pci }} could not switch away from a running kernel (Xid 109). The kernel was stuck, or the GPU is; if
      it recurs on one GPU, suspect the GPU.
  - when: log.kind == 'firmware'
    effect: [ends-process, hides-gpu, faults-gpu]
    explains: [gpu-busy]
    message: "{{ the_gpu }} no longer answers its driver{{ with_xid }}, and needs a reset."
  - message: >-
      {{ the_gpu }}{{ on_host }} can no longer be reached by its driver. This is a fault of the machine, not of the job.
why: >-
  The GPU dropped off the PCIe bus, or its firmware hung. The usual reasons are power, heat, a loose card or riser, or a
  failing GPU. NCCL queries every GPU in the machine, so even one that the job does not use can stop it.
fix:
  - text: Restart from the last checkpoint without this machine, and tell its administrator.
  - text: Save a report, then power the machine off and on. If it recurs, check the power cables, cooling and seating.
    command: sudo nvidia-bug-report.sh
examples:
  - log: 'NVRM: Xid (PCI:0000:3b:00): 79, pid=0, GPU has fallen off the bus.'
    expect: cause
    says: 0000:3b:00
  - log:
      - 'NVRM: GPU 0000:3b:00.0: GPU has fallen off the bus.'
      - 'pynvml.NVMLError_GpuIsLost: GPU is lost'
      - 'Unable to determine the device handle for GPU 0000:3B:00.0: Unknown Error'
      - 'node1:41:52 [0] misc/nvmlwrap.cc:143 NCCL WARN nvmlDeviceGetHandleByIndex(3) failed: Unknown Error'
      - 'NVRM: Xid (PCI:0000:3b:00): 119, pid=4121, Timeout after 6s of waiting for RPC response from GPU0 GSP!'
      - 'NVRM: GPU 0000:3b:00.0: RmInitAdapter failed! (0x62:0x40:1860)'
      - 'NVRM: Xid (PCI:0000:3b:00): 109, pid=4121, name=python, Ch 00000008, errorString CTX SWITCH TIMEOUT'
      - 'pynvml.NVMLError_ResetRequired: GPU requires reset'
      - 'NVRM: GPU recovery action changed from 0x0 (None) to 0x1 (GPU Reset Required)'
      - 'NVRM: nvAssertOkFailedNoLog: Assertion failed: Reset required [NV_ERR_RESET_REQUIRED] (0x00000062)'
      - 'XidCriticalError: Xid=79 on Device=GPU-1a2b, the device will go unhealthy.'
    expect: cause
  - log: 'NVRM: Xid (PCI:0000:3b:00): 13, pid=4121, Graphics Exception'
    expect: silent
