find_package(benchmark REQUIRED)
pkg_check_modules(HTTPLIB REQUIRED IMPORTED_TARGET cpp-httplib)  # an HTTP client

file(GLOB sources CONFIGURE_DEPENDS *.cc)
add_executable(allot_benchmarks ${sources})
allot_set_defaults(allot_benchmarks)
target_link_libraries(allot_benchmarks PRIVATE allot_examples benchmark::benchmark_main glog::glog)

# For the remote schedulers, whose roles are below org0 to org9.
set(certificate ${CMAKE_CURRENT_BINARY_DIR}/certificate)
set(names IP:127.0.0.1)
foreach(org RANGE 9)
  string(APPEND names ,URI:allot:role/org${org})
endforeach()
add_custom_command(OUTPUT ${certificate}.pem
  COMMAND openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -noenc -days 3650
    -subj /CN=benchmark -addext subjectAltName=${names}
    -keyout ${certificate}.key -out ${certificate}.pem)
target_sources(allot_benchmarks PRIVATE ${certificate}.pem)
set_source_files_properties(remote.cc PROPERTIES
  COMPILE_DEFINITIONS ALLOT_CERTIFICATE="${certificate}")
target_link_libraries(allot_benchmarks PRIVATE allot::server PkgConfig::HTTPLIB)

add_custom_target(bench COMMAND allot_benchmarks USES_TERMINAL)
