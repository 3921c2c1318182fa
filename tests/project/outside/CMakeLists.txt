# Somebody else's project. The test adds its sources, and gives ALLOT_URL to try FetchContent.
cmake_minimum_required(VERSION 3.25)
project(outside CXX)

if(ALLOT_URL)
  include(FetchContent)
  FetchContent_Declare(allot GIT_REPOSITORY ${ALLOT_URL} GIT_TAG main)
  FetchContent_MakeAvailable(allot)
else()
  find_package(allot 0.1 REQUIRED)
endif()

foreach(library allocator actors server)
  add_executable(with_${library} with_${library}.cc)
  target_link_libraries(with_${library} PRIVATE allot::${library})
endforeach()

file(GLOB fragments fragments/*.cc)
if(fragments)
  add_library(fragments OBJECT ${fragments})
  target_link_libraries(fragments PRIVATE allot::server)
endif()
