format: 2
id: rocm-runtime-failed
title: RCCL cannot use the ROCm runtime
stage: init
effect: ends-process
log:
  library:
    - 'Failed to find ROCm runtime library in (?P<path>\S+)'
  driver:
    - 'ROCr failure|ROCm SMI init failure|Failed to open topo/nodes directory'
  atomics:
    - 'HIP (?:failure|error):? .?the operation cannot be performed in the present state'
let:
  on_host: {when: log.host, text: " on {{ log.host }}"}
cases:
  - when: log.survived or job.finished or 'NCCL INFO' in log.text
    role: noise
    message: RCCL did without a part of the ROCm runtime.
  - when: log.kind == 'library'
    role: cause
    message: RCCL could not load {{ log.path }}{{ on_host }}.
    fix:
      - text: Install ROCm's runtime, or name the folder that holds libhsa-runtime64.so, with a slash at its end.
        command: export RCCL_ROCR_PATH=/opt/rocm/lib/
  - when: log.kind == 'atomics'
    role: cause
    title: A GPU cannot run RCCL's kernels
    message: HIP refused to launch a kernel{{ on_host }}. It does so when the GPU's PCIe path has no atomics, as behind a chipset or in a VM.
    fix:
      - text: See which GPU lacks PCIe atomics, and move it to a slot that is wired to the CPU.
        command: sudo dmesg | grep -i 'atomic'
      - text: Or try another release of ROCm. Only some builds of RCCL need them.
  - when: log
    role: cause
    confidence: possible
    message: RCCL could not ask the AMD driver about the GPUs{{ on_host }}.
why: RCCL finds the GPUs and their links through the ROCm runtime, /dev/kfd and /sys/class/kfd.
fix:
  - text: >-
      Check that the GPUs show from where the job runs. A container needs /dev/kfd and /dev/dri, and the user the groups
      video and render.
    command: rocminfo; ls /sys/class/kfd/kfd/topology/nodes
  - text: Use a ROCm release that fits the host's amdgpu driver.
examples:
  - log: 'node1:41:52 [0] rocmwrap.cc:50 NCCL WARN Failed to find ROCm runtime library in libhsa-runtime64.so (RCCL_ROCR_PATH=(null))'
    expect: cause
    advises: RCCL_ROCR_PATH
  - log:
      - "node1:41:52 [0] rocmwrap.cc:90 NCCL WARN ROCr failure 'HSA_STATUS_ERROR_OUT_OF_RESOURCES'"
      - 'node1:41:52 [0] rocm_smi_wrap.cc:40 NCCL WARN ROCm SMI init failure RSMI_STATUS_INIT_ERROR'
      - 'node1:41:52 [0] alt_rsmi.cc:90 NCCL WARN Failed to open topo/nodes directory '
    expect: cause
  - log: |
      node1:41:52 [0] alt_rsmi.cc:90 NCCL WARN Failed to open topo/nodes directory
      # Out of bounds values : 0 OK
    expect: noise
  - log: 'node1:41:52 [0] NCCL INFO ROCr version 1.14'
    expect: silent
  - log: "gpu1:10:10 [1] enqueue.cc:9 NCCL WARN HIP failure 'the operation cannot be performed in the present state'"
    expect: cause
    advises: PCIe atomics
