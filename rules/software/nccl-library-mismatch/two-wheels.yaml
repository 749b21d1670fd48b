format: 2
id: nccl-library-mismatch/two-wheels
title: Two NCCL packages overwrite each other
for_each: machine in machines
let:
  names: "[first(split(wheel, '==')) for wheel in machine.stack.nccl_wheels]"
when: len(machine.stack.nccl_wheels) > 1
role: risk
message: >-
  {{ machine.stack.nccl_wheels }} are installed together. They write the same libnccl.so.2, so torch loads whichever
  came last, which need not be the one that it was built with.
fix:
  - text: Uninstall them all. Removing only one deletes the other's library too.
    command: pip uninstall -y {{ first(names) }} {{ last(names) }}
  - text: Install your release of torch again, which brings the right one.
examples:
  - log: |
      [pip3] nvidia-nccl-cu11==2.21.5
      [pip3] nvidia-nccl-cu12==2.26.2
    expect: risk
    advises: uninstall -y nvidia-nccl-cu11 nvidia-nccl-cu12
  - log: |
      [pip3] nvidia-nccl-cu12==2.26.2
      [conda] nvidia-nccl-cu12          2.26.2                   pypi_0    pypi
    expect: silent
