format: 2
id: launch-env-missing
title: The script was started without a launcher
stage: launch
effect: ends-process
log:
  torch:
    - 'environment variable (?P<name>[A-Z_]+) expected, but not set'
    - 'using env:// rendezvous: environment variable|rendezvous: (?:rank|world size|world_size) parameter missing'
  empty:
    - 'of the rendezvous endpoint ''.{0,100}'' must be'
    - 'rendezvous: port number missing'
    - 'argument --(?:node.rank|master.port)[\w/-]{0,20}: (?:invalid int value: ''''|expected one argument)'
  key:
    - 'KeyError: .(?P<name>LOCAL_RANK|RANK|WORLD_SIZE|LOCAL_WORLD_SIZE|MASTER_ADDR|MASTER_PORT|NODE_RANK|GROUP_RANK)\b'
    - 'KeyError: .(?P<name>SLURM_(?:PROCID|LOCALID|NTASKS|NODELIST|JOB_NODELIST|NODEID)|OMPI_COMM_WORLD_\w+)'
    - 'DeepSpeed requires the LOCAL_RANK environment variable'
    - 'Please launch distributed training with .?(?:llamafactory-cli|torchrun)'
role: cause
explains: [process-group-not-initialized]
cases:
  - when: log.kind == 'empty'
    title: A value for the launcher is missing
    message: >-
      The master's address, its port or the node rank is empty or malformed. Usually the job script uses a variable
      that is not set there.
    fix:
      - text: Print the values just before the launcher's line, and make the script stop at an unset variable.
        command: set -u
  - when: startswith(log.name, 'SLURM', 'OMPI')
    let:
      launcher: {when: "startswith(log.name, 'SLURM')", text: srun, else: mpirun}
    message: The script reads {{ log.name }}, which only {{ launcher }} sets, and it was started another way.
    fix:
      - text: Start it with {{ launcher }}, or choose the script's option for torchrun (often --launcher pytorch).
  - when: not known(log.exception) and matches(log.text, '[Ff]all(ing|s)? ?back|single.GPU|[Ss]kipping')
    role: risk
    explains: []
    message: "{{ log.name or 'The rank' }} is not set, so the script went on as a single process. To use several GPUs it needs a launcher."
  - when: log.kind == 'torch'
    confidence: certain
    message: "{{ log.name or 'The rank or the world size' }} is not set. A launcher sets it for each process, and this one was started without."
  - message: The script needs {{ log.name or 'LOCAL_RANK' }}, which a launcher sets for each process. It was started without one.
why: >-
  A distributed script learns who it is from RANK, LOCAL_RANK, WORLD_SIZE, MASTER_ADDR and MASTER_PORT. torchrun sets
  them; plain python, a debugger, a notebook and mp.spawn do not.
fix:
  - text: Start the script with torchrun.
    command: torchrun --standalone --nproc-per-node=gpu train.py
  - text: To debug a single process, set them yourself.
    command: RANK=0 LOCAL_RANK=0 WORLD_SIZE=1 MASTER_ADDR=127.0.0.1 MASTER_PORT=29500 python train.py
  - text: With mp.spawn, set MASTER_ADDR and MASTER_PORT, and pass rank and world_size to init_process_group.
examples:
  - log: 'ValueError: Error initializing torch.distributed using env:// rendezvous: environment variable RANK expected, but not set'
    expect: cause
    says: RANK is not set
  - log: "ValueError: The port number of the rendezvous endpoint 'node0:' must be an integer between 0 and 65536."
    expect: cause
    says: is empty
  - log:
      - 'ValueError: Error initializing torch.distributed using tcp:// rendezvous: rank parameter missing'
      - "KeyError: 'LOCAL_RANK'"
      - "KeyError: 'SLURM_PROCID'"
      - 'ValueError: Error initializing torch.distributed using tcp:// rendezvous: port number missing'
      - "torchrun: error: argument --node-rank/--node_rank: invalid int value: ''"
      - 'ValueError: Please launch distributed training with `llamafactory-cli` or `torchrun`.'
      - 'AssertionError: DeepSpeed requires the LOCAL_RANK environment variable, it is set by the deepspeed launcher'
    expect: cause
  - log: 'Could not start: environment variable RANK expected, but not set, falling back to single GPU'
    expect: risk
  - log: "KeyError: 'RANKING'"
    expect: silent
