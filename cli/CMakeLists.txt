find_package(CLI11 REQUIRED)

# What both programs have: main() and the subcommands that need no network. See commands.h.
file(GLOB_RECURSE shared_sources CONFIGURE_DEPENDS *.cc)
file(GLOB network_sources CONFIGURE_DEPENDS network/*.cc)
list(REMOVE_ITEM shared_sources ${network_sources} ${CMAKE_CURRENT_SOURCE_DIR}/exec_network_binary.cc)
add_library(allot_cli OBJECT ${shared_sources})
allot_set_defaults(allot_cli)
allot_enable_unity_build(allot_cli)
set_source_files_properties(main.cc PROPERTIES
  COMPILE_DEFINITIONS ALLOT_VERSION="${PROJECT_VERSION}")
target_link_libraries(allot_cli PUBLIC allot_examples allot_jobs_client allot_simulator absl::str_format glog::glog
  PRIVATE CLI11::CLI11)
target_link_options(allot_cli PUBLIC LINKER:--as-needed)

add_executable(allot exec_network_binary.cc)
add_executable(allot-network ${network_sources})
foreach(program allot allot-network)
  allot_set_defaults(${program})
  target_link_libraries(${program} PRIVATE allot_cli)
  allot_enable_unity_build(${program})
  set_target_properties(${program} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
endforeach()
target_link_libraries(allot-network PRIVATE allot::server allot_jobs allot_kubernetes
  absl::str_format absl::synchronization
  PkgConfig::GRPC)

# glibc's malloc retains each thread's peak usage in a long-running master. ASan has its own malloc.
if(NOT ALLOT_SANITIZE)
  pkg_check_modules(JEMALLOC REQUIRED IMPORTED_TARGET jemalloc)
  target_link_libraries(allot-network PRIVATE PkgConfig::JEMALLOC)
endif()

# Loading these as shared libraries takes a third of a short replay's time. With their archives
# ahead of them, --as-needed drops them. allot-network must share them with gRPC.
find_library(ALLOT_ABSEIL_ARCHIVE libabsl_base.a REQUIRED)
cmake_path(GET ALLOT_ABSEIL_ARCHIVE PARENT_PATH archive_directory)
file(GLOB archives ${archive_directory}/libabsl_*.a)
list(APPEND archives -l:libprotobuf.a -l:libre2.a -l:libglog.a -l:libgflags.a -l:libboost_json.a
  -l:libSQLiteCpp.a -l:libsqlite3.a)
target_link_libraries(allot PRIVATE
  "$<LINK_GROUP:RESCAN,allot_simulator,allot_actors,allot_messages,allot_protocol,allot_allocator,${archives}>"
  unwind z)

# Turn it off to build `allot replay` without compiling the server.
option(ALLOT_BUILD_NETWORK_COMMANDS "Build allot-network whenever allot is built" ON)
if(ALLOT_BUILD_NETWORK_COMMANDS)
  add_dependencies(allot allot-network)
endif()
