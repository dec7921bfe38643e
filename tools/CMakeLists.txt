# The cairn command, with the module that paints its plots, its man page and its completion.
cairn_find(GD gdlib gd.h gd)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
list(FILTER sources EXCLUDE REGEX "/plotting/paint\\.c$")
add_executable(cairn_command ${sources})
target_link_libraries(cairn_command PRIVATE cairn_objects ${CMAKE_DL_LIBS})
set_target_properties(cairn_command PROPERTIES
  OUTPUT_NAME cairn RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
install(TARGETS cairn_command)

# The program finds the module by the same relative path in the build and once installed.
set(from_program ../lib/cairn)
add_library(cairn_painter MODULE plotting/paint.c)
target_include_directories(cairn_painter PRIVATE ${PROJECT_SOURCE_DIR})
target_include_directories(cairn_painter SYSTEM PRIVATE ${GD_INCLUDE_DIR})
target_link_libraries(cairn_painter PRIVATE ${GD_LIBRARY} m)
set_target_properties(cairn_painter PROPERTIES PREFIX "" OUTPUT_NAME painter
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin/${from_program})
target_compile_definitions(cairn_command PRIVATE
  CAIRN_PAINTER="${from_program}/$<TARGET_FILE_NAME:cairn_painter>")
add_dependencies(cairn_command cairn_painter)
cmake_path(SET destination NORMALIZE ${CMAKE_INSTALL_BINDIR}/${from_program})
install(TARGETS cairn_painter DESTINATION ${destination})

# These come from running the program, which a build for another machine cannot do.
if(NOT CMAKE_CROSSCOMPILING)
  add_custom_command(OUTPUT cairn.1 cairn.bash
    COMMAND cairn_command --man > cairn.1
    COMMAND cairn_command --completion > cairn.bash
    DEPENDS cairn_command)
  add_custom_target(cairn_manual ALL DEPENDS cairn.1 cairn.bash)
  install(FILES ${CMAKE_CURRENT_BINARY_DIR}/cairn.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
  install(FILES ${CMAKE_CURRENT_BINARY_DIR}/cairn.bash RENAME cairn
          DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)
endif()
