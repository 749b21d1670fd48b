format: 2
id: invalid-collective
title: A collective was given arguments that it cannot take
action: fix-code
log:
  splits:
    - '(?:Split sizes doesn.t match total dim 0 size|Number of tensor splits not equal to group size|Tensor.s dim 0 does not divide equally across group size)'
    - '(?:put_split_sizes length must equal comm_size|put_split_sizes exceeds \w+ tensor size|Tensor size must be divisible by comm_size)'
  type:
    - 'Unsupported (?P<type>Float[48]) type for NCCL reduction'
  member:
    - '(?P<scope>Global|Group) rank (?P<member>\d+) is not part of group'
  layout:
    - 'Error: Tensors must be contiguous'
let:
  who: ranks(logs.rank) or 'A rank'
  at_line: {when: log.user_frame, text: " at {{ log.user_frame.place }}"}
role: cause
confidence: certain
blame: log.rank
cases:
  - when: log.kind == 'splits'
    message: "{{ who }} called all_to_all{{ at_line }} with split sizes that do not fit the tensor or the group."
    fix:
      - text: >-
          Give one split size for each rank of the group, adding up to the tensor's first dimension. Without split sizes,
          that dimension must be a multiple of the group's size.
      - text: If the sizes depend on the data, exchange them first, and allocate the output from what arrives.
        code: dist.all_to_all_single(output_counts, input_counts)
  - when: log.kind == 'member'
    message: "{{ who }} named {{ lower(log.scope) }} rank {{ log.member }}{{ at_line }}, which is not part of the group that the call uses."
    fix:
      - text: In a subgroup, `src` and `dst` are still global ranks, and must be members. Translate the group's own number.
        code: src = dist.get_global_rank(group, 0)
  - when: log.kind == 'layout'
    message: "{{ who }} gave a collective{{ at_line }} a tensor that is not contiguous, such as a slice or a transpose."
    fix:
      - text: Pass `tensor.contiguous()`. For DDP, make the model's parameters and buffers contiguous.
  - when: log
    message: "{{ who }} asked NCCL to reduce a {{ log.type }} tensor{{ at_line }}, which it cannot do for this type or on this build."
    fix:
      - text: Convert the tensor before the collective, and back afterwards.
        code: tensor = tensor.to(torch.bfloat16)
why: torch checks a collective's arguments on each rank before it calls NCCL. The other ranks then wait in vain, or lose their peer.
examples:
  - log:
      - "[rank1]: RuntimeError: Split sizes doesn't match total dim 0 size"
      - "[rank1]: RuntimeError: Sum of input_split_sizes exceeds input tensor size for all_to_all_v_single"
    expect: cause
    says: split sizes
  - log: "RuntimeError: Unsupported Float8 type for NCCL reduction"
    expect: cause
    advises: bfloat16
  - log: "INFO split sizes: [4, 4]"
    expect: silent
  - log:
      - "[rank3]: ValueError: Global rank 0 is not part of group <ProcessGroup>"
      - "[rank3]: ValueError: Tensors must be contiguous"
    expect: cause
    ranks: [3]
