# Installs the libraries and headers, with a CMake package and a pkg-config file. Both find the
# rest from where they lie, so the prefix can be moved.
include(CMakePackageConfigHelpers)

install(TARGETS cairn cairn_static EXPORT CairnTargets)
install(FILES ${CAIRN_PUBLIC_HEADERS} TYPE INCLUDE)

set(package_directory ${CMAKE_INSTALL_LIBDIR}/cmake/Cairn)
install(EXPORT CairnTargets NAMESPACE Cairn:: DESTINATION ${package_directory})
configure_file(cmake/CairnConfig.cmake.in CairnConfig.cmake @ONLY)
write_basic_package_version_file(CairnConfigVersion.cmake COMPATIBILITY SameMajorVersion)
install(FILES ${PROJECT_BINARY_DIR}/CairnConfig.cmake ${PROJECT_BINARY_DIR}/CairnConfigVersion.cmake
        DESTINATION ${package_directory})

file(RELATIVE_PATH PC_LIBDIR_TO_INCLUDEDIR
  ${CMAKE_INSTALL_FULL_LIBDIR} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
list(TRANSFORM CAIRN_DEPENDENCY_LIBRARIES REPLACE "^([^/]+)$" "-l\\1" OUTPUT_VARIABLE PC_PRIVATE)
foreach(directory IN LISTS CAIRN_DEPENDENCY_DIRECTORIES)
  list(APPEND PC_PRIVATE -Wl,-rpath,${directory})
endforeach()
list(JOIN PC_PRIVATE " " PC_PRIVATE)
configure_file(cmake/cairn.pc.in cairn.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/cairn.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)

install(FILES LICENSE README.md CHANGELOG.md DESTINATION ${CMAKE_INSTALL_DATADIR}/doc/cairn)
install(DIRECTORY docs examples DESTINATION ${CMAKE_INSTALL_DATADIR}/doc/cairn USE_SOURCE_PERMISSIONS)
