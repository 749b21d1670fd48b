format: 2
id: collective-timeout/engine
title: The inference engine gave up on its workers
log:
  step:
    - 'TimeoutError: RPC call to \w+ timed out|RayChannelTimeoutError'
    - '[wW]atchdog timeout \(self\.watchdog_timeout'
  start:
    - 'Timed out waiting for engine core processes to start'
    - 'could finish the model loading, but there are other ranks that'
role: symptom
confidence: possible
effect: ends-process
cases:
  - when: log.kind == 'start'
    message: Some workers had not loaded the model when the time ran out. They were slow, had died, or hang.
    fix:
      - text: Read the log of each other host for an error or a kill. If they were still loading, copy the weights to a local disk.
      - text: With vLLM, allow a slow start more time.
        command: export VLLM_ENGINE_READY_TIMEOUT_S=3600
  - when: log
    message: A step of the model did not finish before the engine's watchdog timeout. A worker hangs or has died, and this input does not say why.
    fix:
      - text: >-
          Run it once with --disable-custom-all-reduce and without CUDA graphs (vLLM's --enforce-eager, SGLang's
          --disable-cuda-graph). If it still hangs, test the links.
        command: nccl-doctor probe --gpus all
      - text: During the hang, dump each worker's stack with py-spy, and give the doctor the dumps with the logs of all hosts.
examples:
  - log:
      - "TimeoutError: RPC call to execute_model timed out."
      - "TimeoutError: Timed out waiting for engine core processes to start."
      - "ValueError: TP rank 0 could finish the model loading, but there are other ranks that didn't finish loading."
      - "[2026-01-01 10:00:00 TP1] Watchdog timeout (self.watchdog_timeout=300)\nKilled"
    expect: symptom
