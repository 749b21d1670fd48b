format: 2
id: efa-misconfigured/slingshot
title: The Slingshot adapter ran out of matching entries
log:
  - 'LE resources not recovered during flow control'
role: cause
stage: run
effect: ends-process
explains: [native-crash]
message: More messages waited than the adapter can match in hardware, and libfabric's CXI provider ended the process.
fix:
  - text: Let it match in software when the hardware is full. Your site's guide lists the other settings that NCCL needs.
    command: export FI_CXI_RX_MATCH_MODE=hybrid
examples:
  - log: "libfabric:7:1::cxi:core:cxip_ux_onload_cb():9<warn> gpu1: RXC (0x1:0) PtlTE 1:[Fatal] LE resources not recovered during flow control."
    expect: cause
