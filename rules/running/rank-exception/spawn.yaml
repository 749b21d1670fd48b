format: 2
id: rank-exception/spawn
title: The script cannot start its worker processes
fallback: true
log:
  guard:
    - 'An attempt has been made to start a new process before the'
  daemon:
    - 'daemonic processes are not allowed to have children'
  pickle:
    - "Can't (?:pickle|get) local object|cannot pickle '(?:torch\\._C\\._distributed|_thread\\.)"
  notebook:
    - 'is not compatible with an interactive environment'
when: log.is_own_error and log.level != 'warning' and not (log.survived or job.finished)
role: cause
blame: log.rank
effect: ends-process
follows: ends-process
message: "{{ ranks(logs.rank) or 'A process' }} raised {{ raised }}"
why: A spawned worker imports the script anew, and gets its arguments by pickle.
fix:
  - when: log.kind == 'guard'
    text: Each worker runs the script's top level again. Move the code that starts the work under this guard.
    code: 'if __name__ == "__main__":'
  - when: log.kind == 'daemon'
    text: Start the ranks with torchrun or as ordinary processes, not from a Pool. Or give the DataLoader num_workers=0.
  - when: log.kind == 'pickle'
    text: Define that function at the top level of a module, and make locks and process groups inside the worker.
  - when: log.kind == 'notebook'
    text: In a notebook, pass strategy="ddp_notebook". Or run the code as a script.
examples:
  - log: "RuntimeError: \n        An attempt has been made to start a new process before the\n        current process has finished"
    expect: cause
    advises: guard
  - log:
      - "AssertionError: daemonic processes are not allowed to have children"
      - "AttributeError: Can't pickle local object 'main.<locals>.collate'"
      - "MisconfigurationException: `Trainer(strategy='ddp')` is not compatible with an interactive environment."
    expect: cause
