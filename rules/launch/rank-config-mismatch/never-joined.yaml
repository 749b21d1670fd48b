format: 2
id: rank-config-mismatch/never-joined
title: The processes never joined into one test
for_each: run in job.benchmarks
when: run.copies > 1
role: cause
effect: []
message: >-
  Several processes each ran nccl-tests on their own, as rank 0 of a separate job. No data passed between them, so the
  figures say nothing about the links between them.
evidence: run
why: >-
  nccl-tests learns of its peers through MPI. Built without it, or started by another MPI than the one it was built with,
  each process takes itself for the whole job. One rank alone has a bus bandwidth of 0.
fix:
  - text: Build nccl-tests with MPI, on every host.
    command: make clean && make MPI=1 MPI_HOME=YOUR_MPI_FOLDER
  - text: Start it with the mpirun of that same MPI. Under Slurm, give srun the option --mpi=pmix.
    command: ldd build/all_reduce_perf | grep mpi; which mpirun
examples:
  - log:
      - |
        #  Rank  0 Group  0 Pid 7 on a device  0 [0x18] NVIDIA L4
        #  Rank  0 Group  0 Pid 9 on b device  0 [0x18] NVIDIA L4
      - |
        33554432  8388608  float  sum  -1  104.9  320.00  0.00  0  0.31  108240.10  0.00  0
        33554432  8388608  float  sum  -1  101.7  330.00  0.00  0  0.30  111848.10  0.00  0
    expect: cause
    advises: MPI=1
  - log: |
      #  Rank  0 Group  0 Pid 7 on a device  0 [0x18] NVIDIA L4
      33554432  8388608  float  sum  -1  104.9  320.00  0.00  0  0.31  108240.10  0.00  0
    expect: silent
