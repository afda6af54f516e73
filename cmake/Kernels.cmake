# Each kernel source becomes up to two embedded images: nvcc's machine code (NAME.fatbin) and clang's PTX (NAME.ptx).

find_program(GPUCHECK_NVCC nvcc HINTS ENV CUDA_HOME ENV CUDA_PATH PATH_SUFFIXES bin
             DOC "Builds the native kernel image; OFF leaves that image out")
find_program(GPUCHECK_CLANG NAMES clang++ clang++-19 clang++-18 clang++-17 clang++-16 clang++-15 clang++-14
             DOC "Builds the portable kernel image; OFF leaves that image out")

set(native_flags -std=c++17 -O3 -fatbin -Xfatbin=-compress=false --threads 0 -Wno-deprecated-gpu-targets
                 -I${PROJECT_SOURCE_DIR})
set(portable_flags -x cuda -std=c++17 -O3 -nocudainc -nocudalib --cuda-device-only -S --cuda-path=/nonexistent
                   --cuda-gpu-arch=sm_20 -Wno-unknown-cuda-version -I${PROJECT_SOURCE_DIR})
if(GPUCHECK_WERROR)
  list(APPEND native_flags --Werror all-warnings)
  list(APPEND portable_flags -Wall -Wextra -Werror)
endif()

# A compiler counts only if it builds a kernel: nvcc often refuses the machine's gcc.
function(gpucheck_try_kernel_compiler works compiler)
  set(${works} OFF PARENT_SCOPE)
  if(NOT compiler)
    return()
  endif()
  set(trial ${PROJECT_BINARY_DIR}/CMakeFiles/trial.cu)
  file(WRITE ${trial} "#include \"platform/cuda/kernel.cuh\"\nKERNEL(32, 1) trial(unsigned* out) { *out = thread_index(); }\n")
  execute_process(COMMAND ${compiler} ${ARGN} ${trial} -o ${trial}.out RESULT_VARIABLE failed ERROR_VARIABLE complaint
                  OUTPUT_QUIET)
  if(failed)
    message(STATUS "Not using ${compiler}, which cannot build a kernel here: ${complaint}")
  else()
    set(${works} ON PARENT_SCOPE)
  endif()
endfunction()

gpucheck_try_kernel_compiler(GPUCHECK_NATIVE_IMAGE "${GPUCHECK_NVCC}" ${native_flags})
gpucheck_try_kernel_compiler(GPUCHECK_PORTABLE_IMAGE "${GPUCHECK_CLANG}" ${portable_flags})
if(NOT GPUCHECK_NATIVE_IMAGE AND NOT GPUCHECK_PORTABLE_IMAGE)
  message(FATAL_ERROR "The kernels need clang++, or nvcc 11.2 or newer. Install either one.")
endif()
message(STATUS "Kernel images: native ${GPUCHECK_NATIVE_IMAGE}, portable ${GPUCHECK_PORTABLE_IMAGE}")

