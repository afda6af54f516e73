gpucheck_layer(cli PUBLIC gpucheck_checks PRIVATE CLI11::CLI11)
target_compile_definitions(gpucheck_cli PRIVATE GPUCHECK_VERSION="${PROJECT_VERSION}")

add_executable(gpucheck main.cpp)
gpucheck_defaults(gpucheck)
target_link_libraries(gpucheck PRIVATE gpucheck_cli)
set_target_properties(gpucheck PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
