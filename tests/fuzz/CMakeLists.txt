set(ALLOT_FUZZ_SECONDS 60 CACHE STRING "How long the target `fuzz` runs each fuzzer")
add_custom_target(fuzz)

# The allocator actor without CAF, and without the wait for the rest of allot::actors to compile.
add_library(allot_fuzzed_service STATIC
  ${PROJECT_SOURCE_DIR}/actors/allocator_service.cc ${PROJECT_SOURCE_DIR}/actors/run_schedule.cc)
allot_set_defaults(allot_fuzzed_service)
target_include_directories(allot_fuzzed_service PUBLIC ${PROJECT_SOURCE_DIR}/actors/include)
target_link_libraries(allot_fuzzed_service PUBLIC allot::messages absl::flat_hash_set glog::glog)

# NAME_fuzzer, and a target fuzz_NAME that runs it. Its corpus and findings stay in the build folder.
function(allot_add_fuzzer name)
  cmake_parse_arguments(PARSE_ARGV 1 fuzzer "" "" "SOURCES;ARGUMENTS")
  add_executable(${name}_fuzzer ${name}_fuzzer.cc ${fuzzer_SOURCES})
  allot_set_defaults(${name}_fuzzer)
  target_link_libraries(${name}_fuzzer PRIVATE allot_fuzzed_service)
  target_link_options(${name}_fuzzer PRIVATE -fsanitize=fuzzer)
  file(MAKE_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/${name}_corpus)
  add_custom_target(fuzz_${name} USES_TERMINAL
    COMMAND ${name}_fuzzer -max_total_time=${ALLOT_FUZZ_SECONDS} -timeout=30 ${name}_corpus
      ${fuzzer_ARGUMENTS})
  add_dependencies(fuzz fuzz_${name})
endfunction()

set(dictionary -dict=${CMAKE_CURRENT_SOURCE_DIR}/scenario.dict)
file(GLOB replay_sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/cli/replay/*.cc)
list(FILTER replay_sources EXCLUDE REGEX "/replay\\.cc$")

allot_add_fuzzer(resource ARGUMENTS ${dictionary} -max_len=256)
allot_add_fuzzer(scenario SOURCES ${replay_sources}
  ARGUMENTS ${PROJECT_SOURCE_DIR}/tests/scenarios ${dictionary} -max_len=4096 -close_fd_mask=3)
allot_add_fuzzer(event ARGUMENTS -max_len=2048 -len_control=0)
