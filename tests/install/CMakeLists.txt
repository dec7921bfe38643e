# A model's own project, in the one language that LANGUAGE names. It takes an installed Cairn, or
# the one at the git URL in CAIRN_URL.
cmake_minimum_required(VERSION 3.21)
project(Model LANGUAGES ${LANGUAGE})

if(CAIRN_URL)
  include(FetchContent)
  FetchContent_Declare(Cairn GIT_REPOSITORY ${CAIRN_URL} GIT_TAG main)
  FetchContent_MakeAvailable(Cairn)
else()
  find_package(Cairn 0.1 REQUIRED) # any later 0.x will do
endif()

if(LANGUAGE STREQUAL "Fortran")
  add_executable(model model.F90)
  target_link_libraries(model PRIVATE Cairn::fortran)
else()
  set_source_files_properties(model.c PROPERTIES LANGUAGE ${LANGUAGE})
  add_executable(model model.c)
  target_link_libraries(model PRIVATE Cairn::cairn)
  add_executable(static_model model.c)
  target_link_libraries(static_model PRIVATE Cairn::cairn_static)
endif()
