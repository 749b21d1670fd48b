format: 2
id: wrong-network-interface/engine-address
title: The engine uses the wrong address for this host
log:
  bind:
    - 'ZMQError: Cannot assign requested address(?: \(addr=.tcp://(?P<address>[\w.:\[\]-]{1,100}):\d)?'
  unique:
    - 'Every node should have a unique IP address'
role: cause
effect: ends-process
message:
  when: log.kind == 'bind'
  text: A process tried to listen on {{ log.address or 'an address' }}, which does not belong to its own host or container.
  else: vLLM and Ray know a node by different IP addresses, or two nodes have the same one.
why: An inference engine's processes also talk outside NCCL. Each takes its host's address from a variable, or from the default route.
fix:
  - text: >-
      Give each node its own address on the cluster's network, not the head's: VLLM_HOST_IP for vLLM (before `ray start`), or
      SGLANG_HOST_IP. Run containers with --network=host.
    command: ip -brief address
  - text: With Ray, use the address that it lists for that node.
    command: ray list nodes
examples:
  - log: "zmq.error.ZMQError: Cannot assign requested address (addr='tcp://10.0.0.1:5555')"
    expect: cause
    says: listen on 10.0.0.1,
  - log: "RuntimeError: Every node should have a unique IP address. Got 2 nodes and 3 unique IP addresses"
    expect: cause
