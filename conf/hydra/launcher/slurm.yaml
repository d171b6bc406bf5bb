# `stbench run -m hydra/launcher=slurm ...` submits each job of a sweep. Untested on a real cluster.
defaults:
  - submitit_slurm

cpus_per_task: 8
mem_gb: 16
timeout_min: 240
