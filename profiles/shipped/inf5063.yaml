schema: 1
name: inf5063
description: GPU machines of the INF5063 lab
os: {id: ubuntu, version: 14.04, arch: x86_64}
toolkit: {version: 6.5}
gpu:
  count: ">=1"
  name: "*GTX 750*"
  compute_capability: 5.0
  multiprocessors: 4
  cuda_cores: 512
