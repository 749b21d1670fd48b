format: 2
id: ranks-missing/jax
title: Fewer processes joined than JAX expects
log:
  - 'Barrier timed out\. (?:Barrier_id|Id): (?:PjRT_Client_Connect|\[Init\]Wait_for_all_tasks)'
  - 'DEADLINE_EXCEEDED.{0,400}CoordinationService/RegisterTask'
role: cause
effect: [ends-process, fails-job]
message: >-
  `jax.distributed.initialize` waited for all processes, and the time ran out. Some never started, died early, or cannot
  reach the coordinator.
fix:
  - text: Start as many processes as `num_processes` says, each with its own `process_id` and the same `coordinator_address`.
  - text: Check that every host reaches that address and port. A proxy in http_proxy or https_proxy also gets in the way.
examples:
  - log:
      - "XlaRuntimeError: DEADLINE_EXCEEDED: Barrier timed out. Barrier_id: PjRT_Client_Connect."
      - "DEADLINE_EXCEEDED: Deadline Exceeded while calling /tensorflow.CoordinationService/RegisterTask"
    expect: cause
