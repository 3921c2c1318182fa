find_package(OpenSSL REQUIRED)
find_package(Boost 1.81 CONFIG REQUIRED COMPONENTS url)
pkg_check_modules(PROMETHEUS REQUIRED IMPORTED_TARGET prometheus-cpp-core)
# Debian's CMake package for gRPC insists on programs that are not needed here.
pkg_check_modules(GRPC REQUIRED IMPORTED_TARGET GLOBAL grpc++)
find_library(GRPC_REFLECTION_LIBRARY grpc++_reflection REQUIRED)
find_program(GRPC_CPP_PLUGIN grpc_cpp_plugin REQUIRED)

set(generated ${CMAKE_CURRENT_BINARY_DIR}/generated)
set(proto_directory ${PROJECT_SOURCE_DIR}/messages/proto)
set(service ${generated}/allot/service.grpc.pb.cc ${generated}/allot/service.grpc.pb.h)
file(MAKE_DIRECTORY ${generated})
add_custom_command(OUTPUT ${service}
  COMMAND protobuf::protoc -I ${proto_directory} --plugin protoc-gen-grpc=${GRPC_CPP_PLUGIN}
    --grpc_out ${generated} ${proto_directory}/allot/service.proto
  DEPENDS ${proto_directory}/allot/service.proto)
set_source_files_properties(${service} PROPERTIES COMPILE_OPTIONS -w SKIP_LINTING ON)

foreach(type html css js)
  file(READ http/page/status.${type} page_${type})
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS http/page/status.${type})
endforeach()
configure_file(http/page_files.h.in ${generated}/server/http/page_files.h @ONLY)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cc)
# What needs neither gRPC nor Boost. The job commands link it alone, so that they start fast.
file(GLOB support_sources endpoint.cc files.cc json.cc)
list(REMOVE_ITEM sources ${support_sources})
add_library(allot_server_support OBJECT ${support_sources})
allot_set_defaults(allot_server_support)
allot_enable_unity_build(allot_server_support)
target_include_directories(allot_server_support PUBLIC include)
target_link_libraries(allot_server_support PUBLIC allot::messages)

allot_add_library(server ${sources} ${service} $<TARGET_OBJECTS:allot_server_support>)
# Only net/ includes Boost. As a translation unit of its own, it compiles beside the gRPC code.
file(GLOB net_sources net/*.cc)
set_target_properties(allot_server PROPERTIES UNITY_BUILD_MODE GROUP)
set_source_files_properties(${sources} PROPERTIES UNITY_GROUP main)
set_source_files_properties(${net_sources} PROPERTIES UNITY_GROUP net)
target_include_directories(allot_server SYSTEM PRIVATE ${generated})
target_link_libraries(allot_server
  PUBLIC allot::actors
  PRIVATE absl::flat_hash_set absl::strings glog::glog Boost::url OpenSSL::SSL
    ${GRPC_REFLECTION_LIBRARY} PkgConfig::GRPC PkgConfig::PROMETHEUS)
