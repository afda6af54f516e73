schema: 1
name: informatics-dice
description: Informatics DICE machines, with many toolkits side by side
toolkit: {root: "/opt/cuda*"}
gpu: {count: ">=1"}
opencl: {devices: ">=1"}
