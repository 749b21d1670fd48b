format: 2
id: rank-config-mismatch/variables
title: The rank variables describe an impossible job
stage: launch
role: cause
confidence: certain
cases:
  - for_each: machine in machines, setting in machine.settings if setting.owner == 'launcher'
    let:
      is_port: setting.name == 'MASTER_PORT'
      wanted: {when: is_port, text: "port number, which goes up to 65535", else: whole number}
    when: setting.problem or (is_port and not 0 <= setting.number < 65536)
    title: A launcher variable has an impossible value
    message: "{{ setting.text }} is not a {{ wanted }}."
    evidence: setting
    why: torch reads this variable as a number when the job starts, and stops if it cannot.
    fix:
      - text: Correct {{ setting.name }} where it is set. Look for a shell variable that was not expanded, or was added to as text.
  - for_each: machine in machines
    let:
      launch: machine.launch
      given: launch.sources  # Each number as the user wrote it, such as WORLD_SIZE=8.
      local_size: machine.setting['LOCAL_WORLD_SIZE']
      nodes: plural(launch.nnodes, 'machine')
      total: launch.nproc * launch.nnodes
      sized_by_options: launch.launcher == 'manual' and startswith(given['nproc'], '--') and known(launch.nnodes)
    cases:
      - when: launch.world_size < 1 and launch.world_size != -1
        message: "{{ given['world_size'] }}, but a job has at least one rank."
      - when: launch.world_size > 0 and not 0 <= launch.rank < launch.world_size
        message: "{{ given['rank'] }} does not exist in a job with {{ given['world_size'] }}, whose last rank is {{ launch.world_size - 1 }}."
        evidence: ["machine.setting['RANK']", "machine.setting['WORLD_SIZE']"]
      - when: launch.local_rank >= (local_size.number or launch.world_size) > 0
        message: "{{ given['local_rank'] }} is too high for {{ local_size.text or given['world_size'] }}."
      - when: local_size.number > launch.world_size > 0
        message: "{{ local_size.text }} puts more ranks on this machine than the whole job has ({{ given['world_size'] }})."
      - when: launch.node_rank >= launch.nnodes and launch.launcher != 'srun'
        message: "{{ given['node_rank'] }} is too high for {{ nodes }} ({{ given['nnodes'] }})."
        fix:
          - text: Number the machines from 0 to {{ launch.nnodes - 1 }}.
      - when: sized_by_options and launch.world_size > 0 and launch.world_size not in [launch.nnodes, total]
        role: risk
        title: WORLD_SIZE does not fit the job
        message: "{{ given['world_size'] }}, but {{ nodes }} with {{ launch.nproc }} each make {{ plural(total, 'rank') }}."
why: >-
  Ranks are numbered from 0 to WORLD_SIZE - 1 across the job, and local ranks from 0 on each machine. The job
  starts only when every number has been claimed exactly once.
fix:
  - text: Let torchrun set these variables, and remove your own.
    command: unset RANK WORLD_SIZE LOCAL_RANK LOCAL_WORLD_SIZE
  - text: If you start the processes yourself, number them from 0, and make WORLD_SIZE their total on all machines.
examples:
  - facts: {machines: [{settings: [{name: MASTER_PORT, value: '129500', number: 129500, owner: launcher}]}]}
    expect: cause
    says: not a port number
  - facts: {machines: [{launch: {world_size: 0, sources: {world_size: WORLD_SIZE=0}}}]}
    expect: cause
  - facts: {machines: [{launch: {rank: 2, world_size: 2, sources: {rank: RANK=2, world_size: WORLD_SIZE=2}}}]}
    expect: cause
    says: RANK=2 does not exist in a job with WORLD_SIZE=2
  - facts:
      machines:
        - {launch: {local_rank: 4, world_size: 4, sources: {local_rank: LOCAL_RANK=4, world_size: WORLD_SIZE=4}}}
    expect: cause
  - facts:
      machines:
        - launch: {world_size: 2, sources: {world_size: WORLD_SIZE=2}}
          settings: [{name: LOCAL_WORLD_SIZE, value: '8', number: 8}]
    expect: cause
  - facts:
      machines:
        - {launch: {launcher: manual, node_rank: 2, nnodes: 2, sources: {node_rank: NODE_RANK=2, nnodes: --nnodes 2}}}
    expect: cause
  - facts:
      machines:
        - launch:
            launcher: manual
            world_size: 8
            nproc: 8
            nnodes: 2
            sources: {nproc: --nproc 8, world_size: WORLD_SIZE=8}
    expect: risk
    says: make 16 ranks
  - facts: {machines: [{launch: {launcher: manual, rank: 1, world_size: 2, local_rank: 1}}]}
    expect: silent
  - facts: {machines: [{launch: {launcher: manual, rank: -1, world_size: -1, local_rank: -1}}]}
    expect: silent
