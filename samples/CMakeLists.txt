gpucheck_layer(samples PUBLIC gpucheck_encoder)
gpucheck_kernels(gpucheck_samples samples::kernel_images)
target_compile_options(gpucheck_samples PRIVATE -O3)
