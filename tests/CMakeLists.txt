find_package(GTest REQUIRED)
include(GoogleTest)

# A test program NAME_test, made of the .cc files in the folder NAME, and linked to the rest.
function(allot_add_test name)
  file(GLOB sources CONFIGURE_DEPENDS ${name}/*.cc)
  add_executable(${name}_test ${sources})
  allot_set_defaults(${name}_test)
  allot_enable_unity_build(${name}_test)
  target_link_libraries(${name}_test PRIVATE GTest::gmock_main ${ARGN})
  gtest_discover_tests(${name}_test DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60)
endfunction()

# A test FOLDER.test_NAME for each FOLDER/test_NAME.py.
function(allot_add_python_tests folder)
  # Debian's python3-grpcio is for the system's Python, whichever comes first in PATH.
  find_program(ALLOT_TEST_PYTHON python3 HINTS /usr/bin REQUIRED)
  set(environment ALLOT_BUILD=${PROJECT_BINARY_DIR}
    PYTHONPATH=${PROJECT_BINARY_DIR}/python:${CMAKE_CURRENT_SOURCE_DIR}/serve
    LSAN_OPTIONS=print_suppressions=0:suppressions=${CMAKE_CURRENT_SOURCE_DIR}/leaks.supp)
  file(GLOB scripts CONFIGURE_DEPENDS ${folder}/test_*.py)
  foreach(script IN LISTS scripts)
    cmake_path(GET script STEM name)
    add_test(NAME ${folder}.${name} COMMAND ${ALLOT_TEST_PYTHON} -B -m unittest -v ${name}
      WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}/${folder})
    set_tests_properties(${folder}.${name} PROPERTIES TIMEOUT 1500 ENVIRONMENT "${environment}")
  endforeach()
endfunction()

add_library(allot_test_support STATIC support/actor_test.cc support/virtual_system.cc)
allot_set_defaults(allot_test_support)
target_link_libraries(allot_test_support PUBLIC allot::actors GTest::gmock)

allot_add_test(allocator allot::allocator absl::strings glog::glog)
allot_add_test(placement allot::allocator absl::strings)
allot_add_test(messages allot::messages absl::str_format)
target_compile_definitions(messages_test PRIVATE ALLOT_SHARED_DIR="${PROJECT_SOURCE_DIR}/../shared")
allot_add_test(allocator_actor allot_test_support)
add_test(NAME limits_documented
  COMMAND ${CMAKE_COMMAND} -P ${CMAKE_CURRENT_SOURCE_DIR}/limits_documented.cmake)

if(TARGET allot)
  allot_add_test(replay allot::allocator absl::strings)
  target_compile_definitions(replay_test PRIVATE ALLOT_COMMAND="$<TARGET_FILE:allot>")
  add_dependencies(replay_test allot)

  # Every scenario file is a test.
  file(GLOB_RECURSE scenarios CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR}
    scenarios/*.scn ${PROJECT_SOURCE_DIR}/examples/scenarios/*.scn)
  foreach(scenario IN LISTS scenarios)
    add_test(NAME ${scenario} COMMAND allot replay --check ${PROJECT_SOURCE_DIR}/${scenario})
  endforeach()
endif()

allot_add_test(master allot_test_support allot_examples)
allot_add_test(simulation allot_test_support allot_examples glog::glog)
add_test(NAME embedding_master COMMAND embedding_master)
set_tests_properties(embedding_master PROPERTIES TIMEOUT 30
  PASS_REGULAR_EXPRESSION "offered cpus:4;mem:4096\ngreet runs on node1")
pkg_check_modules(HTTPLIB REQUIRED IMPORTED_TARGET cpp-httplib)  # an HTTP client
allot_add_test(server allot_test_support allot::server PkgConfig::HTTPLIB)
if(ALLOT_BUILD_COMMAND)
  # The Python tests in that directory need a control plane: see `make test-kubernetes`.
  allot_add_test(kubernetes allot_kubernetes)
  allot_add_python_tests(serve)
  allot_add_python_tests(simulate)
  allot_add_python_tests(project)
  # It compiles, and would starve the tests that have deadlines.
  set_tests_properties(project.test_package PROPERTIES RUN_SERIAL ON)
  if(ALLOT_SANITIZE OR NOT ALLOT_INSTALL)
    set_tests_properties(project.test_package PROPERTIES DISABLED ON)
  endif()
endif()
