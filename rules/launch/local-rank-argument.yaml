format: 2
id: local-rank-argument
title: The launcher and the script disagree on --local-rank
stage: launch
action: fix-code
effect: ends-process
log:
  extra:
    - 'nrecognized (?:argument|option|flag)s?:?.{0,300}local(?P<joint>[-_])rank'
    - 'not used by the HfArgumentParser: .{0,300}--local(?P<joint>[-_])rank'
    - '(?:[Nn]o such option: --local|Could not consume arg: --local|command line flag .local|nknown argument:? --local|nknown option:? --local)(?P<joint>[-_])rank'
    - "(?:LexerNoViableAltException: --local|Override 'local|Non-existent key: --local|Non-existent config key: --local)(?P<joint>[-_])rank"
    - '(?:ambiguous option: --local|unexpected extra arguments? \(--local)(?P<joint>[-_])rank'
  missing:
    - 'arguments are required:.{0,100}--local[-_]rank'
    - 'Namespace. object has no attribute .local_rank'
role: cause
cases:
  - when: log.kind == 'extra'
    confidence: certain
    message: The launcher passes --local{{ log.joint }}rank to the script, which does not accept it.
  - when: log
    message: The script expects a --local_rank argument, and did not get one. torchrun passes LOCAL_RANK in the environment instead.
  - for_each: checked in scripts, argument in checked.rank_arguments
    let:
      launcher: argument.launcher
      knows_underscore: has(argument.accepted, '--local_rank')
      is_accepted: has(argument.accepted, argument.passed) or (argument.torch_major == 1 and knows_underscore)
      its_default: {when: known(argument.default), text: "its default, {{ argument.default }},", else: its default}
      lacks_it: {when: argument.accepted, text: "knows only {{ argument.accepted }}", else: has no such option}
      reacts: {when: argument.strict, text: 'stops with "unrecognized arguments"', else: drops it}
    effect: fails-job
    evidence: [argument.at, argument.launch_at]
    fix:
      - text: Accept both spellings, and fall back on the variable that every launcher sets.
        code: parser.add_argument("--local-rank", "--local_rank", type=int, default=os.environ.get("LOCAL_RANK", 0))
    cases:
      - when: argument.given_by_shell
        role: risk
        effect: [shares-gpu, fails-job]
        message: >-
          The shell fills in this value before {{ launcher }} starts, so every process gets the same one. The
          launcher gives each its own in LOCAL_RANK.
        evidence: argument.at
        fix:
          - text: Remove the option, and read the variable in the program.
            code: local_rank = int(os.environ["LOCAL_RANK"])
      - fix:
          - text: Read it from the environment.
            code: parser.add_argument("--local-rank", "--local_rank", type=int, default=os.environ.get("LOCAL_RANK", 0))
        cases:
          - when: argument.required and argument.passed is None
            message: "{{ launcher }} passes the local rank in LOCAL_RANK, but this parser demands it as an option."
          - when: known(argument.used_at)
            effect: [picks-missing-gpu, shares-gpu, fails-job]
            message: >-
              {{ launcher }} passes the local rank in LOCAL_RANK, not as an option. So {{ first(argument.accepted) }}
              keeps {{ its_default }} in every process.
            evidence: [argument.at, argument.used_at, argument.launch_at]
      - when: argument.passed is None or is_accepted or not (argument.strict or argument.is_used)
        role: silent
      - when: argument.passed == '--local-rank' and knows_underscore and argument.torch_major is None
        role: risk
        message: From PyTorch 2.0, torch.distributed.launch passes --local-rank, with a hyphen. This parser knows only --local_rank.
      - message: "{{ launcher }} passes {{ argument.passed }} to every process, but this parser {{ lacks_it }}, and {{ reacts }}."
why: >-
  torch.distributed.launch adds an argument to the script's command line: --local_rank up to torch 1.13, and
  --local-rank from 2.0. DeepSpeed adds --local_rank. torchrun adds none. All of them set the variable LOCAL_RANK.
fix:
  - text: Start with torchrun, and read the variable.
    code: local_rank = int(os.environ["LOCAL_RANK"])
  - text: Or accept both spellings, which works with every launcher.
    code: parser.add_argument("--local-rank", "--local_rank", type=int, default=int(os.environ.get("LOCAL_RANK", 0)))
examples:
  - log: 'train.py: error: unrecognized arguments: --local-rank=1'
    expect: cause
    says: passes --local-rank
  - log:
      - "ValueError: Some specified arguments are not used by the HfArgumentParser: ['--local-rank=0']"
      - 'Error: No such option: --local_rank'
      - 'KeyError: "Override ''local-rank'' not found"'
      - 'train.py: error: the following arguments are required: --local_rank'
      - "AttributeError: 'Namespace' object has no attribute 'local_rank'"
    expect: cause
  - log: "process 7 spawned with command: ['python', '-u', 'train.py', '--local_rank=0']"
    expect: silent
  - log: 'Error: Got unexpected extra argument (--local-rank=0)'
    expect: cause
  # `check`
  - files:
      job.sh: torchrun --nproc-per-node 2 train.py --local_rank $LOCAL_RANK
    expect: risk
  - files:
      train.py: |
        # torchrun --nproc-per-node 2 train.py
        import argparse, torch
        parser = argparse.ArgumentParser()
        parser.add_argument("--local_rank", type=int, required=True)
        torch.cuda.set_device(parser.parse_args().local_rank)
    expect: cause
    says: demands it as an option
  - files:
      job.sh: torchrun --nproc-per-node 2 train.py
      train.py: |
        import argparse, torch
        parser = argparse.ArgumentParser()
        parser.add_argument("--local_rank", type=int, default=0)
        torch.cuda.set_device(parser.parse_args().local_rank)
        torch.distributed.init_process_group("nccl")
    expect: cause
    line: 3
    says: keeps its default, 0,
  - files:
      train.py: |
        # python -m torch.distributed.launch --nproc-per-node 2 train.py
        import argparse
        parser = argparse.ArgumentParser()
        parser.add_argument("--local_rank", type=int)
        parser.parse_args()
    expect: risk
  - files:
      job.sh: deepspeed --num_gpus 2 train.py
      train.py: |
        import argparse
        argparse.ArgumentParser().parse_args()
    expect: cause
    says: has no such option
  - files:
      job.sh: python -m torch.distributed.launch --nproc-per-node 2 train.py
      train.py: |
        import argparse
        parser = argparse.ArgumentParser()
        parser.add_argument("--local-rank", "--local_rank", type=int)
        parser.parse_args()
    expect: silent
