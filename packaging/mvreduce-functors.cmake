# mvreduce_add_functors(<target> FILES <file>... [NO_CUDA] [STATIC])
#
# Generates the functors in the files, compiles them into the target, and links it to mvreduce: with
# STATIC, to the static library. A target that does not exist is made, as a library. The GPU kernels
# are built if mvreduce has them and there is a CUDA compiler, unless NO_CUDA is given.
cmake_policy(VERSION 3.20...3.25)

# A macro, because a function cannot enable a language.
macro(mvreduce_add_functors target)
  set(_mvreduce_arguments ${ARGN})
  set(_mvreduce_cuda FALSE)
  enable_language(CXX)
  if(mvreduce_HAS_CUDA AND NOT "NO_CUDA" IN_LIST _mvreduce_arguments)
    include(CheckLanguage)
    check_language(CUDA)
    if(CMAKE_CUDA_COMPILER)
      if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES AND NOT DEFINED ENV{CUDAARCHS})
        set(CMAKE_CUDA_ARCHITECTURES "${mvreduce_CUDA_ARCHITECTURES}" CACHE STRING "CUDA architectures")
      endif()
      enable_language(CUDA)
      set(_mvreduce_cuda TRUE)
    else()
      message(STATUS "mvreduce: no CUDA compiler, so the functors of ${target} are for the CPU alone")
    endif()
  endif()
  _mvreduce_add_functors(${target} ${_mvreduce_cuda} ${ARGN})
endmacro()

function(_mvreduce_add_functors target cuda)
  cmake_parse_arguments(PARSE_ARGV 2 arg "NO_CUDA;STATIC" "" FILES)
  if(arg_UNPARSED_ARGUMENTS OR NOT arg_FILES)
    message(FATAL_ERROR "usage: mvreduce_add_functors(<target> FILES <file>... [NO_CUDA] [STATIC])")
  endif()
  if(NOT TARGET ${target})
    add_library(${target})
  endif()
  get_target_property(generator mvreduce::mvreduce MVREDUCE_GENERATOR)
  get_target_property(cpp_options mvreduce::mvreduce MVREDUCE_CPP_OPTIONS)
  set(folder "${CMAKE_CURRENT_BINARY_DIR}/${target}_functors")
  set(options "")
  if(NOT cuda)
    set(options --no-cuda)
  endif()

  foreach(file IN LISTS arg_FILES)
    get_filename_component(file "${file}" ABSOLUTE)
    get_filename_component(stem "${file}" NAME_WLE)
    execute_process(
      COMMAND "${generator}" "${file}" --list-outputs ${options}
      OUTPUT_VARIABLE outputs OUTPUT_STRIP_TRAILING_WHITESPACE
      COMMAND_ERROR_IS_FATAL ANY)
    string(REPLACE "\n" ";" outputs "${outputs}")
    list(TRANSFORM outputs PREPEND "${folder}/")
    add_custom_command(
      OUTPUT ${outputs}
      COMMAND "${generator}" "${file}" -o "${folder}" --depfile "${folder}/${stem}.d" ${options}
      DEPENDS "${file}"
      DEPFILE "${folder}/${stem}.d"
      VERBATIM)
    target_sources(${target} PRIVATE ${outputs})
    list(FILTER outputs INCLUDE REGEX "[.]cpp$")
    set_source_files_properties(${outputs} PROPERTIES
      COMPILE_OPTIONS "${cpp_options};$<$<NOT:$<CONFIG:Debug>>:-O3>")
  endforeach()

  target_include_directories(${target} PUBLIC "$<BUILD_INTERFACE:${folder}>")
  target_compile_features(${target} PUBLIC cxx_std_17)
  if(cuda)
    target_compile_features(${target} PRIVATE cuda_std_17)
    if(CMAKE_CUDA_ARCHITECTURES)
      get_target_property(architectures ${target} CUDA_ARCHITECTURES)
      if(NOT architectures)  # the target is older than the language
        set_property(TARGET ${target} PROPERTY CUDA_ARCHITECTURES ${CMAKE_CUDA_ARCHITECTURES})
      endif()
    endif()
  endif()
  # By property, which leaves the caller either form of target_link_libraries.
  set(library mvreduce::mvreduce)
  if(arg_STATIC)
    set(library mvreduce::static)
  endif()
  set_property(TARGET ${target} APPEND PROPERTY LINK_LIBRARIES ${library})
  set_property(TARGET ${target} APPEND PROPERTY INTERFACE_LINK_LIBRARIES ${library})
endfunction()
