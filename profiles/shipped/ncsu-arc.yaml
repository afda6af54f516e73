schema: 1
name: ncsu-arc
description: GPU nodes of NC State's ARC teaching cluster
toolkit: {version: ">=2.2, <=5.0"}
gpu:
  count: ">=1"
  # The models in service.
  name:
    - "*Tesla C2050*"
    - "*GTX 480"
    - "*GTX 680"
    - "*GTX 780"
    - "*Tesla K20c"
    - "*Tesla K40c"
    - "*GTX TITAN X"
    - "*GTX 1080"
    - "*TITAN X (Pascal)"
  compute_capability: [2.0, 3.0, 3.5, 5.2, 6.1]
environment:
  path: /usr/local/cuda/bin
  ld_library_path: /usr/local/cuda/lib64
tools: [cuda-gdb, nsight]
