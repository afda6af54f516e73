schema: 1
name: runtime
description: A working GPU and no need of a toolkit
toolkit: {required: false}
gpu: {required: true}
