# How the build, and ./dev before it, look for libraries.
find_package(PkgConfig QUIET)

# Sets <name>_LIBRARY and <name>_INCLUDE_DIR. A cluster's modules announce a library in any of
# several ways: CMAKE_PREFIX_PATH, <name>_ROOT, pkg-config, or the compiler's search paths.
function(cairn_find name package header library)
  if(PKG_CONFIG_FOUND)
    pkg_check_modules(PC_${name} QUIET ${package})
  endif()
  set(roots ${${name}_ROOT} $ENV{${name}_ROOT})
  find_library(${name}_LIBRARY ${library} PATH_SUFFIXES lib lib64
    HINTS ${roots} ${PC_${name}_LIBDIR} ENV LIBRARY_PATH ENV LD_LIBRARY_PATH)
  cmake_path(GET ${name}_LIBRARY PARENT_PATH directory)
  find_path(${name}_INCLUDE_DIR ${header}
    HINTS ${directory}/../include ${PC_${name}_INCLUDEDIR} ENV CPATH)
  if(NOT ${name}_LIBRARY OR NOT ${name}_INCLUDE_DIR)
    message(FATAL_ERROR "Cairn needs lib${library} and ${header}. Add their prefix to "
      "CMAKE_PREFIX_PATH, or run ./dev build, which installs what is missing.")
  endif()
endfunction()

# Two copies of HDF5 in a process do not share their identifiers or file drivers, so the only right
# one is the one that netCDF-C loads, whatever else is installed.
function(cairn_find_hdf5)
  if(NOT HDF5_LIBRARY)
    execute_process(COMMAND ldd ${NETCDF_LIBRARY} OUTPUT_VARIABLE loaded ERROR_QUIET)
    string(REGEX MATCHALL "=> [^\n]*/libhdf5[^/ \n]*" loaded "${loaded}")
    list(FILTER loaded EXCLUDE REGEX "_hl[^/]*$")
    list(TRANSFORM loaded REPLACE "^=> " "")
    if(NOT loaded)
      message(FATAL_ERROR "${NETCDF_LIBRARY} loads no HDF5. Use a netCDF-C built with netCDF-4 "
        "or, if it is static, name its HDF5 with -DHDF5_LIBRARY=<file>.")
    endif()
    list(GET loaded 0 library)
    file(REAL_PATH ${library} library)
    string(REGEX REPLACE "\\.so\\.[0-9.]+$" ".so" unversioned ${library})
    if(EXISTS ${unversioned})
      set(library ${unversioned})
    endif()
    set(HDF5_LIBRARY ${library} CACHE FILEPATH "The HDF5 library that netCDF-C links")
  endif()
  # Debian keeps the headers of libhdf5_<flavour>.so in include/hdf5/<flavour>.
  string(REGEX MATCH "libhdf5_([a-z]+)\\.[^/]*$" _ ${HDF5_LIBRARY})
  cmake_path(GET HDF5_LIBRARY PARENT_PATH directory)
  find_path(HDF5_INCLUDE_DIR hdf5.h NO_DEFAULT_PATH PATH_SUFFIXES hdf5/${CMAKE_MATCH_1}
    HINTS ${directory}/../include ${directory}/../../include)
  if(NOT HDF5_INCLUDE_DIR)
    message(FATAL_ERROR "netCDF-C loads ${HDF5_LIBRARY}, whose hdf5.h is missing. Install its "
      "headers, or name their directory with -DHDF5_INCLUDE_DIR=<directory>.")
  endif()
  string(REGEX REPLACE "(\\.so[0-9.]*|\\.a)$" "_hl\\1" high_level ${HDF5_LIBRARY})
  set(HDF5_HL_LIBRARY ${high_level} CACHE FILEPATH "The high-level library of that HDF5")
endfunction()

# Optional, and taken only from beside the MPI library or where the user says, since one built for
# another MPI would link and then crash. Sets CAIRN_PNETCDF to PNETCDF if there is one.
function(cairn_find_pnetcdf)
  set(roots ${PNETCDF_ROOT} $ENV{PNETCDF_ROOT})
  cmake_path(GET MPI_C_COMPILER PARENT_PATH programs)
  cmake_path(GET programs PARENT_PATH prefix)
  find_library(PNETCDF_LIBRARY pnetcdf NO_DEFAULT_PATH HINTS ${roots} ${prefix}
    PATH_SUFFIXES lib lib64 lib/${CMAKE_LIBRARY_ARCHITECTURE})
  find_path(PNETCDF_INCLUDE_DIR pnetcdf.h NO_DEFAULT_PATH HINTS ${roots} ${prefix}
    PATH_SUFFIXES include)
  if(PNETCDF_LIBRARY AND PNETCDF_INCLUDE_DIR)
    set(CAIRN_PNETCDF PNETCDF PARENT_SCOPE)
  else()
    message(STATUS "No PnetCDF, so no format pnetcdf; PNETCDF_ROOT names one")
  endif()
endfunction()

# The first python3 on the path is often not the one that has the packages.
function(cairn_find_python)
  string(REPLACE ":" ";" directories "$ENV{PATH}")
  foreach(directory IN LISTS directories)
    execute_process(COMMAND ${directory}/python3 -c "import pytest, numpy, netCDF4, h5py"
      RESULT_VARIABLE failed OUTPUT_QUIET ERROR_QUIET)
    if(NOT failed)
      set(CAIRN_PYTHON ${directory}/python3 CACHE FILEPATH "The Python that runs the tests")
      return()
    endif()
  endforeach()
  message(FATAL_ERROR "The tests need a python3 with pytest, numpy, netCDF4 and h5py. Name one "
    "with -DCAIRN_PYTHON=<file>, or run ./dev test, which installs what is missing.")
endfunction()
