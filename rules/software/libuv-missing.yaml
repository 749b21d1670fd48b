format: 2
id: libuv-missing
title: This build of torch has no libuv
stage: rendezvous
effect: ends-process
log:
  - 'use_libuv was requested but|buil[dt] without libuv'
role: cause
cases:
  - when: log
    confidence: certain
    message: torch tried to start its rendezvous store on libuv, which this build lacks.
  - for_each: machine in machines
    let:
      torch: machine.stack.torch_version
      wants_libuv: version(torch) >= version('2.4') and (machine.env['USE_LIBUV'] or '1') != '0'
    when: wants_libuv and machine.stack.has_libuv is False
    title: This torch was built without libuv
    message: torch {{ torch }} asks for libuv when it starts the store where ranks meet, but was built without it.
    why: From 2.4 on, torch's store uses libuv by default. Some builds, above all those for Windows, do not contain it.
    fix:
      - text: Set USE_LIBUV=0 in the job's environment to use the older store.
        cost: Start-up is slower with thousands of ranks.
why: >-
  From torch 2.4 the store that ranks meet at uses libuv by default, but several Windows builds were made without it.
  The older store works as well for small jobs.
fix:
  - text: 'Select the older store. In PowerShell: $env:USE_LIBUV=0'
    command: set USE_LIBUV=0
  - text: Or do so in the code.
    code: dist.init_process_group("gloo", init_method="env://?use_libuv=False")
  - text: >-
      Some releases of torchrun ignore the variable. Then start the script with python or mp.spawn, or change the
      torch release.
examples:
  - log: 'RuntimeError: use_libuv was requested but PyTorch was build without libuv support'
    expect: cause
  - log: '[I TCPStore.cpp:274] [c10d - debug] The server has started on port = 29500 with libuv.'
    expect: silent
  # `scan`
  - facts: {machines: [{stack: {has_libuv: false, torch_version: 2.4.0}}]}
    expect: cause
  - facts: {machines: [{stack: {has_libuv: false, torch_version: 2.4.0}, settings: [{name: USE_LIBUV, value: '0'}]}]}
    expect: silent
