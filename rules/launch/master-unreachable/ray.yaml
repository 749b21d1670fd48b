format: 2
id: master-unreachable/ray
title: A process cannot reach Ray's head node
log:
  retry:
    - 'Failed to connect to GCS at address (?P<address>[\w.:-]{1,100}) within'
  refused:
    - 'ConnectionError: Could not find any running Ray instance'
clues:
  reached_ray:
    - 'Connected to Ray cluster|Ray runtime started'
role: cause
cases:
  - when: log.survived or job.finished or clue.reached_ray.line > log.line
    role: silent
  - when: log
    confidence: possible
    message: No Ray head answered{{ at_address }}. It is not running there, is not ready yet, or the port is blocked.
let:
  at_address: {when: log.address, text: " at {{ log.address }}"}
why: Ray's driver and nodes first connect to the head's control service (GCS), at the address given or left by the last `ray start`.
fix:
  - text: Start the head, wait until it is up, and give the others the address that it prints, in --address or RAY_ADDRESS.
    command: ray start --head; ray status
  - text: If the job should start its own Ray, remove what an earlier one left.
    command: ray stop --force; unset RAY_ADDRESS
examples:
  - log:
      - "[2026-01-01 10:00:00,000 W 7 7] rpc_client.h:153: Failed to connect to GCS at address 10.0.0.1:6379 within 5 seconds."
      - "ConnectionError: Could not find any running Ray instance."
    expect: cause
  - log: "Failed to connect to GCS at address 10.0.0.1:6379 within 5 seconds.\nConnected to Ray cluster."
    expect: silent
