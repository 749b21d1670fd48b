format: 2
id: gpu-lost
title: A GPU has stopped responding
stage: run
action: exclude-host
effect: [ends-process, hides-gpu, picks-missing-gpu, faults-gpu]
log:
  bus:
    - 'fallen off the bus'
  nvml:
    - 'GPU is lost|GpuIsLost|NVML_ERROR_GPU_IS_LOST'
    - 'GPU requires reset|NVML_ERROR_RESET_REQUIRED'
    - 'Unable to determine the device handle for (?:GPU|gpu) ?(?:\d{1,2}: )?(?P<pci>[0-9A-Fa-f]{4,8}:[0-9A-Fa-f]{2}:[0-9A-Fa-f]{2}\.\d)?'
    - 'nvmlDevice\w+\([^)]{0,50}\) failed: Unknown Error'
  firmware:
    - 'RmInitAdapter failed'
    - 'recovery action changed from \S+ \(None\) to \S+ \((?:GPU Reset|Node Reboot) Required'
    - 'Reset required \[NV_ERR_RESET_REQUIRED'
  stuck:
    - 'CTX SWITCH TIMEOUT'
let:
  on_host: {when: log.host, text: " on {{ log.host }}"}
  the_gpu: {when: log.pci, text: "GPU {{ log.pci }}", else: A GPU}
role: cause
timed: false
hosts: log.host
explains: [invalid-visible-devices, gpu-busy]
cases:
  - when: log.kind == 'stuck'
    confidence: possible
    message: >-
      A GPU could not switch away from a running kernel. The kernel was stuck, or the GPU is; if it recurs on one
      GPU, suspect the GPU.
  - when: log.kind == 'firmware'
    effect: [ends-process, hides-gpu, faults-gpu]
    explains: [gpu-busy]
    message: "{{ the_gpu }} no longer answers its driver, and needs a reset."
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
  - log:
      - 'NVRM: GPU 0000:3b:00.0: GPU has fallen off the bus.'
      - 'pynvml.NVMLError_GpuIsLost: GPU is lost'
      - 'Unable to determine the device handle for GPU 0000:3B:00.0: Unknown Error'
      - 'node1:41:52 [0] misc/nvmlwrap.cc:143 NCCL WARN nvmlDeviceGetHandleByIndex(3) failed: Unknown Error'
      - 'NVRM: GPU 0000:3b:00.0: RmInitAdapter failed! (0x62:0x40:1860)'
      - 'pid=4121, name=python, Ch 00000008, errorString CTX SWITCH TIMEOUT'
      - 'pynvml.NVMLError_ResetRequired: GPU requires reset'
      - 'NVRM: GPU recovery action changed from 0x0 (None) to 0x1 (GPU Reset Required)'
      - 'NVRM: nvAssertOkFailedNoLog: Assertion failed: Reset required [NV_ERR_RESET_REQUIRED] (0x00000062)'
    expect: cause
  - log: 'NVRM: Xid (PCI:0000:3b:00): 13, pid=4121, Graphics Exception'
    expect: silent
