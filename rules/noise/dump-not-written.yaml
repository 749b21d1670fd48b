format: 2
id: dump-not-written
title: torch could not write its Flight Recorder dump
action: none
log:
  - 'Error opening file for writing (?:Flight Recorder|NCCLPG) debug info: (?P<path>\S+)'
role: noise
message: torch could not write {{ log.path }}. That did not stop the job, but the dump would have shown each rank's last collectives.
why: torch writes a dump after a collective has failed. It does not make the folder, and a container's home is often read-only.
fix:
  - text: Name a folder that exists and that every rank may write to.
    command: export TORCH_FR_DUMP_TEMP_FILE=$PWD/nccl_trace_rank_
examples:
  - log: "[rank0]:[E101 10:00:00.1 FlightRecorder.cpp:20] Error opening file for writing Flight Recorder debug info: /dumps/rank_0"
    expect: noise
  - log: Finished writing Flight Recorder debug info to /dumps/rank_0
    expect: silent