set(GPUCHECK_NVCC_MAJOR 0)
set(tensor_kernels "")
if(GPUCHECK_NATIVE_IMAGE)
  execute_process(COMMAND ${GPUCHECK_NVCC} --version OUTPUT_VARIABLE banner)
  string(REGEX REPLACE ".*release ([0-9]+).*" "\\1" GPUCHECK_NVCC_MAJOR "${banner}")
  execute_process(COMMAND ${GPUCHECK_NVCC} --list-gpu-code OUTPUT_VARIABLE listing)
  string(REGEX MATCHALL "[0-9]+" targets "${listing}")
  string(REGEX REPLACE ".*release ([0-9.]+).*" "\\1" nvcc_version "${banner}")
  # Machine code for X.0 runs on every X.y, but for the GPU of a Jetson, which needs its own. Turing is the oldest
  # target of CUDA 13, so it stands for itself.
  set(generations "[5-9]0|75|[0-9][0-9]0")
  if(CMAKE_SYSTEM_PROCESSOR STREQUAL "aarch64")
    set(generations "53|62|72|87|101|[7-9]0|75|[0-9][0-9]0")
  endif()
  # FP8's mma is the newest instruction in use.
  if(nvcc_version VERSION_GREATER_EQUAL 12.4)
    set(tensor_kernels mma wgmma)
    set(wgmma_flags ${native_flags} -gencode arch=compute_90a,code=sm_90a)
    set(mma_flags ${native_flags})
    foreach(target IN LISTS targets)
      if(target LESS 70 OR NOT target MATCHES "^(89|${generations})$")
        continue()
      elseif(target LESS 100)
        list(APPEND mma_flags -gencode arch=compute_${target},code=sm_${target})
      else()
        list(APPEND mma_flags -gencode arch=compute_90,code=sm_${target})
      endif()
    endforeach()
  endif()
  list(FILTER targets INCLUDE REGEX "^(${generations})$")
  list(SORT targets COMPARE NATURAL)
  list(GET targets 0 oldest)
  foreach(target IN LISTS targets)
    # nvcc parses the source again for each virtual architecture, which takes most of its time.
    set(virtual ${target})
    if(CMAKE_BUILD_TYPE MATCHES "^(Quick|Test)$")
      set(virtual ${oldest})
    endif()
    list(APPEND native_flags -gencode arch=compute_${virtual},code=sm_${target})
  endforeach()
  if(NOT GPUCHECK_PORTABLE_IMAGE)
    list(APPEND native_flags -gencode arch=compute_${oldest},code=compute_${oldest})
  endif()
endif()

# Builds kernels/*.cu of the current folder, and embeds the images in TARGET behind FUNCTION. The kernels in
# kernels/tensor get only machine code, for the GPUs that can run them.
function(gpucheck_kernels target function)
  file(GLOB sources CONFIGURE_DEPENDS kernels/*.cu)
  file(GLOB headers CONFIGURE_DEPENDS kernels/*.cuh ${PROJECT_SOURCE_DIR}/platform/cuda/kernel.cuh)
  set(images "")
  foreach(source IN LISTS sources)
    get_filename_component(name ${source} NAME_WE)
    set(image ${CMAKE_CURRENT_BINARY_DIR}/${name})
    if(GPUCHECK_NATIVE_IMAGE)
      add_custom_command(OUTPUT ${image}.fatbin DEPENDS ${source} ${headers} VERBATIM
                         COMMAND ${GPUCHECK_NVCC} ${native_flags} ${source} -o ${image}.fatbin)
      list(APPEND images ${image}.fatbin)
    endif()
    if(GPUCHECK_PORTABLE_IMAGE)
      set(restamp ${PROJECT_SOURCE_DIR}/cmake/RestampPtx.cmake)
      add_custom_command(OUTPUT ${image}.ptx DEPENDS ${source} ${headers} ${restamp} VERBATIM
                         COMMAND ${GPUCHECK_CLANG} ${portable_flags} ${source} -o ${image}.ptx
                         COMMAND ${CMAKE_COMMAND} -DPTX=${image}.ptx -P ${restamp})
      list(APPEND images ${image}.ptx)
    endif()
  endforeach()
  file(GLOB tensor_headers CONFIGURE_DEPENDS kernels/tensor/*.cuh)
  foreach(name IN LISTS tensor_kernels)
    set(source ${CMAKE_CURRENT_SOURCE_DIR}/kernels/tensor/${name}.cu)
    set(image ${CMAKE_CURRENT_BINARY_DIR}/${name}.fatbin)
    if(EXISTS ${source})
      add_custom_command(OUTPUT ${image} DEPENDS ${source} ${headers} ${tensor_headers} VERBATIM
                         COMMAND ${GPUCHECK_NVCC} ${${name}_flags} ${source} -o ${image})
      list(APPEND images ${image})
    endif()
  endforeach()
  gpucheck_embed(${target} ${function} ${images})
endfunction()
