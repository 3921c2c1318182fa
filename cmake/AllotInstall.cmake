# What `cmake --install` copies, and the Debian package of the same files.

include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

set(package_directory ${CMAKE_INSTALL_LIBDIR}/cmake/allot)

install(TARGETS allot_allocator allot_protocol allot_messages allot_actors allot_server
  EXPORT allot INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY base/include/ allocator/include/ messages/include/ actors/include/
  server/include/ messages/proto/ ${PROJECT_BINARY_DIR}/messages/generated/
  TYPE INCLUDE FILES_MATCHING PATTERN *.h PATTERN *.proto)

install(EXPORT allot NAMESPACE allot:: FILE allotTargets.cmake DESTINATION ${package_directory})
write_basic_package_version_file(allotConfigVersion.cmake COMPATIBILITY SameMajorVersion)
install(FILES cmake/allotConfig.cmake cmake/FindCAF.cmake
  ${PROJECT_BINARY_DIR}/allotConfigVersion.cmake DESTINATION ${package_directory})

if(ALLOT_BUILD_COMMAND)
  install(TARGETS allot allot-network)
  install(FILES LICENSE TYPE DOC RENAME copyright)
  # The licence notices of code that is compiled into the programs: static archives and headers.
  foreach(package libabsl-dev libboost1.81-dev libcaf-dev libcli11-dev libgflags-dev
      libgoogle-glog-dev libjs-chart.js libprotobuf-dev libre2-dev libsqlite3-dev libsqlitecpp-dev
      libutf8proc-dev)
    file(REAL_PATH /usr/share/doc/${package}/copyright notice)
    install(FILES ${notice} DESTINATION ${CMAKE_INSTALL_DOCDIR}/licenses RENAME ${package} OPTIONAL)
  endforeach()
  install(FILES CHANGELOG.md TYPE DOC)
  install(DIRECTORY docs TYPE DOC)
  install(DIRECTORY examples/scenarios DESTINATION ${CMAKE_INSTALL_DOCDIR}/examples)
endif()

if(PROJECT_IS_TOP_LEVEL)
  # dpkg-shlibdeps finds what the command needs. These are for programs that link the libraries.
  file(STRINGS packages.txt libraries REGEX "^build .*-dev$")
  list(TRANSFORM libraries REPLACE "^build " "")
  list(REMOVE_ITEM libraries libcli11-dev libcsv-dev libjemalloc-dev libsqlite3-dev libsqlitecpp-dev)
  list(JOIN libraries ", " libraries)

  set(CPACK_GENERATOR DEB)
  set(CPACK_PACKAGE_CONTACT "The allot project")
  set(CPACK_PACKAGE_DESCRIPTION
    "The allot command, with the static libraries, headers, .proto files and CMake package.")
  set(CPACK_STRIP_FILES ON)
  set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
  set(CPACK_DEBIAN_PACKAGE_DEPENDS "${libraries}, pkg-config")
  set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
  include(CPack)
endif()
