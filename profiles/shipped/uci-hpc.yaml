schema: 1
name: uci-hpc
description: The Tesla M2090 node of UC Irvine's HPC cluster
toolkit: {version: 5.0, root: "/data/apps/cuda*"}
gpu:
  # The node has four, but a job sees only its own.
  count: ">=1, <=4"
  name: "*M2090*"
  compute_capability: 2.0
  cuda_cores: 512
  memory: 6 GB
modules: nvidia-cuda/5.0
scheduler: {type: sge, queue: gpu, cores_per_gpu: 6}
