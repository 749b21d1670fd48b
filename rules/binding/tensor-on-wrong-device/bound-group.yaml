format: 2
id: tensor-on-wrong-device/bound-group
title: The process group is bound to another GPU than the tensor
log:
  - 'Expected tensor on (?P<wanted>cuda:\d+) but found tensor on (?P<found>cuda:\d+)'
  - 'ProcessGroupNCCL is bound to device (?P<wanted>cuda:\d+) but an operation was issued on (?P<found>cuda:\d+)'
  - 'Attempt to perform collective on tensor not on device passed to init_process_group'
role: cause
confidence: certain
message:
  - when: log.found
    text: "{{ ranks(log.rank) or 'A rank' }} gave a collective a tensor on {{ log.found }}, but its process group is bound to {{ log.wanted }}."
    else: "{{ ranks(log.rank) or 'A rank' }} gave a collective a tensor on another GPU than the `device_id` of its process group."
  - {when: log.user_frame, text: "The call is at {{ log.user_frame.place }}."}
  - when: log.found == 'cuda:0'
    text: A bare "cuda" means GPU 0 until set_device is called.
blame: log.rank
why: >-
  init_process_group binds the group to the GPU in `device_id`. From torch 2.15 it does so without that argument too, taking
  GPU number LOCAL_RANK, and it does not look at torch.cuda.set_device.
fix:
  - text: Choose the rank's GPU once, and give it to both calls. Either alone is not enough.
    code: |
      device = torch.device("cuda", int(os.environ["LOCAL_RANK"]))
      torch.cuda.set_device(device)
      dist.init_process_group("nccl", device_id=device)
  - text: Put the model and every tensor on that device. Load checkpoints with map_location="cpu", and remove any fixed "cuda:0".
examples:
  - log:
      - '[rank1]: RuntimeError: Expected tensor on cuda:1 but found tensor on cuda:0'
      - '[rank1]: RuntimeError: ProcessGroupNCCL is bound to device cuda:1 but an operation was issued on cuda:0'
      - '[rank1]: torch.distributed.DistBackendError: Attempt to perform collective on tensor not on device passed to init_process_group'
    expect: cause
    ranks: [1]
    advises: device_id=device
