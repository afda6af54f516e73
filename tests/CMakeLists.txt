find_package(doctest REQUIRED)
find_path(JPEG_INCLUDE_DIR jpeglib.h REQUIRED)
find_library(JPEG_LIBRARY NAMES libjpeg.a jpeg REQUIRED)

option(GPUCHECK_ALLOW_SKIPS "Show a test that lacks a tool or a privilege as skipped, and not as failed" ON)

# A test that cannot run exits 77. CTest counts that as a failure, unless the test has this property. A CI machine need
# have no GPU, and need not allow containers within it.
function(allow_skip test)
  if(GPUCHECK_ALLOW_SKIPS OR test MATCHES "^gpu/|^arm/|^services/kubelet|^parts/build_sandbox")
    set_tests_properties(${test} PROPERTIES SKIP_RETURN_CODE 77)
  endif()
endfunction()

file(GLOB sources CONFIGURE_DEPENDS support/*.cpp)
add_library(test_support STATIC ${sources})
gpucheck_defaults(test_support)
target_include_directories(test_support SYSTEM PRIVATE ${JPEG_INCLUDE_DIR})
target_compile_definitions(test_support PRIVATE GPUCHECK_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
target_link_libraries(test_support PUBLIC gpucheck_cli PRIVATE ${JPEG_LIBRARY})
# The tests' own code is built for a short compile, unless a fuzzer is to follow it.
if(NOT CMAKE_CXX_FLAGS MATCHES "fuzzer-no-link")
  target_compile_options(test_support PUBLIC -fno-sanitize=all PRIVATE -O0)
endif()
file(GLOB fixtures CONFIGURE_DEPENDS fixtures/*)
gpucheck_embed(test_support tests::fixtures ${fixtures})

# One program, built from a few units, since each spends most of its time on the same headers. Each file is a test to CTest.
add_executable(gpucheck_tests main.cpp)
gpucheck_defaults(gpucheck_tests)
target_link_libraries(gpucheck_tests PRIVATE test_support doctest::doctest)
target_compile_options(gpucheck_tests PRIVATE -O0)
target_compile_definitions(gpucheck_tests PRIVATE GPUCHECK_SOURCE_DIR="${PROJECT_SOURCE_DIR}"
                                                  GPUCHECK_COMPILER="${CMAKE_CXX_COMPILER}")
set_target_properties(gpucheck_tests PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR} UNITY_BUILD_MODE GROUP)
set_source_files_properties(main.cpp PROPERTIES UNITY_GROUP main)
add_dependencies(gpucheck_tests gpucheck man_page cuda nvidia-ml)

add_executable(old_kernel tools/old_kernel.cpp)
gpucheck_defaults(old_kernel)
set_target_properties(old_kernel PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

add_executable(made_up_fleet tools/made_up_fleet.cpp)
gpucheck_defaults(made_up_fleet)
target_link_libraries(made_up_fleet PRIVATE test_support)
set_target_properties(made_up_fleet PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

# Only tests that need the release wait for it to be built.
add_test(NAME release/build COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/release/build.sh)
cmake_host_system_information(RESULT cores QUERY NUMBER_OF_LOGICAL_CORES)
set_tests_properties(release/build PROPERTIES FIXTURES_SETUP release TIMEOUT 1200 PROCESSORS ${cores})
allow_skip(release/build)
# These spend their time in the stand-in's kernels and copies, so once is enough.
set(only_once "an NVML that crashes*,all GPUs also copy at once*,copies between GPUs are verified*")
function(test_release name source)
  add_test(NAME release/${name} COMMAND gpucheck_tests --source-file=${source} "--test-case-exclude=${only_once}")
  set_tests_properties(release/${name} PROPERTIES FIXTURES_REQUIRED release TIMEOUT 300
                                                  ENVIRONMENT GPUCHECK_BUILD=${PROJECT_SOURCE_DIR}/build/release)
  allow_skip(release/${name})
endfunction()

# qemu has no hidden child, no subreaper and no other user, which the first four cases need. The next ones have deadlines
# of a second or two, or would take it minutes.
set(not_under_qemu "after KILL*" "a daemon that nvcc*" "root leaves*" "a file that is replaced keeps its own*"
                   "* hang*" "* hung *" "a GPU that does not work*" "a slow pipe*" "health --test*" "an nvcc that*"
                   "*--level full*" "*burn*" "--only-failed*" "a file of many batches*" "a wrong answer names*"
                   "${only_once}")
list(JOIN not_under_qemu "," not_under_qemu)
function(test_on_arm name source)
  add_test(NAME arm/${name} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/release/under_qemu.sh $<TARGET_FILE:gpucheck_tests>
                                    --source-file=${source} "--test-case-exclude=${not_under_qemu}")
  set_tests_properties(arm/${name} PROPERTIES FIXTURES_REQUIRED release TIMEOUT 400
                                              ENVIRONMENT GPUCHECK_BUILD=${PROJECT_SOURCE_DIR}/build/release-arm)
  allow_skip(arm/${name})
endfunction()

# The stand-in is always there, so these tests may never skip. Further arguments are environment variables.
function(test_on_stand_in name source)
  add_test(NAME stand-in/${name} COMMAND gpucheck_tests --source-file=*/${source})
  set(settings LD_LIBRARY_PATH=${PROJECT_BINARY_DIR}/stand-in ${ARGN})
  set_tests_properties(stand-in/${name} PROPERTIES ENVIRONMENT "${settings}" TIMEOUT 300)
