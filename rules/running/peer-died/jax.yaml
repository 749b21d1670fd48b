format: 2
id: peer-died/jax
title: Another JAX process went away
log:
  - 'Terminating process because the (?:JAX distributed|coordinator) (?:service )?detected'
role: symptom
effect: ends-process
message: JAX's coordinator lost one of the processes, and ended this one too. The cause is in the output of the one that went first.
examples:
  - log: "Terminating process because the JAX distributed service detected fatal errors."
    expect: symptom
