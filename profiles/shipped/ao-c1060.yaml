schema: 1
name: ao-c1060
description: A workstation with one Tesla C1060 and CUDA 2.3
driver: {version: 190.42}
toolkit: {version: 2.3, root: /usr/local/cuda}
gpu:
  count: 1
  name: "*C1060*"
  compute_capability: 1.3
  multiprocessors: 30
  cuda_cores: 240
  memory: 4 GB
# The samples link against it.
libraries: [glut]
