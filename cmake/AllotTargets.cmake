# What all of allot's targets have in common.

function(allot_set_defaults target)
  target_compile_features(${target} PUBLIC cxx_std_20)
  target_include_directories(${target} PRIVATE ${PROJECT_SOURCE_DIR})
  if(PROJECT_IS_TOP_LEVEL)
    target_compile_options(${target} PRIVATE -Wall -Wextra -Wno-missing-field-initializers)
  endif()
endfunction()

# Compiles the target's files as one. Most of their compile time is in the headers that they share.
function(allot_enable_unity_build target)
  set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
endfunction()

# A static library allot::NAME, whose public headers are in include/ beside its sources.
function(allot_add_library name)
  add_library(allot_${name} STATIC ${ARGN})
  add_library(allot::${name} ALIAS allot_${name})
  set_target_properties(allot_${name} PROPERTIES EXPORT_NAME ${name})
  allot_set_defaults(allot_${name})
  allot_enable_unity_build(allot_${name})
  target_include_directories(allot_${name} PUBLIC
    $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)
endfunction()
