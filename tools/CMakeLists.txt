# The cairn command.
file(GLOB sources CONFIGURE_DEPENDS *.c)
add_executable(cairn_command ${sources})
target_link_libraries(cairn_command PRIVATE cairn_objects)
set_target_properties(cairn_command PROPERTIES
  OUTPUT_NAME cairn RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
install(TARGETS cairn_command)
