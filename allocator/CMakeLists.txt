file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cc)
allot_add_library(allocator ${sources})

# Three translation units keep both cores busy. What every grant passes through is in one of them.
set_target_properties(allot_allocator PROPERTIES UNITY_BUILD_MODE GROUP)
foreach(source IN LISTS sources)
  file(RELATIVE_PATH path ${CMAKE_CURRENT_SOURCE_DIR} ${source})
  if(path MATCHES "^(holds|preemption|queries)/")
    set(group preemption)
  elseif(path MATCHES "^(allocator|events/|resources/(catalog|format|identifiers|parse))")
    set(group events)
  else()
    set(group grants)
  endif()
  set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${group})
endforeach()
if(PROJECT_IS_TOP_LEVEL)
  target_compile_options(allot_allocator PRIVATE $<$<CONFIG:Release>:-O3>
    # Or g++ stops inlining partway through a unity build, which costs a run a tenth more.
    $<$<CXX_COMPILER_ID:GNU>:--param=inline-unit-growth=100>
    # g++ reports each move of an absl::InlinedVector, which copies its unused bytes too.
    $<$<CXX_COMPILER_ID:GNU>:-Wno-maybe-uninitialized>)
endif()
target_include_directories(allot_allocator PUBLIC
  $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/base/include>)
target_link_libraries(allot_allocator
  PUBLIC absl::flat_hash_map absl::inlined_vector absl::statusor
  PRIVATE absl::btree absl::flat_hash_set absl::strings glog::glog PkgConfig::RE2)
