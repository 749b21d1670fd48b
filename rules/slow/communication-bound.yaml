format: 2
id: communication-bound
title: Collectives take most of each step
let:
  pace: job.pace
  traffic: job.pace.traffic
  on_gloo: pace.backend == 'gloo'
  transport: {when: on_gloo, text: " over gloo (TCP)", else: {when: job.transports, text: " over {{ job.transports }}"}}
  on_sockets: not on_gloo and any([startswith(name, 'NET/Socket') for name in job.transports])
  # NCCL's collectives partly run beside the computing. On gloo only the time in which a rank is blocked counts.
  most: 0.5 if on_gloo else 0.6
  small_calls: traffic.size < traffic.calls * 1024 * 1024
when: job.pace.straggler is None and traffic.milliseconds >= most * pace.step and pace.step >= 10
role: risk
effect: slows-job
message:
  - >-
    Collectives run for {{ traffic.milliseconds }} of the {{ pace.step }} ms of a step, and no rank is late. A step
    moves {{ size(traffic.size) }} in {{ plural(round(traffic.calls), 'call') }}{{ transport }}, at a bus bandwidth of
    {{ traffic.bus_bandwidth_gb_s }} GB/s.
  - {when: small_calls, text: "Calls this small are limited by latency, not by bandwidth."}
why: >-
  The gradients have the same size however small the batch is. If to exchange them takes longer than to compute them,
  more GPUs make the job no faster.
fix:
  - when: small_calls and traffic.calls >= 8
    text: Make fewer and larger calls. Join small tensors before reducing them, and reduce metrics only now and then.
  - when: on_sockets and not small_calls
    text: >-
      NCCL uses plain TCP. Use InfiniBand, RoCE or EFA if the hosts have it, or else name their fastest interface in
      NCCL_SOCKET_IFNAME. A scan shows what a host has.
    command: nccl-doctor scan
  - when: on_gloo and any([known(process.device) for process in job.processes])
    text: Use backend="nccl" for tensors on GPUs. gloo copies them through the host's memory and TCP.
  - text: >-
      Compute more for each exchange. Raise the batch size of each rank, or accumulate gradients over several batches
      under model.no_sync().
  - when: not on_gloo
    text: See whether the links give what this hardware should.
    command: nccl-doctor probe --bandwidth
  - when: not small_calls
    text: Send half as much, with DDP's bf16_compress_hook or FSDP's reduce_dtype=torch.bfloat16.
    cost: The gradients are summed with less precision.
examples:
  - facts:
      jobs:
        - transports: [NET/Socket]
          pace: {steps: 90, step: 400, backend: nccl, traffic: {milliseconds: 350, calls: 17, size: 419430400, bus_bandwidth_gb_s: 1.2}}
    expect: risk
    ranks: []
    says: A step moves 400 MiB in 17 calls over NET/Socket, at a bus bandwidth of 1.2 GB/s.
    advises: NCCL_SOCKET_IFNAME
  - facts: {jobs: [{pace: {steps: 90, step: 40, backend: gloo, traffic: {milliseconds: 35, calls: 60, size: 2400, bus_bandwidth_gb_s: 0.0001}}}]}
    expect: risk
    says: limited by latency
    advises: fewer and larger calls
  - facts: {jobs: [{pace: {steps: 90, step: 400, traffic: {milliseconds: 100, calls: 17, size: 419430400, bus_bandwidth_gb_s: 4.2}}}]}
    expect: silent
