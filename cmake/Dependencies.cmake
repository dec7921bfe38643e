# Finds what the library needs. Leaves CAIRN_DEPENDENCY_LIBRARIES and CAIRN_DEPENDENCY_INCLUDES.
find_package(MPI REQUIRED COMPONENTS C)
find_package(Threads REQUIRED)
include(cmake/Find.cmake)

cairn_find(NETCDF netcdf netcdf.h netcdf)
cairn_find_hdf5()
cairn_find(JANSSON jansson jansson.h jansson)
cairn_find(YAML yaml-0.1 yaml.h yaml)
cairn_find(DEFLATE libdeflate libdeflate.h deflate)
message(STATUS "Using ${NETCDF_LIBRARY} with ${HDF5_LIBRARY}")

foreach(name NETCDF HDF5 JANSSON YAML DEFLATE)
  list(APPEND CAIRN_DEPENDENCY_LIBRARIES ${${name}_LIBRARY})
  list(APPEND CAIRN_DEPENDENCY_INCLUDES ${${name}_INCLUDE_DIR})
endforeach()
list(APPEND CAIRN_DEPENDENCY_LIBRARIES m)
