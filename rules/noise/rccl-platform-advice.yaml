format: 2
id: rccl-platform-advice
title: RCCL's advice about the machine
stage: init
action: none
log:
  - 'Missing .(?:iommu=pt|amd_iommu=on|HSA_FORCE_FINE_GRAIN_PCIE=1|HSA_NO_SCRATCH_RECLAIM=1). from'
  - 'NUMA auto balancing enabled which can lead'
role: noise
message: RCCL recommends a kernel or environment setting. Follow it if the job hangs or is slow; it is not an error.
why: RCCL checks a few settings at every start, and warns whether or not they affect this job.
examples:
  - log:
      - 'node1:41:52 [0] init.cc:179 NCCL WARN Missing "iommu=pt" from kernel command line which can lead to system instablity or hang!'
      - 'node1:41:52 [0] init.cc:120 NCCL WARN NUMA auto balancing enabled which can lead to variability in the RCCL performance!'
    expect: noise
  - log: 'node1:41:52 [0] NCCL INFO RCCL version : 2.22.3'
    expect: silent
