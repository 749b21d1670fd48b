format: 2
id: peer-died/signalled
title: Another rank reported an error first
log:
  - 'remote error detected from rank: (?P<source>\d+)'
role: symptom
message: >-
  Rank {{ log.source }} of the group was the first to see a collective fail, and told the others. If it only timed out, it is
  a victim too.
fix:
  - text: Add the output of rank {{ log.source }}, and of all other ranks if you have it.
    command: nccl-doctor parse FOLDER
examples:
  - log: "[rank0]:[E101 10:00:00.1 ProcessGroupNCCL.cpp:2040] [PG ID 0 PG GUID 0(default_pg) Rank 0]  remote error detected from rank: 3"
    expect: symptom
    says: Rank 3 of the group
