format: 2
id: p2p-hang
title: Direct GPU-to-GPU transfers hang
stage: init
effect: hangs-job
log:
  iommu:
    - 'nvidia [0-9a-f:.]+: AMD-Vi: Event logged \[IO_PAGE_FAULT'
  maybe:
    - 'AMD-Vi: Event logged \[IO_PAGE_FAULT'
    - 'DMAR: ?\[DMA (?:Write|Read)[ \w]{0,20}\] Request device'
  first:
    - 'WorkNCCL\(SeqNum=1, .{0,200}ran for \d+ milliseconds'
  acs:
    - 'ACSCtl:\s+SrcValid\+'
let:
  uses_p2p: any([startswith(transport, 'P2P') for transport in job.transports])
  uses_network: any([startswith(transport, 'NET') for transport in job.transports])
cases:
  - when: log.kind == 'iommu'
    role: cause
    effect: stalls-rank
    explains: [ddp-model-mismatch]
    message: >-
      The IOMMU blocked a GPU's transfers. When those are writes to another GPU, NCCL waits for data that never arrives.
  - when: log.kind == 'maybe'
    role: risk
    confidence: possible
    effect: hangs-job
    message: The IOMMU blocked a device's transfers. If that device is a GPU, direct GPU-to-GPU traffic is being lost.
  - when: log.kind == 'acs' and not job.finished
    role: risk
    confidence: possible
    effect: hangs-job
    message: ACS is on in a PCIe bridge. If that bridge lies between two GPUs, their direct transfers are slow or lost.
  - when: log.kind == 'first' and uses_p2p and not uses_network and len(unique(logs.rank)) >= job.world_size
    role: cause
    confidence: possible
    explains: [ddp-model-mismatch]
    message: >-
      Every rank entered the very first collective, over direct GPU-to-GPU links, and it never finished. No rank is
      late, so the transfers themselves are probably being lost.
  - for_each: change in probe.remedy
    when: change.name in ['NCCL_P2P_DISABLE', 'NCCL_P2P_LEVEL'] and known(change.value) and probe.baseline.outcome == 'hung'
    role: cause
    confidence: certain
    title: Direct GPU-to-GPU transfers hang
    message: "{{ probe.story }}. So the GPUs claim peer-to-peer access (P2P), but the data never arrives."
    evidence: [probe.proof, probe.odd_ones.pairs]
    why: >-
      With P2P, one GPU writes straight into another's memory. PCIe access control (ACS), an IOMMU, or a driver that
      wrongly offers P2P on GeForce cards can drop those writes without any error.
    fix:
      - when: not any(machines.virtual)
        text: >-
          Turn ACS off in the BIOS, and boot with iommu=pt (or with the IOMMU off). A line with SrcValid+ shows that ACS
          is on.
        command: sudo lspci -vvv | grep ACSCtl
      - when: any(machines.virtual)
        text: This is a virtual machine, which needs ACS. Ask its provider for P2P support (ATS) on the host.
      - when: any([matches(gpu.name, 'GeForce') for gpu in gpus])
        text: Update the NVIDIA driver. Newer ones no longer offer P2P on GeForce cards that lack it.
      - text: Until then, use the setting that passed.
        command: export {{ change.name }}={{ change.value }}
        cost: Traffic that went directly between GPUs takes a detour through host memory, which is slower.
why: >-
  On PCIe, GPUs write straight into each other's memory. An IOMMU, or ACS on a PCIe switch, can redirect or drop those
  writes while the driver still reports peer access as working. The GPUs then sit at 100% for ever, with no error.
fix:
  - text: To confirm, run once without direct transfers. If the hang goes, this is the cause.
    command: NCCL_P2P_DISABLE=1 torchrun ...
    cost: Traffic goes through host memory, which is slower.
  - text: >-
      On bare metal, turn off ACS and the IOMMU (VT-d, AMD-Vi) in the BIOS, or boot with iommu=pt. SrcValid+ here means
      that ACS is on. A virtual machine needs both, so ask its provider.
    command: sudo lspci -vvv | grep ACSCtl
  - text: On GeForce cards, update the driver. Some releases claim peer access that the cards do not have.
refs:
  - https://github.com/NVIDIA/nccl/blob/master/docs/userguide/source/troubleshooting/gpu_troubleshooting.rst
  - https://github.com/NVIDIA/nccl/issues/2079
examples:
  - log: |
      node1:41:52 [0] NCCL INFO comm 0x5a10 rank 0 nranks 2 cudaDev 0 busId 3b000 - Init COMPLETE
      node1:41:52 [0] NCCL INFO Channel 00/0 : 0[0] -> 1[1] via P2P/IPC
      [rank0]:[E ProcessGroupNCCL.cpp:563] [Rank 0] Watchdog caught collective operation timeout: WorkNCCL(SeqNum=1, OpType=ALLREDUCE, NumelIn=1, NumelOut=1, Timeout(ms)=600000) ran for 600009 milliseconds before timing out.
      [rank1]:[E ProcessGroupNCCL.cpp:563] [Rank 1] Watchdog caught collective operation timeout: WorkNCCL(SeqNum=1, OpType=ALLREDUCE, NumelIn=1, NumelOut=1, Timeout(ms)=600000) ran for 600011 milliseconds before timing out.
    expect: cause
    says: very first collective
  - log: 'nvidia 0000:41:00.0: AMD-Vi: Event logged [IO_PAGE_FAULT domain=0x000f address=0xc0139068 flags=0x0020]'
    expect: cause
  - log:
      - 'DMAR: [DMA Write] Request device [02:00.0] fault addr cd139000 [fault reason 05] PTE Write access is not set'
      - 'AMD-Vi: Event logged [IO_PAGE_FAULT device=41:00.0 domain=0x000f address=0xc0139068 flags=0x0020]'
      - 'ACSCtl: SrcValid+ TransBlk- ReqRedir+ CmpltRedir+'
    expect: risk
  - log: 'node1:41:52 [0] NCCL INFO Channel 00/0 : 0[0] -> 1[1] via P2P/IPC'
    expect: silent
  - facts: {probe: {experiments: [{outcome: hung, ranks: [{stage: collective, outcome: hung}]}], remedy: [{name: NCCL_P2P_DISABLE, value: '1'}]}}
    expect: cause
    says: hung in stage collective, and passed twice with NCCL_P2P_DISABLE=1
  - facts: {probe: {experiments: [{outcome: hung}]}}
    expect: silent
