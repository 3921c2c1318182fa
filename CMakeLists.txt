cmake_minimum_required(VERSION 3.25)
project(allot VERSION 0.2.0 DESCRIPTION "An embeddable cluster resource allocator" LANGUAGES CXX)

option(ALLOT_BUILD_COMMAND "Build the allot command" ${PROJECT_IS_TOP_LEVEL})
option(ALLOT_BUILD_BENCHMARKS "Build the benchmarks" OFF)
option(ALLOT_BUILD_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL})
option(ALLOT_INSTALL "Define the install rules" ${PROJECT_IS_TOP_LEVEL})
option(ALLOT_BUILD_SERVER "Define allot::server, which needs gRPC. All the above need it" ON)

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()

if(PROJECT_IS_TOP_LEVEL)
  # -O3 pays only in allocator/. Elsewhere it slows the build, and g++ 12 warns falsely under it.
  string(REPLACE -O3 -O2 CMAKE_CXX_FLAGS_RELEASE "${CMAKE_CXX_FLAGS_RELEASE}")
endif()

list(APPEND CMAKE_MODULE_PATH ${PROJECT_SOURCE_DIR}/cmake)
include(AllotTargets)
include(AllotSanitizers)

find_package(absl REQUIRED)
find_package(CAF 0.17.6...<0.18 REQUIRED)
find_package(glog REQUIRED)
find_package(Protobuf REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(RE2 REQUIRED IMPORTED_TARGET re2)
pkg_check_modules(UTF8PROC REQUIRED IMPORTED_TARGET libutf8proc)

# A subproject compiles only the libraries that its parent links.
set(on_demand "")
if(NOT PROJECT_IS_TOP_LEVEL AND NOT ALLOT_INSTALL)
  set(on_demand EXCLUDE_FROM_ALL)
endif()
add_subdirectory(allocator ${on_demand})
add_subdirectory(messages ${on_demand})
add_subdirectory(actors ${on_demand})
if(ALLOT_BUILD_SERVER)
  add_subdirectory(server ${on_demand})
endif()

if(ALLOT_BUILD_COMMAND OR ALLOT_BUILD_TESTS OR ALLOT_BUILD_BENCHMARKS)
  add_subdirectory(examples)
endif()

if(ALLOT_BUILD_COMMAND)
  add_subdirectory(kubernetes EXCLUDE_FROM_ALL)
  add_subdirectory(simulator)
  add_subdirectory(jobs EXCLUDE_FROM_ALL)
  add_subdirectory(cli)
endif()

if(ALLOT_BUILD_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()

if(ALLOT_BUILD_FUZZERS)
  add_subdirectory(tests/fuzz)
endif()

if(ALLOT_BUILD_BENCHMARKS)
  add_subdirectory(benchmarks)
endif()

if(ALLOT_INSTALL)
  include(AllotInstall)
endif()
