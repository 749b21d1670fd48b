format: 2
id: thread-limit
title: The job may start no more threads or processes
stage: init
effect: ends-process
host_fault: false
log:
  - 'pthread_create failed.{0,40}: Resource temporarily unavailable|Thread creation failed: Resource temporarily'
  - "RuntimeError: can't start new thread(?! at interpreter)"
  - 'fork: (?:retry: )?Resource temporarily unavailable'
cases:
  - when: log.survived or log.aside or job.finished
    role: risk
    message: A thread or a process could not be started, and the job went on.
  - when: log
    role: cause
    explains: [native-crash]
    message: "{{ ranks(logs.rank) or 'A process' }} could not start a thread or a process. The user or the container has reached its limit on them."
why: >-
  Each rank, loader and Ray worker starts a pool of threads as large as the machine has cores. Together they pass the
  limit on a user's processes, which counts threads, or that of the container.
fix:
  - text: Raise the limit where the job starts. For Docker, pass --pids-limit=-1.
    command: ulimit -u "$(ulimit -Hu)"
  - text: Start fewer threads. With Ray, also give `ray.init` the job's own number of cores as `num_cpus`.
    command: export OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 TOKENIZERS_PARALLELISM=false
examples:
  - log:
      - "OpenBLAS blas_thread_init: pthread_create failed for thread 9 of 64: Resource temporarily unavailable"
      - "RuntimeError: can't start new thread"
      - "job.sh: fork: retry: Resource temporarily unavailable"
    expect: cause
    advises: Raise the limit
  - log: "libgomp: Thread creation failed: Resource temporarily unavailable\nTraining completed. Do not forget to share your model"
    expect: risk
  - log: "RuntimeError: can't start new thread at interpreter shutdown"
    expect: silent
