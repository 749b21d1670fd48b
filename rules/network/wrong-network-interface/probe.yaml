format: 2
id: wrong-network-interface/probe
title: The ranks cannot connect on the chosen interface
role: cause
cases:
  - for_each: host in probe.hosts
    when: not probe.ok and known(host.broken) and known(host.working)
    confidence: certain
    title: A host offers an interface that the others cannot reach
    explains: [bad-host, bad-gpu-or-link]
    hosts: host.host
    message:
      - >-
        {{ host.host }} uses {{ host.broken.interface }} ({{ host.broken.address }}), which {{ host.broken.hosts }}
        cannot reach; its {{ host.working.interface }} ({{ host.working.address }}) answers.
      - {when: probe.baseline.ok, text: gloo passed only because it connects in one direction.}
    evidence: [host.broken, host.working, probe.proof]
    fix:
      - text: Name the interface that works, on {{ host.host }}.
        command: export {{ upper(probe.backend) }}_SOCKET_IFNAME={{ host.working.interface }}
  - for_each: change in probe.remedy
    let:
      host_is_known: any([known(host.broken) and known(host.working) for host in probe.hosts])
      name_is_wrong: >-
        any([matches(rank.error or '', 'no socket interface found|Unable to find address for')
        for rank in probe.baseline.failures])
    when: endswith(change.name, '_SOCKET_IFNAME') and not host_is_known and not name_is_wrong
    message: "{{ probe.story }}."
    evidence: [probe.proof, probe.baseline.failures]
    fix:
      - when: not known(change.value)
        text: Remove the variable, and the interface is chosen for you.
        command: unset {{ change.name }}
      - when: known(change.value) and change.value != 'lo'
        text: Name the interface that passed.
        command: export {{ change.name }}={{ change.value }}
      - when: change.value == 'lo'
        text: Keep the traffic of a one-machine job on the loopback, where no firewall or VPN is in the way.
        command: export {{ change.name }}=lo
        cost: A job on several machines cannot work with this.
examples:
  - facts:
      probe:
        backend: nccl
        experiments: [{outcome: hung}]
        hosts:
          - host: node1
            routes:
              - {interface: br-1f, address: 172.18.0.1, chosen: true, hosts: [node0], error: Connection refused}
              - {interface: eth0, address: 10.0.0.2, reached: 1}
    expect: cause
    says: node1 uses br-1f (172.18.0.1), which node0 cannot reach
  - facts: {probe: {experiments: [{outcome: hung}], remedy: [{name: NCCL_SOCKET_IFNAME, value: lo}]}}
    expect: cause
  - facts: {probe: {ok: true, experiments: [{outcome: ok}], hosts: [{host: node1, routes: [{interface: eth0, chosen: true, reached: 1}]}]}}
    expect: silent