endfunction()

target_sources(gpucheck_tests PRIVATE stand_in/stream_order.cpp)
set_source_files_properties(stand_in/stream_order.cpp PROPERTIES UNITY_GROUP others)
test_on_stand_in(stream_order stand_in/stream_order.cpp)
# Only these two use more than one stream.
foreach(name encoder samples)
  test_on_stand_in(${name}_overtaking gpu/${name}.cpp STAND_IN_OVERTAKE=1)
endforeach()

# What scripts/test fetches from conda-forge for the tests in parts/.
set(GPUCHECK_PARTS ${PROJECT_SOURCE_DIR}/.cache/parts CACHE PATH "An environment with nvcc 12.9, Lmod and NVIDIA's headers")
target_compile_definitions(gpucheck_tests PRIVATE GPUCHECK_PARTS="${GPUCHECK_PARTS}")
file(GLOB nvidia_headers ${GPUCHECK_PARTS}/targets/*/include)
target_include_directories(gpucheck_tests SYSTEM PRIVATE ${nvidia_headers})

foreach(folder unit rules preflight fuzz commands parts services gpu release)
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  target_sources(gpucheck_tests PRIVATE ${sources})
  set(unit others)
  if(folder MATCHES "unit|rules|preflight|fuzz")
    set(unit in_process)
  elseif(folder STREQUAL "commands")
    set(unit commands)
  endif()
  set_source_files_properties(${sources} PROPERTIES UNITY_GROUP ${unit})
  foreach(source IN LISTS sources)
    get_filename_component(name ${source} NAME_WE)
    if(folder MATCHES "commands|release" AND NOT name MATCHES "^(install|arm_machines)$")
      test_release(${name} ${source})
    endif()
    # The two that are left out load this machine's own programs and libraries.
    if(name STREQUAL "arm_machines" OR (folder STREQUAL "commands" AND NOT name MATCHES "^(install|python|run)$"))
      test_on_arm(${name} ${source})
    endif()
    if(folder STREQUAL "release")
      continue()
    endif()
    set(wrapper "")
    if(folder STREQUAL "services")
      set(wrapper ${CMAKE_CURRENT_SOURCE_DIR}/services/isolated.sh)
    endif()
    add_test(NAME ${folder}/${name} COMMAND ${wrapper} $<TARGET_FILE:gpucheck_tests> --source-file=*/${folder}/${name}.cpp)
    set_tests_properties(${folder}/${name} PROPERTIES TIMEOUT 300)
    allow_skip(${folder}/${name})
    if(folder STREQUAL "gpu" AND NOT name STREQUAL "altered_kernels")
      test_on_stand_in(${name} gpu/${name}.cpp)
    endif()
  endforeach()
endforeach()

# This one runs the release's image.
set_tests_properties(services/kubelet PROPERTIES FIXTURES_REQUIRED release
                                                 ENVIRONMENT GPUCHECK_BUILD=${PROJECT_SOURCE_DIR}/build/release)

# scripts/fuzz links this with libFuzzer.
add_library(fuzz_entry OBJECT tools/fuzz_entry.cpp)
gpucheck_defaults(fuzz_entry)
target_link_libraries(fuzz_entry PUBLIC test_support)
if(CMAKE_CXX_FLAGS MATCHES "fuzzer-no-link")
  add_executable(fuzzer)
  target_link_libraries(fuzzer PRIVATE fuzz_entry -fsanitize=fuzzer)
endif()

add_subdirectory(benchmarks)
