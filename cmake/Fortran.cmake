# The Fortran module, as a library of its own, and the programs that use it.
set(CAIRN_FORTRAN AUTO CACHE STRING "Build the Fortran module: ON, OFF, or AUTO if that is possible")
if(NOT CAIRN_FORTRAN)
  return()
endif()
include(CheckLanguage)
check_language(Fortran)
if(CMAKE_Fortran_COMPILER)
  enable_language(Fortran)
  find_package(MPI QUIET COMPONENTS C Fortran)
else()
  unset(CMAKE_Fortran_COMPILER CACHE) # so that a compiler installed later is found
endif()
if(NOT MPI_Fortran_FOUND)
  set(lack "The Fortran module needs a Fortran compiler (set FC) and an MPI built for it")
  if(NOT CAIRN_FORTRAN STREQUAL "AUTO")
    message(FATAL_ERROR "${lack}.")
  endif()
  message(STATUS "${lack}; building without it")
  return()
endif()

set(fortran_warnings
  "$<$<COMPILE_LANG_AND_ID:Fortran,GNU>:-std=f2018;-Wall;-Wextra;-Wno-compare-reals>")
file(GLOB module_sources CONFIGURE_DEPENDS client/fortran/*.F90)

# The remaining arguments are compiler options, which the library's programs get too.
function(cairn_add_module target type)
  set(modules ${PROJECT_BINARY_DIR}/modules/${target})
  add_library(${target} ${type} ${module_sources})
  set_target_properties(${target} PROPERTIES Fortran_MODULE_DIRECTORY ${modules}
    LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
  target_include_directories(${target} INTERFACE $<BUILD_INTERFACE:${modules}>)
  target_compile_options(${target} PRIVATE ${fortran_warnings} PUBLIC ${ARGN})
  target_link_libraries(${target} PUBLIC cairn MPI::MPI_Fortran)
  if(MPI_Fortran_HAVE_F08_MODULE)
    target_compile_definitions(${target} PRIVATE CAIRN_MPI_F08)
  endif()
endfunction()

# The remaining arguments are libraries.
function(cairn_add_fortran_program target source program)
  cmake_path(GET program FILENAME name)
  cmake_path(GET program PARENT_PATH directory)
  add_executable(${target} ${source})
  target_link_libraries(${target} PRIVATE ${ARGN})
  target_compile_options(${target} PRIVATE ${fortran_warnings})
  set_target_properties(${target} PROPERTIES OUTPUT_NAME ${name} LINKER_LANGUAGE Fortran
    RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${directory}
    Fortran_MODULE_DIRECTORY ${PROJECT_BINARY_DIR}/modules/${target})
endfunction()

cairn_add_module(cairn_fortran SHARED)
add_library(Cairn::fortran ALIAS cairn_fortran)
set_target_properties(cairn_fortran PROPERTIES EXPORT_NAME fortran INSTALL_RPATH $ORIGIN
  VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})

# Some compilers read the modules behind cairn.mod too, so all are installed.
set(installed_modules ${CMAKE_INSTALL_INCLUDEDIR}/cairn)
install(TARGETS cairn_fortran EXPORT CairnFortranTargets INCLUDES DESTINATION ${installed_modules})
install(DIRECTORY ${PROJECT_BINARY_DIR}/modules/cairn_fortran/ DESTINATION ${installed_modules})
install(EXPORT CairnFortranTargets NAMESPACE Cairn:: DESTINATION ${package_directory})
configure_file(cmake/cairn-fortran.pc.in cairn-fortran.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/cairn-fortran.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)

if(NOT MPI_Fortran_HAVE_F08_MODULE)
  message(STATUS "This MPI has no mpi_f08, which the Fortran example and tests use")
  return()
endif()

if(CAIRN_EXAMPLES)
  cairn_add_fortran_program(example_gchp examples/gchp/gchp.F90 bin/gchp cairn_fortran)
endif()

if(CAIRN_BENCH)
  cairn_add_fortran_program(bench_fortran "tests/bench/fortran.F90;tests/bench/fortran_main.c"
    tests/bench/fortran cairn_fortran bench_harness)
  # Intel's and NVIDIA's compilers would link a main of their own.
  target_link_options(bench_fortran PRIVATE
    $<$<Fortran_COMPILER_ID:Intel,IntelLLVM>:-nofor-main> $<$<Fortran_COMPILER_ID:NVHPC>:-Mnomain>)
endif()

if(CAIRN_TESTS)
  # The module's tests run twice: a copy or a stale value shows under one set of options or the
  # other.
  cairn_add_module(fortran_optimised STATIC -O3)
  cairn_add_module(fortran_checked STATIC -O0 $<$<Fortran_COMPILER_ID:GNU>:-fcheck=all>)
  file(GLOB sources CONFIGURE_DEPENDS tests/programs/fortran_*.F90)
  foreach(source IN LISTS sources)
    cmake_path(GET source STEM name)
    foreach(way optimised checked)
      cairn_add_fortran_program(program_${name}_${way} ${source} tests/programs/${name}_${way}
        fortran_${way})
    endforeach()
  endforeach()

  cairn_add_fortran_program(program_records tests/programs/records.F90 tests/programs/records)

  cmake_path(GET NETCDF_LIBRARY PARENT_PATH stack)
  find_library(NETCDFF_LIBRARY netcdff HINTS ${stack})
  find_path(NETCDFF_INCLUDE_DIR netcdf.mod HINTS ${NETCDF_INCLUDE_DIR})
  if(NETCDFF_LIBRARY AND NETCDFF_INCLUDE_DIR)
    cairn_add_fortran_program(program_mapl_reader tests/programs/mapl_reader.F90
      tests/programs/mapl_reader ${NETCDFF_LIBRARY})
    # CMake drops /usr/include from the include path, where gfortran does not look for modules.
    target_compile_options(program_mapl_reader PRIVATE -I${NETCDFF_INCLUDE_DIR})
  endif()
endif()
