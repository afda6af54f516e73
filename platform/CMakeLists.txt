gpucheck_layer(platform PUBLIC gpucheck_core Threads::Threads ${CMAKE_DL_LIBS})
target_compile_definitions(gpucheck_platform PRIVATE GPUCHECK_NVCC_MAJOR=${GPUCHECK_NVCC_MAJOR})
