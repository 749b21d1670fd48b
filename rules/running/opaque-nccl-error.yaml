format: 2
id: opaque-nccl-error
title: NCCL reported an error
action: get-evidence
class: opaque-error
effect: fails-job
# NCCL's first warning says more than its last.
parts: [unknown-warning, last-error]
log:
  result:
    - '(?:NCCL|nccl\w{0,20}) (?:[eE]rror|failure|failed).{0,300}?(?P<result>unhandled (?:cuda|system) error|internal error|invalid usage|invalid argument|unknown result code)'
    - '(?P<result>nccl(?:UnhandledCuda|System|Internal)Error|ncclInvalid(?:Usage|Argument))'
    - '(?:Nccl error,|NCCL:) +(?P<result>unhandled (?:cuda|system) error|internal error|invalid usage|invalid argument)'
    - 'NCCL_ERROR_(?P<result>[A-Z_]+)'
    - 'NCCL [eE]rror(?: in:| \d+:|: )'
    - 'NCCL operation .{0,200}failed: (?P<result>unhandled \w+ error|internal error|invalid \w+)'
    - 'Error: (?:Failed to (?:get NCCL unique ID|initialize NCCL communicator)|NCCL [\w ]{1,40}(?:failed|Error)[\w ]{0,40}): (?P<result>unhandled \w+ error|internal error|invalid \w+)'
  cuda:
    - 'NCCL WARN (?:Cuda|HIP) failure (?:\d+ )?.(?P<result>[^'']{1,100})'
  aborted:
    - '(?:NCCL communicator was aborted|Error: NCCL operation failed$|Error: failed to get async error|Aborting process on rank \d+ due to error)'
  proxy:
    - '(?:Failed to execute operation \w+ from rank|Error encountered progressing operation|Proxy Call to rank \d+ failed|Socket recv failed while polling for opId)'
    - '(?:commReclaim: cleanup comm|commDestroySync: comm|cleanup comm 0x\w+ rank \d+ failed)'
  trail:
    - 'NCCL INFO \S+\.(?:cc|h|cu|cpp):\d+ (?:\(\w+\) )?(?:->|→) [1-5] \[Async thread\]'
  misuse:
    - 'corrupted comm object detected'
    - 'Attempt to use communicator before the previous operation'
    - 'WARN comm \S+ has already been destroyed'
    - 'ncclGroupEnd: not in a group call'
  internal:
    - 'NET/(?:IB|Socket) ?: unable to allocate requests'
    - 'ibv_post_(?:send|recv)\(\) failed with error'
    - 'socketFinalizeAccept.{0,60}: wrong type'
let:
  who: ranks(logs.rank) or 'a rank'
  where: {when: log.user_frame, text: "{{ who }} at {{ log.user_frame.place }}", else: "{{ who }}"}
  result: {when: log.result, text: '"{{ log.result }}"', else: an error}
role: symptom
cases:
  # Some releases print this whenever a communicator is closed.
  - when: matches(log.text, 'Failed to execute operation (Close|Stop) ') and not known(log.exception)
    role: silent
  - when: (log.survived or job.finished) and log.kind in ['proxy', 'trail', 'cuda']
    role: silent
  - when: log.kind == 'cuda' and log.result == 'invalid resource handle'
    message: A CUDA call inside NCCL failed with "invalid resource handle" on {{ who }}. Usually it was given a stream of another GPU.
    fix:
      - text: Have each rank select its GPU with set_device before the first collective.
      - text: If it does, upgrade NCCL, and run with NCCL_DEBUG=INFO.
  - when: log.kind == 'cuda'
    message: >-
      A CUDA call inside NCCL failed with "{{ log.result }}" on {{ ranks(logs.rank) or log.host or 'a rank' }}.
      That error has many causes, and this input does not tell them apart.
  - when: log.kind == 'result' and log.result in ['invalid usage', 'ncclInvalidUsage'] and 'unique ID' not in log.text
    message: >-
      NCCL returned "invalid usage" on {{ where }}. The commonest reason is two ranks on one GPU, but NCCL's own WARN
      line, which would tell, is not in this input.
  - when: log.kind == 'result'
    message: >-
      NCCL returned {{ result }} on {{ where }}. That names only a kind of error. The cause is in a WARN line of NCCL's own
      log, which is not in this input.
  - when: log.kind == 'misuse'
    message: >-
      NCCL was given a communicator that was closed or not ready. That follows an earlier error, or the use of a group
      after destroy_process_group.
  - when: log.kind == 'internal'
    message: NCCL's network code failed in a way that has many causes, and this input does not tell them apart.
  - when: log
    confidence: possible
    message: An NCCL operation was abandoned after an earlier error. Its cause is not in this input.
