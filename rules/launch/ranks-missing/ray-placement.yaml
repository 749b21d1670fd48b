format: 2
id: ranks-missing/ray-placement
title: Ray cannot find the GPUs that the job asks for
effect: [blocks-rendezvous, hangs-until-killed, fails-job]
log:
  waits:
    - 'Waiting for creating a placement group of specs for (?P<seconds>\d+) seconds'
    - 'No available node types can fulfill resource request'
  refused:
    - 'Total available GPUs [\d.]+ is less than total desired GPUs'
clues:
  placed:
    - 'is using nccl==|Loading (?:model )?weights took|Model loading took'
role: cause
cases:
  - when: log.kind == 'waits' and (clue.placed or job.connected or job.finished)
    role: silent
  - when: log.kind == 'waits'
    confidence: possible
    message: The job waits for Ray to place its workers, and the cluster has no free GPUs at the addresses that it asks for.
  - when: log
    message: "Ray's cluster is not what the job needs: {{ log.summary }}"
why: >-
  Ray starts the workers only when it can reserve a GPU for each. vLLM also asks for a node by its IP address, so on a host
  with several addresses Ray and vLLM must name the same one.
fix:
  - text: Check that every node has joined Ray with its GPUs, and that no other job holds them.
    command: ray status
  - text: With vLLM, set VLLM_HOST_IP on each node to the address that Ray lists for it, before `ray start`.
    command: ray list nodes
examples:
  - log:
      - "INFO 01-01 10:00:00 ray_utils.py:174] Waiting for creating a placement group of specs for 30 seconds."
      - "(autoscaler +7s) Error: No available node types can fulfill resource request {'GPU': 1.0}."
      - "ValueError: Total available GPUs 4.0 is less than total desired GPUs 8"
    expect: cause
  - log: "Waiting for creating a placement group of specs for 10 seconds.\nvLLM is using nccl==2.21.5"
    expect: silent
