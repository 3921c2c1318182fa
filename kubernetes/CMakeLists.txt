find_package(Boost 1.81 REQUIRED CONFIG COMPONENTS json)
find_package(CURL REQUIRED)
find_package(yaml-cpp REQUIRED)

# Only the allot command links it, so it has no public headers and is not installed.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cc)
add_library(allot_kubernetes STATIC ${sources})
allot_set_defaults(allot_kubernetes)
allot_enable_unity_build(allot_kubernetes)
target_link_libraries(allot_kubernetes
  PUBLIC allot::actors absl::flat_hash_map absl::int128 absl::strings absl::time Boost::json
  PRIVATE CURL::libcurl glog::glog PkgConfig::RE2 yaml-cpp)
