file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cc)
file(GLOB protos CONFIGURE_DEPENDS proto/allot/*.proto)

# A separate library, so that generated code is compiled without our warning flags.
set(generated ${CMAKE_CURRENT_BINARY_DIR}/generated)
list(TRANSFORM protos REPLACE ".*/(.*)\\.proto" "${generated}/allot/\\1.pb.cc"
  OUTPUT_VARIABLE proto_sources)
list(TRANSFORM proto_sources REPLACE "cc$" "h" OUTPUT_VARIABLE proto_headers)
file(MAKE_DIRECTORY ${generated})
add_custom_command(OUTPUT ${proto_sources} ${proto_headers}
  COMMAND protobuf::protoc -I ${CMAKE_CURRENT_SOURCE_DIR}/proto --cpp_out ${generated} ${protos}
  DEPENDS ${protos})
add_library(allot_protocol STATIC ${proto_sources})
set_target_properties(allot_protocol PROPERTIES EXPORT_NAME protocol)
target_compile_features(allot_protocol PUBLIC cxx_std_20)
target_include_directories(allot_protocol SYSTEM PUBLIC $<BUILD_INTERFACE:${generated}>)
target_link_libraries(allot_protocol PUBLIC protobuf::libprotobuf)

allot_add_library(messages ${sources})
target_link_libraries(allot_messages
  PUBLIC allot::allocator allot_protocol
  PRIVATE absl::flat_hash_set absl::node_hash_map absl::str_format absl::strings
    PkgConfig::UTF8PROC)
