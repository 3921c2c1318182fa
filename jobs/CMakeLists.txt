find_package(SQLiteCpp REQUIRED)

set(generated ${CMAKE_CURRENT_BINARY_DIR}/generated)
set(protocol ${generated}/jobs/jobs.pb.cc ${generated}/jobs/jobs.pb.h)
file(MAKE_DIRECTORY ${generated})
file(GLOB imported_protos ${PROJECT_SOURCE_DIR}/messages/proto/allot/*.proto)
add_custom_command(OUTPUT ${protocol}
  COMMAND protobuf::protoc -I ${PROJECT_SOURCE_DIR}/messages/proto -I ${PROJECT_SOURCE_DIR}
    --cpp_out ${generated} ${CMAKE_CURRENT_SOURCE_DIR}/jobs.proto
  DEPENDS jobs.proto ${imported_protos})
set_source_files_properties(${protocol} PROPERTIES COMPILE_OPTIONS -w SKIP_LINTING ON)

# The part in the program `allot`, which needs neither gRPC nor SQLite.
add_library(allot_jobs_client STATIC launcher.cc transport.cc ${protocol}
  $<TARGET_OBJECTS:allot_server_support>)
target_include_directories(allot_jobs_client SYSTEM PUBLIC ${generated})
target_link_libraries(allot_jobs_client PUBLIC allot_server_support allot::messages)
allot_set_defaults(allot_jobs_client)

# The part in the master.
file(GLOB sources CONFIGURE_DEPENDS master/*.cc)
add_library(allot_jobs STATIC ${sources})
target_link_libraries(allot_jobs PUBLIC allot::server allot_jobs_client
  PRIVATE absl::btree absl::flat_hash_map absl::strings glog::glog SQLiteCpp)
allot_set_defaults(allot_jobs)
allot_enable_unity_build(allot_jobs)