why: >-
  NCCL hands its caller one of a few result codes, and the framework adds a fixed sentence to each. The real reason is printed
  by NCCL itself, to standard output, and only if its log is turned on.
fix:
  - text: Run the job again with NCCL's log on, and read all the output, standard output included.
    command: NCCL_DEBUG=INFO YOUR_COMMAND 2>&1 | tee job.log; nccl-doctor parse job.log
  - text: Or test NCCL without your code, which finds most faults of the set-up in seconds.
    command: nccl-doctor scan --probe
refs:
  - https://github.com/pytorch/pytorch/issues/47885
examples:
  - log:
      - 'node1:41:52 [0] misc/argcheck.cc:39 NCCL WARN Error: corrupted comm object detected'
      - 'node1:41:52 [0] init.cc:280 NCCL WARN Attempt to use communicator before the previous operation returned ncclSuccess'
      - 'node1:41:52 [0] init.cc:1900 NCCL WARN comm 0x5a10 has already been destroyed'
      - 'node1:41:52 [0] group.cc:400 NCCL WARN ncclGroupEnd: not in a group call.'
      - 'node1:41:52 [0] transport/net_ib.cc:900 NCCL WARN NET/IB : unable to allocate requests'
      - 'node1:41:52 [0] include/ibvwrap.h:80 NCCL WARN ibv_post_send() failed with error Invalid argument'
    expect: symptom
  - log: 'node1:41:52 [0] misc/socket.cc:440 NCCL WARN socketFinalizeAccept: wrong type 3 != 4'
    expect: fallout
  - log:
      - "RuntimeError: NCCL error in: ProcessGroupNCCL.cpp:825, unhandled system error, NCCL version 2.7.8"
      - "Failed, NCCL error /src/allreducePlugin.cpp:183 'unknown result code'"
      - "ncclUnhandledCudaError: Call to CUDA function failed."
      - "OSError: (External)  Nccl error, unhandled cuda error"
      - "cupy_backends.cuda.libs.nccl.NcclError: NCCL_ERROR_INVALID_USAGE"
      - "RuntimeError: NCCL error in: /pytorch/torch/csrc/distri"
      - "gpu1:7:9 [0] enqueue.cc:100 NCCL WARN Cuda failure 'invalid resource handle'"
      - "RuntimeError: NCCL communicator was aborted on rank 1."
      - "RuntimeError: NCCL operation failed"
      - "RuntimeError: Failed to get NCCL unique ID: invalid usage (run with NCCL_DEBUG=WARN for details)"
      - "RuntimeError: NCCL Send failed in all_to_all: unhandled system error (run with NCCL_DEBUG=INFO for details)"
      - "gpu1:7:9 [0] proxy.cc:1119 NCCL WARN [Proxy Service 1] Failed to execute operation Setup from rank 1, retcode 2"
      - "gpu1:7:9 [0] init.cc:1900 NCCL WARN commReclaim: cleanup comm 0x55aa00 rank 0 failed in destroy/abort, error 3"
      - "gpu1:7:9 [0] NCCL INFO group.cc:64 -> 2 [Async thread]"
    expect: symptom
  - log: |
      gpu1:7:9 [0] NCCL INFO group.cc:64 -> 2 [Async thread]
      gpu1:7:9 [0] NCCL INFO comm 0x55aa00 rank 0 nranks 2 cudaDev 0 busId 1000 - Init COMPLETE
    expect: silent
  - log: 'node1:41:52 [0] proxy.cc:1521 NCCL WARN [Proxy Service 0] Failed to execute operation Close from rank 0, retcode 3'
    expect: silent
  - log: 'XlaRuntimeError: INTERNAL: NCCL operation ncclGroupEnd() failed: unhandled system error'
    expect: symptom
  - log: 'node1:41:52 [0] misc/argcheck.cc:30 NCCL WARN Error: corrupted comm object detected'
    expect: symptom
  - log: 'node1:41:52 [0] transport/net_ib.cc:30 NCCL WARN NET/IB : unable to allocate requests'
    expect: symptom
  - log: 'RuntimeError: NCCL error in: ProcessGroupNCCL.cpp:784, invalid usage, NCCL version 2.7.8'
    expect: symptom
    says: two ranks on one GPU
  - log: "gpu1:10:10 [0] enqueue.cc:9 NCCL WARN Cuda failure 'invalid resource handle'"
    expect: symptom
    advises: set_device
  - log: "gpu1:10:10 [0] enqueue.cc:9 NCCL WARN Cuda failure 1 'invalid argument'"
    expect: symptom
