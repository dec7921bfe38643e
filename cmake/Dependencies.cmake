# Finds what the library needs. Leaves CAIRN_DEPENDENCY_LIBRARIES and CAIRN_DEPENDENCY_INCLUDES.
find_package(MPI REQUIRED COMPONENTS C)
find_package(Threads REQUIRED)
include(cmake/Find.cmake)

cairn_find(NETCDF netcdf netcdf.h netcdf)
cairn_find_hdf5()
cairn_foreign_mpi(${NETCDF_LIBRARY} foreign)
if(foreign)
  message(FATAL_ERROR "${NETCDF_LIBRARY} loads ${foreign}, which is not the MPI of "
    "${MPI_C_COMPILER}. Use a serial netCDF-C, or one built with this MPI; NETCDF_ROOT names it.")
endif()
cairn_find(JANSSON jansson jansson.h jansson)
cairn_find(YAML yaml-0.1 yaml.h yaml)
cairn_find(DEFLATE libdeflate libdeflate.h deflate)
cairn_find(ISAL libisal isa-l/igzip_lib.h isal)
cairn_find_pnetcdf()
message(STATUS "Using ${NETCDF_LIBRARY} with ${HDF5_LIBRARY}")

foreach(name NETCDF HDF5 JANSSON YAML DEFLATE ISAL ${CAIRN_PNETCDF})
  list(APPEND CAIRN_DEPENDENCY_LIBRARIES ${${name}_LIBRARY})
  list(APPEND CAIRN_DEPENDENCY_INCLUDES ${${name}_INCLUDE_DIR})
endforeach()

# An installed Cairn finds the libraries that it was built with, with no module loaded.
# CMAKE_INSTALL_RPATH_USE_LINK_PATH would pass over those in .deps/, as part of the source tree.
foreach(library IN LISTS CAIRN_DEPENDENCY_LIBRARIES MPI_C_LIBRARIES)
  cmake_path(GET library PARENT_PATH directory)
  if(directory AND NOT directory MATCHES "^(/usr)?/lib(64)?(/${CMAKE_LIBRARY_ARCHITECTURE})?$")
    list(APPEND CAIRN_DEPENDENCY_DIRECTORIES ${directory})
  endif()
endforeach()
list(REMOVE_DUPLICATES CAIRN_DEPENDENCY_DIRECTORIES)
list(APPEND CMAKE_INSTALL_RPATH ${CAIRN_DEPENDENCY_DIRECTORIES})
set(CMAKE_INSTALL_RPATH_USE_LINK_PATH ON)

list(APPEND CAIRN_DEPENDENCY_LIBRARIES ${HDF5_HL_LIBRARY} ${CMAKE_DL_LIBS} m)
