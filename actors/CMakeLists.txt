file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cc)
allot_add_library(actors ${sources})
target_link_libraries(allot_actors
  PUBLIC allot::messages CAF::core
  PRIVATE absl::btree absl::flat_hash_set absl::strings glog::glog)
