# SPDX-License-Identifier: 0BSD
#
# cu2cl_embed(TARGET FILE.cl SYMBOL [--fast-math] [--fixed FILE])
#
# Compiles an OpenCL source into a target as text, with the macros that the target's C++ sees.
# CU2CL_KERNELS lists the .cl files whose change makes it do so again.

if(CMAKE_SCRIPT_MODE_FILE)
  # At build time. The compiler gets the definitions sorted and before the flags, and so must we:
  # the last -D of a name is the one that holds.
  include("${SETTINGS}")
  list(FILTER definitions EXCLUDE REGEX "^$")
  list(TRANSFORM definitions REPLACE "^-D" "")
  list(SORT definitions)
  list(TRANSFORM definitions PREPEND "-D")
  separate_arguments(compiler NATIVE_COMMAND "${compiler}")
  separate_arguments(flags NATIVE_COMMAND "${flags}")
  execute_process(
    COMMAND ${command} -- c++ ${compiler} ${definitions} ${flags} ${options}
    RESULT_VARIABLE status)
  if(NOT status EQUAL 0)
    message(FATAL_ERROR "The kernels could not be embedded.")
  endif()
  return()
endif()

add_executable(cu2cl_embed cu2cl/embed.cpp)
set_target_properties(cu2cl_embed PROPERTIES CXX_STANDARD 17)

# CMake gives its flags to every target, but a macro such as N or T is for the program alone.
string(TOUPPER "${CMAKE_BUILD_TYPE}" cu2cl_type)
string(REGEX MATCHALL " [\"']?-D *[A-Za-z][A-Za-z0-9_]*" cu2cl_macros
  " ${CMAKE_CXX_FLAGS} ${CMAKE_CXX_FLAGS_${cu2cl_type}}")
list(TRANSFORM cu2cl_macros REPLACE "^ [\"']?-D *" "-U")
target_compile_options(cu2cl_support PRIVATE ${cu2cl_macros})
target_compile_options(cu2cl_embed PRIVATE ${cu2cl_macros})

function(cu2cl_embed target source symbol)
  set(output "${CMAKE_CURRENT_BINARY_DIR}/CMakeFiles/${target}-${symbol}.cpp")
  set(settings "${CMAKE_CURRENT_BINARY_DIR}/CMakeFiles/${target}-${symbol}-$<CONFIG>.cmake")
  set(flags "[====[${CMAKE_CXX_FLAGS} ]====]")
  foreach(type IN LISTS CMAKE_CONFIGURATION_TYPES CMAKE_BUILD_TYPE)
    string(TOUPPER "${type}" type)
    string(APPEND flags ")\nstring(APPEND flags $<$<CONFIG:${type}>:[====[")
    string(APPEND flags "${CMAKE_CXX_FLAGS_${type}} ]====]>")
  endforeach()
  file(GENERATE OUTPUT "${settings}" CONTENT
"set(command [====[$<TARGET_FILE:cu2cl_embed>;${output};${symbol};${source};${ARGN};--root;.]====])
set(compiler [====[${CMAKE_CXX_COMPILER_ARG1}]====])
set(definitions [====[$<TARGET_PROPERTY:${target},COMPILE_DEFINITIONS>]====])
set(options [====[$<TARGET_PROPERTY:${target},COMPILE_OPTIONS>]====])
set(flags ${flags})
" CONDITION "$<COMPILE_LANGUAGE:CXX>")
  cmake_parse_arguments(PARSE_ARGV 3 option "--fast-math" "--fixed" "")
  add_custom_command(
    OUTPUT "${output}"
    COMMAND "${CMAKE_COMMAND}" "-DSETTINGS=${settings}" -P cu2cl/embed.cmake
    DEPENDS cu2cl_embed "${settings}" ${CU2CL_KERNELS} ${option_--fixed}
    WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}"
    COMMENT "Embedding ${symbol}"
    VERBATIM)
  target_sources(${target} PRIVATE "${output}")
endfunction()
