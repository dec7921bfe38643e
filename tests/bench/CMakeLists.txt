# One program for each system, over one harness.
file(GLOB harness_sources CONFIGURE_DEPENDS harness/*.c)
set(borrowed abort.c failure.c memory.c system.c)
list(TRANSFORM borrowed PREPEND ${PROJECT_SOURCE_DIR}/common/)
add_library(bench_harness STATIC ${harness_sources} ${borrowed})
target_include_directories(bench_harness PUBLIC ${PROJECT_SOURCE_DIR})
target_include_directories(bench_harness SYSTEM PUBLIC ${NETCDF_INCLUDE_DIR})
target_link_libraries(bench_harness PUBLIC MPI::MPI_C Threads::Threads ${NETCDF_LIBRARY} m)

# Making and checking values is most of a run's overhead, unless it is vectorised.
set_source_files_properties(harness/values.c PROPERTIES COMPILE_OPTIONS -O3)

add_library(bench_model STATIC model.c)
target_link_libraries(bench_model PUBLIC bench_harness cairn)
cairn_add_programs(cairn*.c bench_ tests/bench bench_model)
cairn_add_programs(check.c bench_ tests/bench bench_harness)
cairn_add_programs(gatherv.c bench_ tests/bench bench_harness)

# A peer counts only if it lies beside this netCDF, so that every system has the same stack.
cmake_path(GET NETCDF_LIBRARY PARENT_PATH stack)
find_library(PIO_LIBRARY pioc HINTS ${stack} NO_DEFAULT_PATH)
if(PIO_LIBRARY)
  cairn_add_programs(pio.c bench_ tests/bench bench_harness ${PIO_LIBRARY})
endif()
find_library(ADIOS2_C_LIBRARY adios2_c HINTS ${stack} NO_DEFAULT_PATH)
find_library(ADIOS2_MPI_LIBRARY adios2_c_mpi HINTS ${stack} NO_DEFAULT_PATH)
if(ADIOS2_C_LIBRARY AND ADIOS2_MPI_LIBRARY)
  cairn_add_programs(adios2.c bench_ tests/bench
    bench_harness ${ADIOS2_MPI_LIBRARY} ${ADIOS2_C_LIBRARY})
  target_compile_definitions(bench_adios2 PRIVATE ADIOS2_USE_MPI=1)
endif()
