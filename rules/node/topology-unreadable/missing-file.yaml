format: 2
id: topology-unreadable/missing-file
title: NCCL's topology file does not exist
for_each: machine in machines, name in machine.missing_files
let:
  setting: machine.setting[name]
role: risk
confidence: certain
message: "{{ setting.text }} names a file that does not exist here. NCCL goes on without it, and without a warning."
evidence: setting
why: >-
  Virtual machines hide which adapter is near which GPU, so their providers supply the layout as a file. Without it NCCL
  can choose slow routes. A container often gets the host's /etc/nccl.conf, but not the file.
fix:
  - text: Mount or copy the provider's file to that path. If this kind of machine needs none, remove {{ name }}.
examples:
  - facts: {machines: [{settings: [{name: NCCL_TOPO_FILE, value: /opt/topo.xml}], missing_files: [NCCL_TOPO_FILE]}]}
    expect: risk
    says: /opt/topo.xml
  - facts: {machines: [{settings: [{name: NCCL_TOPO_FILE, value: /opt/topo.xml}]}]}
    expect: silent
