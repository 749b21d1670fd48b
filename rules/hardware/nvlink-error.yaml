format: 2
id: nvlink-error
title: An NVLink has failed
stage: run
action: exclude-host
effect: [ends-process, faults-gpu]
log:
  cuda:
    - 'uncorrectable NVLink error|NVLINK_UNCORRECTABLE|cudaErrorNvlinkUncorrectable'
  peer:
    - 'Invalid access of peer GPU memory over nvlink|cudaErrorContained'
  xid:
    - 'SXid \((?:PCI:)?(?P<pci>[0-9a-fA-F:.]+)\): \d+, (?:Fatal|Non-fatal)'
    - 'NVLink: fatal error detected on link|detected NVSwitch fatal error'
  down:
    - 'P2P is disabled between NVLINK connected GPUs (?P<one>\d+) and (?P<other>\d+)'
  inactive:
    - 'Nvlink information as all links are inActive'
let:
  on_host: {when: log.host, text: " on {{ log.host }}"}
  who: ranks(sorted(unique(logs.rank))) or 'A process'
  of_gpu: {when: log.pci, text: " of {{ log.pci }}"}
cases:
  - when: matches(log.text, 'Non-?fatal|NCCL INFO')
    role: risk
    confidence: possible
    message: An NVLink reported an error and recovered. Many of these on one link point to failing hardware.
  - when: log.kind == 'inactive'
    role: risk
    confidence: possible
    message: >-
      All the NVLinks of a GPU are down. That is normal for a PCIe card with no bridge, and a fault on an SXM board.
  - when: log.kind == 'peer'
    role: cause
    confidence: possible
    effect: ends-process
    message: >-
      {{ who }} failed to reach another GPU's memory over NVLink. A link or GPU is faulty, or the process that owned the
      memory died first; this rank may be only a victim.
    fix:
      - text: Look for an earlier error from another rank on the same machine, and for Xid lines in its kernel log.
        command: sudo dmesg -T | grep -i xid
      - text: If there are Xid lines, or it recurs on that machine, exclude it and tell its administrator.
  - when: log.kind == 'down'
    role: cause
    stage: init
    hosts: log.host
    explains: [gpu-lost]
    message: >-
      GPUs {{ log.one }} and {{ log.other }}{{ on_host }} are joined by NVLink, but the driver allows no transfers
      between them. A link or bridge is probably faulty.
  - role: cause
    timed: false
    hosts: log.host
    explains: [gpu-lost]
    message: An NVLink{{ of_gpu }}{{ on_host }} had an error that it could not recover from. This is a hardware fault.
  - role: risk
    hosts: machine.host
    cases:
      - for_each: machine in machines, gpu in machine.gpus if gpu.visible
        let:
          has_better_twin: >-
            any(other.name == gpu.name and other.nvlinks_active > gpu.nvlinks_active
            and (other.nvswitch or gpu.nvlinks_active > 0) for other in machine.gpus)
          most: max(machine.gpus.nvlinks_active)
        when: gpu.nvlinks_inactive and gpu.mig is not True and has_better_twin
        title: A GPU has NVLinks down
        message: >-
          {{ gpu.label }} has {{ plural(gpu.nvlinks_active, 'active NVLink') }}, and others of its model have
          {{ most }}.
      - for_each: machine in machines
        when: machine.all_nvlinks_down
        title: All NVLinks are down
        message: >-
          This board joins its GPUs by NVLink, but has no NVLink up. They can talk only over PCIe, at a small part of
          the speed.
        fix:
          - text: >-
              Use another host. Have Fabric Manager checked, and the GPUs reset. In a virtual machine, the NVSwitches
              must be passed in too.
            command: nvidia-smi nvlink --status; systemctl status nvidia-fabricmanager
    why: >-
      GPUs exchange data over several NVLinks at once. With some of them down, every collective runs at the pace of the
      weakest GPU, or fails.
    fix:
      - text: Use another host. Have the links looked at, and the GPU reset; if that does not help, it needs service.
        command: nvidia-smi nvlink --status
why: >-
  NVLink carries the traffic between the GPUs of a machine. When a link fails, every GPU that was using it stops, so
  several ranks report errors at once.
fix:
  - text: Restart from the last checkpoint without this machine, and tell its administrator.
  - text: >-
      Reset the GPUs or restart the machine, then check the links. If errors return, the bridge, GPU or board needs
      service.
    command: nvidia-smi nvlink --status; nvidia-smi nvlink --errorcounters
examples:
  - log:
      - 'RuntimeError: CUDA error: uncorrectable NVLink error detected during the execution'
      - 'RuntimeError: CUDA error: Invalid access of peer GPU memory over nvlink or a hardware error'
      - 'nvidia-nvswitch2: SXid (PCI:0000:c5:00.0): 20034, Fatal, Link 30 LTSSM Fault Up'
      - 'nv-fabricmanager[41]: detected NVSwitch fatal error 20034 on fid 0 on NVSwitch pci bus id 00000000:C5:00.0'
      - node1:41:52 [0] graph/paths.cc:300 NCCL WARN P2P is disabled between NVLINK connected GPUs 1 and 0. This should not be the case given their connectivity
    expect: cause
  - log: 'nvidia-nvswitch2: SXid (PCI:0000:c5:00.0): 12028, Non-fatal, Link 32 egress non-posted PRIV error'
    expect: risk
  - log: node1:41:52 [0] NCCL INFO P2P is disabled between connected GPUs 1 and 0.
    expect: silent
  - log: 'NVML: Unable to retrieve Nvlink information as all links are inActive'
    expect: risk
  - facts:
      machines:
        - gpus:
            - {cuda_index: 0, nvlinks_active: 16, nvlinks_inactive: 2}
            - {index: 1, nvlinks_active: 18, nvswitch: true}
    expect: risk
    says: 16 active NVLinks
  - facts:
      machines:
        - gpus:
            - {cuda_index: 0, name: NVIDIA A100-SXM4-80GB, nvlinks_active: 0}
            - {cuda_index: 1, name: NVIDIA A100-SXM4-80GB, nvlinks_active: 0}
    expect: risk
    says: has no NVLink up
  - facts:
      machines:
        - gpus:
            - {cuda_index: 0, nvlinks_active: 0, nvlinks_inactive: 4}
            - {index: 1, nvlinks_active: 4, nvswitch: false}
    expect: silent
