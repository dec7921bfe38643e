# Settings for examples/tracer.c. config/cairn.yaml shows every key.
writers: 2 # the last two ranks
directory: checkpoints
every: 100 steps
keep: 2
