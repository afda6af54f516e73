# Compiles files into a target, and defines FUNCTION, named as `layer::name`, which returns them as a span of EmbeddedFile.
function(gpucheck_embed target function)
  string(MAKE_C_IDENTIFIER ${function} stem)
  set(blobs "")
  set(entries "")
  foreach(path IN LISTS ARGN)
    get_filename_component(name ${path} NAME)
    string(MAKE_C_IDENTIFIER gpucheck_${stem}_${name} symbol)
    # The driver wants PTX to end in a zero byte, and machine code to be aligned.
    string(APPEND blobs "asm(R\"(.pushsection .rodata\n.balign 16\n${symbol}: .incbin \"${path}\"\n"
                        "${symbol}_end: .byte 0\n.popsection)\");\n"
                        "extern \"C\" [[gnu::visibility(\"hidden\")]] const char ${symbol}[], ${symbol}_end[];\n")
    string(APPEND entries "    {\"${name}\", {${symbol}, ${symbol}_end}},\n")
  endforeach()
  string(REGEX MATCH "(.*)::(.*)" qualified ${function})
  set(namespace ${CMAKE_MATCH_1})
  set(function ${CMAKE_MATCH_2})
  set(source ${CMAKE_CURRENT_BINARY_DIR}/${stem}.cpp)
  configure_file(${PROJECT_SOURCE_DIR}/cmake/embedded.cpp.in ${source} @ONLY)
  target_sources(${target} PRIVATE ${source})
  # Without a target of its own, a generated file waits for every library below this one, and a core sits idle.
  add_custom_target(${stem} DEPENDS ${ARGN})
  add_dependencies(${target} ${stem})
  set_source_files_properties(${source} PROPERTIES OBJECT_DEPENDS "${ARGN}" SKIP_UNITY_BUILD_INCLUSION ON
                                                   SKIP_PRECOMPILE_HEADERS ON)
endfunction()
