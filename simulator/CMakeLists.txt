find_package(Boost 1.81 REQUIRED CONFIG COMPONENTS json)
find_package(SQLiteCpp REQUIRED)
find_package(ZLIB REQUIRED)
find_library(CSV_LIBRARY csv REQUIRED)
find_file(CHART_LIBRARY chart.min.js PATHS /usr/share/javascript/chart.js REQUIRED)

set(generated ${CMAKE_CURRENT_BINARY_DIR}/generated)
file(READ ${CHART_LIBRARY} chart_library)
foreach(type html js)
  file(READ report/report.${type} report_${type})
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS report/report.${type})
endforeach()
configure_file(report/report_files.h.in ${generated}/simulator/report_files.h @ONLY)

# Only the allot command links it, so it has no public headers and is not installed.
file(GLOB sources CONFIGURE_DEPENDS *.cc)
add_library(allot_simulator STATIC ${sources})
allot_set_defaults(allot_simulator)
allot_enable_unity_build(allot_simulator)
target_include_directories(allot_simulator SYSTEM PRIVATE ${generated})
target_link_libraries(allot_simulator
  PUBLIC allot::messages absl::btree
  PRIVATE absl::str_format absl::time Boost::json ${CSV_LIBRARY} PkgConfig::RE2 SQLiteCpp
    ZLIB::ZLIB)
