# A model's own project, which test_install.py builds against an installed Cairn.
cmake_minimum_required(VERSION 3.21)
project(Model LANGUAGES C)
find_package(Cairn 0.1 REQUIRED)

foreach(library cairn cairn_static)
  add_executable(with_${library} model.c)
  target_link_libraries(with_${library} PRIVATE Cairn::${library})
endforeach()
