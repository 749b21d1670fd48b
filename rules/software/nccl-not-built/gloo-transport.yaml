format: 2
id: nccl-not-built/gloo-transport
title: This build of torch cannot connect gloo
log:
  - 'unsupported gloo device'
role: cause
message: torch has no transport for the gloo backend here. Some of its builds for Windows lack one.
fix:
  - text: On Windows, install another release of torch, or run under WSL 2, where NCCL works too.
  - text: On Linux, unset GLOO_DEVICE_TRANSPORT.
examples:
  - log: "RuntimeError: makeDeviceForHostname(): unsupported gloo device"
    expect: cause
