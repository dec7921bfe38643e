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

# Sets result to the first shared library that `library` loads whose name matches, or to nothing.
function(cairn_loaded_by library name result)
  execute_process(COMMAND ldd ${library} OUTPUT_VARIABLE loaded ERROR_QUIET)
  string(REGEX REPLACE "[^\n]*/libhdf5[^/\n]*_hl[^\n]*" "" loaded "${loaded}") # not HDF5 itself
  string(REGEX MATCH "=> ([^\n]*/${name}\\.so[0-9.]*) " _ "${loaded}")
  set(${result} "${CMAKE_MATCH_1}" PARENT_SCOPE)
endfunction()

# Sets result to the MPI that `library` loads, if that is not Cairn's: it would link and then crash.
# MPIs that can stand in for each other have libraries of the same name and version.
function(cairn_foreign_mpi library result)
  cairn_loaded_by(${library} "libmpi(ch)?" theirs)
  cmake_path(GET theirs FILENAME name)
  foreach(ours IN LISTS MPI_C_LIBRARIES)
    file(REAL_PATH ${ours} ours)
    cmake_path(GET ours FILENAME ours)
    if(ours MATCHES "^${name}")
      set(theirs "")
    endif()
  endforeach()
  if(NOT MPI_C_LIBRARIES) # the compiler is MPI's wrapper, and does not say what it links
    set(theirs "")
  endif()
  set(${result} "${theirs}" PARENT_SCOPE)
endfunction()

# Headers of another release, or parallel ones for a serial library, lay structures out otherwise.
function(cairn_check_hdf5_headers)
  find_file(public H5public.h PATHS ${HDF5_INCLUDE_DIR} NO_DEFAULT_PATH NO_CACHE REQUIRED)
  cmake_path(REPLACE_FILENAME public H5pubconf.h OUTPUT_VARIABLE configuration)
  file(STRINGS ${public} numbers REGEX "^#define H5_VERS_(MAJOR|MINOR|RELEASE)[ \t]")
  list(TRANSFORM numbers REPLACE "^#define [^ \t]+[ \t]+([0-9]+).*" "\\1")
  list(JOIN numbers . numbers)
  set(declared_kind "HDF5 ${numbers}")
  file(STRINGS ${configuration} parallel REGEX "^#define H5_HAVE_PARALLEL ")
  set(release "HDF5 library version: ([0-9]+\\.[0-9]+\\.[0-9]+)")
  file(STRINGS ${HDF5_LIBRARY} built REGEX "${release}|^H5Pset_fapl_mpio$")
  string(REGEX MATCH "${release}" _ "${built}")
  set(built_kind "HDF5 ${CMAKE_MATCH_1}")
  if(parallel)
    string(PREPEND declared_kind "parallel ")
  endif()
  if(H5Pset_fapl_mpio IN_LIST built)
    string(PREPEND built_kind "parallel ")
  endif()
  if(NOT declared_kind STREQUAL built_kind)
    message(FATAL_ERROR "${HDF5_LIBRARY} is ${built_kind}, but ${public} is of ${declared_kind}. "
      "Name that library's headers with -DHDF5_INCLUDE_DIR=<directory>.")
  endif()
endfunction()

# Two copies of HDF5 in a process do not share their identifiers or file drivers, so the only right
# one is the one that netCDF-C loads, whatever else is installed.
function(cairn_find_hdf5)
  cairn_loaded_by(${NETCDF_LIBRARY} "libhdf5[^/ \n]*" loaded)
  if(loaded)
    file(REAL_PATH ${loaded} loaded)
  endif()
  if(HDF5_LIBRARY)
    file(REAL_PATH ${HDF5_LIBRARY} named)
    if(loaded AND NOT named STREQUAL loaded)
      message(FATAL_ERROR "HDF5_LIBRARY is ${HDF5_LIBRARY}, but ${NETCDF_LIBRARY} loads ${loaded}, "
        "and a process can use only one. Configure with -U 'HDF5_*' to take netCDF-C's.")
    endif()
  elseif(loaded)
    string(REGEX REPLACE "\\.so\\.[0-9.]+$" ".so" unversioned ${loaded})
    file(REAL_PATH ${unversioned} linked)
    if(linked STREQUAL loaded)
      set(loaded ${unversioned})
    endif()
    set(HDF5_LIBRARY ${loaded} CACHE FILEPATH "The HDF5 library that netCDF-C links")
  else()
    message(FATAL_ERROR "${NETCDF_LIBRARY} loads no HDF5. Use a netCDF-C built with netCDF-4 "
      "or, if it is static, name its HDF5 with -DHDF5_LIBRARY=<file>.")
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
  cairn_check_hdf5_headers()
  string(REGEX REPLACE "(\\.so[0-9.]*|\\.a)$" "_hl\\1" high_level ${HDF5_LIBRARY})
  set(HDF5_HL_LIBRARY ${high_level} CACHE FILEPATH "The high-level library of that HDF5")
endfunction()

# Optional, and taken only from beside the MPI library or where the user says, and only if it was
# built for that MPI. Sets CAIRN_PNETCDF to PNETCDF if there is one.
function(cairn_find_pnetcdf)
  set(roots ${PNETCDF_ROOT} $ENV{PNETCDF_ROOT})
  cmake_path(GET MPI_C_COMPILER PARENT_PATH programs)
  cmake_path(GET programs PARENT_PATH prefix)
  find_library(PNETCDF_LIBRARY pnetcdf NO_DEFAULT_PATH HINTS ${roots} ${prefix}
    PATH_SUFFIXES lib lib64 lib/${CMAKE_LIBRARY_ARCHITECTURE})
  find_path(PNETCDF_INCLUDE_DIR pnetcdf.h NO_DEFAULT_PATH HINTS ${roots} ${prefix}
    PATH_SUFFIXES include)
  cairn_foreign_mpi(${PNETCDF_LIBRARY} foreign)
  if(PNETCDF_LIBRARY AND PNETCDF_INCLUDE_DIR AND NOT foreign)
    set(CAIRN_PNETCDF PNETCDF PARENT_SCOPE)
  else()
    message(STATUS "No PnetCDF for this MPI, so no format pnetcdf; PNETCDF_ROOT names one")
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
