format: 2
id: no-gpu-visible/on-machine
title: The job would see no GPU
for_each: machine in machines
let:
  driver: machine.driver
  # Other rules report these three.
  known_driver_fault: >-
    driver.nvml in ['mismatch', 'hung'] or driver.cuda == 'hung' or driver.cuda_error in [802, 803, 804] or
    (driver.cuda_error == 34 and (machine.gpus or driver.version))
  invalid_mask: machine.mask.problem and not machine.mask.entries
  invalid_order: machine.env['CUDA_DEVICE_ORDER'] and machine.setting['CUDA_DEVICE_ORDER'].rejected
role: cause
confidence: certain
cases:
  - when: machine.os in ['macOS', 'Windows']
    role: risk
    title: NCCL does not run on this system
    message: NCCL needs Linux and NVIDIA GPUs, and this is {{ machine.os }}. Only the settings and torch were checked.
    why: torch has only the gloo backend here. Logs and saved scans from other machines can still be read.
    fix:
      - text:
          when: machine.os == 'Windows'
          text: Scan the machine where the job runs, or work inside WSL 2.
          else: Scan the machine where the job runs.
  - when: known_driver_fault
    role: silent
  - when: machine.gpus and machine.visible_gpus == 0 and machine.mask.problem in ['empty', 'disabled']
    let:
      value: "'empty' if machine.mask.problem == 'empty' else machine.mask.value"
      all_gpus: pick(machine.gpus, 'the GPU', 'all the GPUs')
    message: CUDA_VISIBLE_DEVICES is {{ value }}, which hides {{ all_gpus }} of this machine.
    evidence: machine.setting['CUDA_VISIBLE_DEVICES']
    why: >-
      An empty list means no GPU, while no variable at all means every GPU. It often comes from a shell variable that
      was never set.
    fix:
      - text: Remove it.
        command: unset CUDA_VISIBLE_DEVICES
  - when: machine.gpus and (invalid_mask or invalid_order)
    role: silent
  - when: machine.gpus and driver.cuda == 'no-library'
    message: This machine has {{ plural(machine.gpus, 'GPU') }}, but the driver's library libcuda.so.1 cannot be loaded.
    why: nvidia-smi needs only the management library. CUDA programs also need libcuda, which comes with the driver.
    fix:
      - when: machine.container
        text: Start the container with NVIDIA_DRIVER_CAPABILITIES=compute,utility.
      - text: >-
          Find the library, and add its folder to LD_LIBRARY_PATH. If there is none, install the driver's compute
          package.
        command: find /usr -name 'libcuda.so.1'
  - when: machine.gpus and driver.cuda in ['error', 'crashed']
    let:
      reason: driver.cuda_error_text or 'no text'
      fails: {when: driver.cuda_error, text: "fails with error {{ driver.cuda_error }} ({{ reason }})", else: crashes}
    title: CUDA cannot start on this machine
    message: This machine has {{ plural(machine.gpus, 'GPU') }}, but starting CUDA {{ fails }}.
    why: >-
      Besides the GPU itself, CUDA needs the nvidia_uvm kernel module and its device file. The module can be missing in
      a container, or stuck after a suspend or a GPU fault.
    fix:
      - text: Check that the device files exist and that you may open them.
        command: ls -l /dev/nvidia*
      - text: Have the module reloaded while nothing uses the GPUs, or reboot.
        command: sudo rmmod nvidia_uvm && sudo modprobe nvidia_uvm
  - when: not machine.gpus and (machine.visible_gpus == 0 or driver.cuda in ['error', 'crashed'])
    let:
      no_gpu:
        when: driver.pci_gpus
        text: >-
          The machine has {{ plural(driver.pci_gpus, 'NVIDIA GPU') }}, but this shell cannot reach
          {{ pick(driver.pci_gpus, 'it', 'them') }}
        else: This machine shows no NVIDIA GPU
      and_no_driver: {when: driver.version, text: "", else: " and no driver is loaded"}
    role: risk
    title: No NVIDIA GPU can be used here
    message: "{{ no_gpu }}{{ and_no_driver }}, so NCCL cannot run. Everything else was checked."
    why: >-
      NCCL works only on NVIDIA GPUs. A login node has none, and a container or a scheduler's job has only those that it
      asked for.
    fix:
      - when: machine.stack.torch_build == 'rocm'
        text: This torch is built for AMD GPUs, which scan does not check. Look at them with rocm-smi.
      - when: machine.launch.launcher in ['sbatch', 'srun']
        text: Ask Slurm for GPUs.
        command: srun --gpus-per-node 2 nccl-doctor scan
      - when: machine.container and (machine.driver.pci_gpus or machine.driver.version)
        text: >-
          Start the container with GPUs (docker run --gpus all, apptainer --nv, or an nvidia.com/gpu limit in
          Kubernetes).
      - when: machine.driver.pci_gpus and not known(machine.driver.version)
        text: >-
          Install the NVIDIA driver on the host. If it is installed, see why it did not load (Secure Boot and kernel
          upgrades are the usual reasons).
        command: sudo modprobe nvidia
      - text: >-
          Scan where the job runs, in the same container and allocation. To try a job without GPUs, use the gloo
          backend.
examples:
  - facts: {machines: [{os: macOS}]}
    expect: risk
  - facts: {machines: [{driver: {nvml: mismatch}, visible_gpus: 0}]}
    expect: silent
  - facts: {machines: [{gpus: [{}], visible_gpus: 0, mask: {problem: empty}}]}
    expect: cause
    says: is empty
  - facts: {machines: [{gpus: [{}], visible_gpus: 0, mask: {value: '0,0', problem: repeated, bad_entry: '0'}}]}
    expect: silent
  - facts: {machines: [{gpus: [{}], visible_gpus: 0, driver: {cuda: no-library}}]}
    expect: cause
  - facts: {machines: [{gpus: [{}], driver: {cuda: error, cuda_error: 999, cuda_error_text: unknown error}}]}
    expect: cause
    says: error 999
  - facts: {machines: [{visible_gpus: 0, driver: {pci_gpus: 8}, container: docker}]}
    expect: risk
    says: has 8 NVIDIA GPUs
