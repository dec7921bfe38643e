# The target `scale`: the library's own sources and a model, for SimGrid's MPI in place of the real
# one. PnetCDF is left out, since it is linked to the real one.
find_program(SMPIRUN smpirun)
cmake_path(GET SMPIRUN PARENT_PATH programs)
find_path(SMPI_INCLUDE_DIR smpi/smpi.h HINTS ${programs}/../include)
find_library(SIMGRID_LIBRARY simgrid HINTS ${programs}/../lib)
if(NOT SMPIRUN OR NOT SMPI_INCLUDE_DIR OR NOT SIMGRID_LIBRARY)
  return()
endif()

add_library(simulated_mpi INTERFACE)
target_include_directories(simulated_mpi INTERFACE ${PROJECT_SOURCE_DIR} ${CAIRN_PUBLIC_INCLUDE})
target_include_directories(simulated_mpi SYSTEM INTERFACE
  ${SMPI_INCLUDE_DIR}/smpi ${SMPI_INCLUDE_DIR} ${CAIRN_DEPENDENCY_INCLUDES})
set(libraries ${CAIRN_DEPENDENCY_LIBRARIES})
list(REMOVE_ITEM libraries ${PNETCDF_LIBRARY} "")
target_link_libraries(simulated_mpi INTERFACE ${SIMGRID_LIBRARY} Threads::Threads ${libraries})

add_library(simulated_cairn OBJECT ${library_sources})
target_compile_definitions(simulated_cairn PRIVATE CAIRN_VERSION="${PROJECT_VERSION}")
target_link_libraries(simulated_cairn PUBLIC simulated_mpi)
set_target_properties(simulated_cairn PROPERTIES EXPORT_COMPILE_COMMANDS OFF) # or it is linted twice

file(GLOB sources CONFIGURE_DEPENDS *.c)
add_library(scale MODULE ${sources})
target_link_libraries(scale PRIVATE simulated_cairn)
set(wrapped
  clock_gettime nanosleep pthread_create pthread_cond_wait pthread_cond_timedwait
  pthread_cond_signal pthread_cond_broadcast # by threads.c
  malloc calloc realloc strdup vasprintf free mmap munmap) # by heap.c
list(TRANSFORM wrapped PREPEND LINKER:--wrap=)
# -Bsymbolic has the library call the MPI functions of traffic.c, and not SimGrid's.
target_link_options(scale PRIVATE ${wrapped} LINKER:-Bsymbolic LINKER:-z,defs)

add_library(stopwatch MODULE shims/stopwatch.c)
target_link_libraries(stopwatch PRIVATE ${CMAKE_DL_LIBS})
add_dependencies(scale stopwatch)
