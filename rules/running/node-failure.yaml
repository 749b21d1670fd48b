format: 2
id: node-failure
title: The scheduler lost a node
action: exclude-host
effect: [kills-job, ends-process, breaks-link]
log:
  - 'CANCELLED AT \S+ DUE TO NODE FAILURE'
  - 'srun: error: Node failure on (?P<node>[\w.-]+)'
  - 'Killing job \d+ on failed node (?P<node>[\w.-]+)'
  - '\bNODE_FAIL +\d+:\d'
  - 'TERM_REMOVE_HUNG_JOB\b|job killed: node \d+ \((?P<node>[\w.-]+)\)'
  - 'Node (?P<node>[\w.-]+) (?:status is now: NodeNotReady|which was running pod)'
  - 'marked dead because the detector has missed too many heartbeats'
let:
  node: unique(logs.node)
role: cause
confidence: certain
timed: false
# The notice of cancellation names the job's first node, not the one that failed.
hosts: node
explains: [scheduler-cancelled, killed-by-signal, launcher-ssh-failed]
message: The scheduler lost {{ node or "one of the job's nodes" }}, and with it the ranks that ran there.
why: >-
  A node that crashes, reboots or loses its network takes its ranks with it, and they print nothing. The other ranks see
  lost connections and timeouts. The job's code is seldom at fault.
fix:
  - text: Submit the job again without that node, from its last checkpoint.
    command: {when: "job.stack.scheduler == 'slurm'", text: "sbatch --exclude={{ node }} JOB_SCRIPT"}
  - text: Tell the cluster's administrators, who can see which node failed and why.
    command: sinfo --list-reasons
examples:
  - log: "srun: error: Node failure on gpu7"
    expect: cause
    advises: --exclude=gpu7
  - log:
      - "slurmstepd: error: *** JOB 12 ON gpu1 CANCELLED AT 2025-01-01T10:00:00 DUE TO NODE FAILURE, SEE SLURMCTLD LOG FOR DETAILS ***"
      - "Killing job 12 on failed node gpu7"
      - "12  train  NODE_FAIL  1:0"
      - "=>> PBS: job killed: node 2 (gpu7) requested job terminate"
      - "Node gpu7 status is now: NodeNotReady"
      - "The node with node id: 0a has been marked dead because the detector has missed too many heartbeats from it."
    expect: cause
  - log: "slurmstepd: error: *** JOB 12 ON gpu1 CANCELLED AT 2025-01-01T10:00:00 DUE TO NODE FAILURE ***"
    expect: cause
    advises: --exclude=NODE
  - log: "#SBATCH --mail-type=NODE_FAIL"
    expect: silent
