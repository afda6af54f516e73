gpucheck_layer(encoder PUBLIC gpucheck_platform)
gpucheck_kernels(gpucheck_encoder encoder::kernel_images)
target_compile_options(gpucheck_encoder PRIVATE -O3)
