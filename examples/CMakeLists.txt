add_library(allot_examples STATIC
  batch_scheduler.cc database_scheduler.cc demo_script.cc peer.cc scheduler.cc
  service_scheduler.cc simulated_agent.cc training_scheduler.cc)
allot_set_defaults(allot_examples)
allot_enable_unity_build(allot_examples)
target_link_libraries(allot_examples PUBLIC allot::actors absl::strings)

add_executable(embedding_master embedding_master.cc)
allot_set_defaults(embedding_master)
target_link_libraries(embedding_master PRIVATE allot::actors)

add_subdirectory(remote)
