format: 2
id: stray-connection
title: Something else connected to one of the job's ports
stage: init
action: none
log:
  - 'wrong magic [0-9a-fx]+ != '
  - 'socketFinalizeAccept: (?:wrong magic|didn.t receive)'
  - 'Socket magic mismatch from'
  - 'Handshake receive from \S+ failed, discarding'
role: noise
message: A program that is not part of this job connected, and NCCL dropped the connection.
why: >-
  Port scanners, health checks and ranks of an earlier job can reach the ports that NCCL listens on. NCCL recognises
  its own peers by a random number, and ignores the rest.
examples:
  - log:
      - 'node1:41:52 [0] misc/socket.cc:430 NCCL WARN socketFinalizeAccept: wrong magic 4745542f != 564ab9f2fc4b9d6c'
      - 'node1:41:52 [0] NCCL INFO socketFinalizeAccept: didn''t receive a magic number, discarding the connection'
      - 'node1:41:52 [0] NCCL INFO Socket magic mismatch from 10.0.0.9<5123> (peer 0x4745542f != expected 0x564ab9f2), discarding peer connection'
      - 'node1:41:52 [0] NCCL INFO Handshake receive from 10.0.0.9<5123> failed, discarding peer connection'
    expect: noise
  - log: 'node1:41:52 [0] misc/socket.cc:441 NCCL WARN socketFinalizeAccept: wrong type 4 != 3'
    expect: silent
