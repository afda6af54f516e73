schema: 1
name: inf5063-home
description: An INF5063 student's own machine
toolkit: {required: true}
gpu:
  count: ">=1"
  compute_capability: ">=2.0"
