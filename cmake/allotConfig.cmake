# find_package(allot) defines allot::allocator, allot::actors and allot::server.

include(CMakeFindDependencyMacro)

# Not find_dependency(), whose failure would return with the caller's module path changed.
list(PREPEND CMAKE_MODULE_PATH ${CMAKE_CURRENT_LIST_DIR})
find_package(CAF 0.17.6...<0.18 QUIET)
list(POP_FRONT CMAKE_MODULE_PATH)

find_dependency(absl)
find_dependency(Boost 1.81 CONFIG COMPONENTS url)
find_dependency(glog)
find_dependency(OpenSSL)
find_dependency(Protobuf)
find_dependency(PkgConfig)
pkg_check_modules(RE2 QUIET IMPORTED_TARGET re2)
pkg_check_modules(UTF8PROC QUIET IMPORTED_TARGET libutf8proc)
pkg_check_modules(GRPC QUIET IMPORTED_TARGET grpc++)
pkg_check_modules(PROMETHEUS QUIET IMPORTED_TARGET prometheus-cpp-core)

foreach(allot_dependency CAF RE2 UTF8PROC GRPC PROMETHEUS)
  if(NOT ${allot_dependency}_FOUND)
    set(allot_FOUND FALSE)
    set(allot_NOT_FOUND_MESSAGE "allot needs ${allot_dependency}, which was not found")
    return()
  endif()
endforeach()

include(${CMAKE_CURRENT_LIST_DIR}/allotTargets.cmake)
