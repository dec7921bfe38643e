# What CPack makes: the source tarball, and a Debian package of everything that is installed.
set(CPACK_PACKAGE_NAME cairn)
set(CPACK_PACKAGE_CONTACT "The Cairn project")
set(CPACK_PACKAGE_DESCRIPTION "A model describes its arrays once. Cairn writes them to netCDF files
while the model computes on, and restores them on any number of ranks.
This package holds the libraries, the headers, the Fortran module and the
cairn command.")
set(CPACK_RESOURCE_FILE_LICENSE ${PROJECT_SOURCE_DIR}/LICENSE)
set(CPACK_VERBATIM_VARIABLES ON)

set(CPACK_SOURCE_GENERATOR TGZ)
set(CPACK_SOURCE_PACKAGE_FILE_NAME cairn-${PROJECT_VERSION})
# CPack matches these against whole paths.
string(REGEX REPLACE "[][.+*?^$()|\\]" "\\\\\\0" roots "${PROJECT_SOURCE_DIR};${PROJECT_BINARY_DIR}")
list(POP_FRONT roots source binary)
set(CPACK_SOURCE_IGNORE_FILES "^${source}/(build(-[^/]*)?|\\.deps|\\.git|\\.pytest_cache)(/|$)"
    "^${binary}/" "/__pycache__(/|$)")

set(CPACK_GENERATOR DEB)
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
# cairn.h includes mpi.h.
if(MPI_C_LIBRARIES MATCHES mpich)
  set(CPACK_DEBIAN_PACKAGE_DEPENDS "libmpich-dev, mpich")
else()
  set(CPACK_DEBIAN_PACKAGE_DEPENDS "libopenmpi-dev, openmpi-bin")
endif()
# Only libcairn.a needs these.
set(CPACK_DEBIAN_PACKAGE_SUGGESTS
  "libnetcdf-dev, libpnetcdf-dev, libjansson-dev, libyaml-dev, libdeflate-dev, libisal-dev")

include(CPack)
