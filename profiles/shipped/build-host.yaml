schema: 1
name: build-host
description: "A working toolkit and no need of a GPU: login nodes, CI builders"
toolkit: {required: true}
gpu: {required: false}
