format: 2
id: launcher-ssh-failed/mpi-start
title: MPI could not start
log:
  - 'An error occurred in MPI_Init|Fatal error in P?MPI_Init'
  - 'appears to have been direct launched using .srun'
role: cause
confidence: possible
effect: ends-process
message: The ranks failed in MPI_Init, before NCCL was used. The launcher and the program's MPI library do not work together.
why: A program finds the other ranks through its launcher, and for that both must speak the same protocol, PMI or PMIx.
fix:
  - text: Start it with the mpirun of the MPI that it was built with, on every host. With srun, choose the protocol.
    command: srun --mpi=list
  - text: Try the same launch command with an MPI program that does not use GPUs.
examples:
  - log:
      - "*** An error occurred in MPI_Init_thread"
      - 'The application appears to have been direct launched using "srun",'
    expect: cause
