format: 2
id: rank-config-mismatch/mpi-slots
title: mpirun has fewer slots than the job has ranks
log:
  - 'not enough slots available in the system to satisfy the (?P<wanted>\d+)'
role: cause
message: The job asks for {{ log.wanted }} ranks, and its hosts have fewer slots, so mpirun started none.
fix:
  - text: >-
      Give each host a slot for each of its GPUs (`-H host:8`, or `slots=8` in the hostfile). Under a scheduler, ask for
      one task for each GPU.
examples:
  - log: "There are not enough slots available in the system to satisfy the 8 slots"
    expect: cause
