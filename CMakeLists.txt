cmake_minimum_required(VERSION 3.21)
project(Cairn VERSION 0.2.0 LANGUAGES C
        DESCRIPTION "Checkpoint and restart for MPI models")

option(CAIRN_TESTS "Build the tests; needs cmocka and a Python with pytest" OFF)
option(CAIRN_EXAMPLES "Build the examples" ${PROJECT_IS_TOP_LEVEL})
option(CAIRN_BENCH "Build the benchmark" OFF)
set(CAIRN_SANITIZE "" CACHE STRING "Sanitizers, as -fsanitize takes them")
option(CAIRN_WERROR "Make warnings errors" OFF)

include(GNUInstallDirs)
include(cmake/Compiler.cmake)
include(cmake/Dependencies.cmake)
include(cmake/Library.cmake)
include(cmake/Install.cmake)

# One program for each source that matches pattern, built into directory, and named <prefix><name>
# as a target. The remaining arguments are its libraries.
function(cairn_add_programs pattern prefix directory)
  file(GLOB sources CONFIGURE_DEPENDS ${pattern})
  foreach(source IN LISTS sources)
    cmake_path(GET source STEM name)
    add_executable(${prefix}${name} ${source})
    target_link_libraries(${prefix}${name} PRIVATE ${ARGN})
    set_target_properties(${prefix}${name} PROPERTIES
      OUTPUT_NAME ${name} RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${directory})
  endforeach()
endfunction()

file(GLOB command_sources CONFIGURE_DEPENDS tools/*.c)
if(EXISTS ${PROJECT_SOURCE_DIR}/tools/CMakeLists.txt)
  add_subdirectory(tools)
else()
  add_executable(cairn_command ${command_sources})
  target_link_libraries(cairn_command PRIVATE cairn_objects)
  set_target_properties(cairn_command PROPERTIES
    OUTPUT_NAME cairn RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
  install(TARGETS cairn_command)
endif()

if(CAIRN_EXAMPLES)
  cairn_add_programs(examples/*.c example_ bin cairn m)
endif()
if(CAIRN_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
if(CAIRN_BENCH)
  add_subdirectory(tests/bench)
endif()

include(cmake/Fortran.cmake OPTIONAL)
