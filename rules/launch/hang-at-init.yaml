format: 2
id: hang-at-init
title: The job stops in its start-up
stage: init
action: get-evidence
log:
  xla:
    - 'waiting for .{0,20}(?:[iI]nitialize|[aA]cquire) clique.{0,600}may be stuck'
  engine:
    - 'No available shared memory broadcast block found in \d+ seconds'
clues:
  served:
    - 'Application startup complete|init engine \(profile'
  unstuck:
    - 'Thread is unstuck'
  ended:
    - 'CANCELLED AT|death signal|job killed: walltime|KeyboardInterrupt'
let:
  place:
    when: job.stops_in.stage == 'first-collective'
    text: right after NCCL's set-up, where the first collective runs
    else: inside the set-up of NCCL's first communicator
  may_just_end: {text: "If the job is still starting, or the paste just ends here, nothing is wrong."}
  only_began: all([process.progress == 'init' for process in job.processes if process.progress != 'unknown'])
confidence: possible
cases:
  - when: log and (clue.unstuck or job.finished or log.before_progress)
    role: silent
  - when: log.kind == 'engine' and clue.served and clue.served.line > log.line
    role: silent
  - when: log.kind == 'engine'
    role: risk
    title: vLLM's engine waits for its workers
    message: The workers have not answered for a minute or more. They are still compiling or loading, or they hang in a collective.
    fix:
      - text: If it never goes on, run it once with --enforce-eager and --disable-custom-all-reduce.
      - text: If that hangs too, turn direct transfers between GPUs off. If it then runs, turn the IOMMU or PCIe ACS off.
        command: export NCCL_P2P_DISABLE=1
        cost: Traffic between GPUs goes through host memory, which is slower.
  - when: log
    role: symptom
    message: XLA waits for the other GPUs to join the first communicator, and not all of them have arrived.
    fix:
      - text: Run the same program on every host at the same time. Each process must reach the same collective.
      - text: If they all do, turn on NCCL's log. If it stops as the GPUs connect, try once with NCCL_P2P_DISABLE=1.
        command: export NCCL_DEBUG=INFO
  - when: clue.ended and has(job.processes.progress, 'init') and only_began and not job.exits
    role: cause
    effect: hangs-until-killed
    explains: [scheduler-cancelled, killed-by-signal]
    evidence: [clue.ended]
    message: The ranks began to set up NCCL's first communicator, and none had finished when the job was stopped.
  - when: job.stops_in and not logs
    role: risk
    evidence: job.stops_in
    follows: [ends-process, blocks-connections, blocks-rendezvous, breaks-link, hangs-job, fails-nccl-call]
    if_explained: The output stops in the start-up.
    cases:
      - when: job.stops_in.stage == 'rendezvous'
        message: The output stops where the ranks wait for each other to join. {{ may_just_end }}
        fix:
          - text: >-
              If it hangs here, count the processes: as many must start as the world size says, each node with its own NODE_RANK.
              Under Slurm, start them with srun, and with Lightning set --ntasks-per-node to `devices`.
          - text: >-
              If all have started, check that each host reaches MASTER_ADDR and its port. On one host, try once with
              NCCL_P2P_DISABLE=1.
            command: nccl-doctor probe
      - when: job.stops_in.stage == 'extension'
        message: The output stops where an extension is compiled or loaded. {{ may_just_end }}
        fix:
          - text: If it hangs here and no compiler runs, a build that was killed has left its lock behind. Delete that folder.
            command: rm -r ~/.cache/torch_extensions
      - when: job.stops_in.stage == 'first-step'
        message: The output stops at a progress bar that has not moved, so in the first step. {{ may_just_end }}
      - message: The output stops {{ place }}. {{ may_just_end }}
why: >-
  While the first communicator is set up, the ranks exchange addresses and connect their GPUs, and nothing there has a
  short timeout. A missing rank, a wrong interface and a PCIe path that drops direct transfers all look the same: silence.
fix:
  - when: not job.multi_node or not known(job.multi_node)
    text:
      - If it hangs here, run it once with direct transfers between GPUs off.
      - when: job.stack.gpu_maker == 'amd'
        text: If it then starts, add `iommu=pt` to the kernel's command line, and turn PCIe ACS off.
        else: If it then starts, turn the IOMMU or PCIe ACS off in the BIOS.
      - {when: "job.stack.framework in ['vllm', 'sglang']", text: "Pass --disable-custom-all-reduce in that test too."}
    command: export NCCL_P2P_DISABLE=1
    cost: Traffic between GPUs goes through host memory, which is slower.
  - text: >-
      With several hosts, check that every rank has started, and name the interface that connects them. NCCL's log shows
      which one it chose.
    command: export NCCL_DEBUG=INFO NCCL_SOCKET_IFNAME=INTERFACE
  - when: job.multi_node
    text: If it still hangs, try once with NCCL_IB_DISABLE=1, and once with NCCL_P2P_DISABLE=1. The one that helps names the faulty path.
  - text: Or let the probe try these settings one by one, without your code.
    command: nccl-doctor probe --gpus all
examples:
  - log: |
      INFO 01-01 10:00:00 pynccl.py:69] vLLM is using nccl==2.21.5
      gpu1:7:7 [0] NCCL INFO cudaDriverVersion 12040
    expect: risk
    advises: --disable-custom-all-reduce
  - log: |
      #   Rank  0 Pid  7 on gpu1 device  0 [0000:2f:00.0] AMD Instinct MI210
      #       size         count      type   redop    root     time   algbw   busbw
    expect: risk
    advises: iommu=pt
  - log: "Using /home/ann/.cache/torch_extensions/py311 as PyTorch extensions root..."
    expect: risk
    advises: lock
  - log: "Initializing distributed: GLOBAL_RANK: 0, MEMBER: 1/8"
    expect: risk
    advises: --ntasks-per-node
  - log: |
      gpu1:7:9 [0] NCCL INFO comm 0x55aa00 rank 0 nranks 2 cudaDev 0 busId 1000 - Init START
      gpu1:8:9 [1] NCCL INFO comm 0x55aa10 rank 1 nranks 2 cudaDev 1 busId 2000 - Init START
      slurmstepd: error: *** JOB 12 ON gpu1 CANCELLED AT 2025-01-01T10:00:00 DUE TO TIME LIMIT ***
    expect: cause
  - log: "This thread has been waiting for `initialize clique for rank 1` for 10 seconds and may be stuck."
    expect: symptom
  - log: "No available shared memory broadcast block found in 60 seconds."
    expect: risk
  - log:
      - "No available shared memory broadcast block found in 60 seconds.\nINFO: Application startup complete."
      - "This thread has been waiting for `initialize clique for rank 1` for 10 seconds and may be stuck.\nThread is unstuck!"
      - "gpu1:7:7 [0] NCCL INFO cudaDriverVersion 12040\nLoading the data"
    expect: silent
  - log:
      - "All distributed processes registered. Starting with 2 processes\nEpoch 0:   0%|          | 0/90 [00:00<?, ?it/s]"
      - "gpu1:10:10 [0] NCCL INFO Connected all rings\n<hangs here>\n```"
    expect: risk
    advises: direct transfers
