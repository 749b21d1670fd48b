format: 2
id: nccl-not-built/tensorflow
title: This build of TensorFlow has no NCCL
log:
  - '(?:No OpKernel was registered to support Op|Op type not registered) .Nccl'
role: cause
effect: ends-process
message: MirroredStrategy uses NCCL by default, and this TensorFlow has none for its devices, as on Windows or without a GPU.
why: NCCL exists only for Linux, and only TensorFlow's GPU builds hold the operations that call it.
fix:
  - text: Choose a reduction that does not need NCCL.
    code: tf.distribute.MirroredStrategy(cross_device_ops=tf.distribute.HierarchicalCopyAllReduce())
    cost: It is slower than NCCL.
  - text: If "Registered devices" lists no GPU, install TensorFlow's GPU build. Otherwise use HierarchicalCopyAllReduce, or Linux.
examples:
  - log: "InvalidArgumentError: No OpKernel was registered to support Op 'NcclAllReduce' used by node"
    expect: cause
