add_executable(remote_peer checkpointing_agent.cc remote_peer.cc)
allot_set_defaults(remote_peer)
target_link_libraries(remote_peer PRIVATE allot_examples allot::server absl::flags_parse glog::glog)
set_target_properties(remote_peer PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

# What scheduler.py imports, in python/ of the build folder.
find_program(GRPC_PYTHON_PLUGIN grpc_python_plugin REQUIRED)
set(python ${PROJECT_BINARY_DIR}/python)
file(GLOB protos CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/messages/proto/allot/*.proto)
add_custom_command(OUTPUT ${python}/allot/service_pb2_grpc.py
  COMMAND ${CMAKE_COMMAND} -E make_directory ${python}
  COMMAND protobuf::protoc -I ${PROJECT_SOURCE_DIR}/messages/proto --python_out ${python}
    --plugin protoc-gen-grpc=${GRPC_PYTHON_PLUGIN} --grpc_out ${python} ${protos}
  DEPENDS ${protos})
add_custom_target(allot_python ALL DEPENDS ${python}/allot/service_pb2_grpc.py)
