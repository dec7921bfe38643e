# Every test is found by its place and name, so a new one needs no change here.
cairn_find(CMOCKA cmocka cmocka.h cmocka)
if(NOT CAIRN_PYTHON)
  cairn_find_python()
endif()

add_library(unit_support INTERFACE)
target_include_directories(unit_support SYSTEM INTERFACE ${CMOCKA_INCLUDE_DIR})
# cmocka 2 deprecates assertions whose successors cmocka 1 lacks.
target_compile_options(unit_support INTERFACE -Wno-deprecated-declarations)
target_link_libraries(unit_support INTERFACE ${CMOCKA_LIBRARY})
cairn_add_programs(unit/test_*.c unit_ tests/unit cairn_objects unit_support)
file(GLOB unit_tests CONFIGURE_DEPENDS unit/test_*.c)
foreach(source IN LISTS unit_tests)
  cmake_path(GET source STEM name)
  add_test(NAME unit/${name} COMMAND unit_${name})
  set_tests_properties(unit/${name} PROPERTIES TIMEOUT 300)
endforeach()

# Test programs may use the library's dependencies too, to make files or to look inside them.
add_library(program_support INTERFACE)
target_include_directories(program_support INTERFACE ${PROJECT_SOURCE_DIR})
target_include_directories(program_support SYSTEM INTERFACE ${CAIRN_DEPENDENCY_INCLUDES})
target_link_libraries(program_support INTERFACE Threads::Threads ${CAIRN_DEPENDENCY_LIBRARIES})
cairn_add_programs(programs/*.c program_ tests/programs cairn program_support)
find_package(OpenMP QUIET COMPONENTS C)
if(OpenMP_C_FOUND AND NOT CAIRN_SANITIZE STREQUAL "thread") # which cannot see OpenMP's barriers
  target_link_libraries(program_coexistence_mpi PRIVATE OpenMP::OpenMP_C)
else()
  target_compile_options(program_coexistence_mpi PRIVATE -Wno-unknown-pragmas)
endif()

file(GLOB shims CONFIGURE_DEPENDS programs/shims/*.c)
foreach(source IN LISTS shims)
  cmake_path(GET source STEM name)
  add_library(shim_${name} MODULE ${source})
  target_include_directories(shim_${name} PRIVATE ${PROJECT_SOURCE_DIR})
  target_link_libraries(shim_${name} PRIVATE MPI::MPI_C Threads::Threads ${CMAKE_DL_LIBS})
  set_target_properties(shim_${name} PROPERTIES
    OUTPUT_NAME ${name} LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/programs)
  if(CAIRN_SANITIZE) # a shim is loaded before the sanitizer's runtime, or without it
    target_compile_options(shim_${name} PRIVATE -fno-sanitize=all)
    target_link_options(shim_${name} PRIVATE -fno-sanitize=all)
  endif()
endforeach()

set(environment
  CAIRN_BUILD=${PROJECT_BINARY_DIR} CAIRN_MPIEXEC=${MPIEXEC_EXECUTABLE}
  # Open MPI 4 and 5: allow root and more ranks than cores, and use shared memory alone.
  OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1
  OMPI_MCA_rmaps_base_oversubscribe=1 PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe
  OMPI_MCA_mpi_yield_when_idle=1 OMPI_MCA_pml=ob1 OMPI_MCA_btl=self,vader
  # The same for MPICH.
  MPIR_CVAR_CH4_PROGRESS_THROTTLE=1 UCX_TLS=self,sm
  # A test that limits the size of files limits gcov's too.
  GCOV_ERROR_FILE=/dev/null
  # MPI's own leaks would drown any other; the unit tests keep the leak check.
  ASAN_OPTIONS=detect_leaks=0:verify_asan_link_order=0 UBSAN_OPTIONS=print_stacktrace=1)
file(GLOB python_tests CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} */test_*.py)
foreach(script IN LISTS python_tests)
  cmake_path(REMOVE_EXTENSION script OUTPUT_VARIABLE name)
  add_test(NAME ${name} COMMAND ${CAIRN_PYTHON} -m pytest tests/${script}
           WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
  # pytest exits with 5 when every case of a file is slow, and so left out.
  set_tests_properties(${name} PROPERTIES ENVIRONMENT "${environment}" SKIP_RETURN_CODE 5)
endforeach()
