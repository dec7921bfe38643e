# The library, compiled once and offered three ways:
#   cairn_objects   every internal function and header, for the command and the unit tests
#   cairn           the shared library
#   cairn_static    the static library
file(GLOB_RECURSE library_sources CONFIGURE_DEPENDS
  common/*.c config/*.c store/*.c comm/*.c server/*.c client/*.c adapters/*.c)

add_library(cairn_objects OBJECT ${library_sources})
set_target_properties(cairn_objects PROPERTIES C_VISIBILITY_PRESET hidden)

# Only the public headers are on a user's path: common/memory.h would hide the system's <memory.h>.
set(CAIRN_PUBLIC_HEADERS ${PROJECT_SOURCE_DIR}/client/cairn.h
                         ${PROJECT_SOURCE_DIR}/common/cairn_types.h)
set(CAIRN_PUBLIC_INCLUDE ${PROJECT_BINARY_DIR}/include)
file(MAKE_DIRECTORY ${CAIRN_PUBLIC_INCLUDE})
foreach(header IN LISTS CAIRN_PUBLIC_HEADERS)
  cmake_path(GET header FILENAME name)
  file(CREATE_LINK ${header} ${CAIRN_PUBLIC_INCLUDE}/${name} SYMBOLIC)
endforeach()

target_include_directories(cairn_objects PUBLIC ${PROJECT_SOURCE_DIR} ${CAIRN_PUBLIC_INCLUDE})
target_include_directories(cairn_objects SYSTEM PUBLIC ${CAIRN_DEPENDENCY_INCLUDES})
target_compile_definitions(cairn_objects PUBLIC CAIRN_VERSION="${PROJECT_VERSION}"
                                                $<$<BOOL:${CAIRN_PNETCDF}>:CAIRN_HAS_PNETCDF>)
target_link_libraries(cairn_objects PUBLIC MPI::MPI_C Threads::Threads
                                           ${CAIRN_DEPENDENCY_LIBRARIES})

add_library(cairn SHARED $<TARGET_OBJECTS:cairn_objects>)
set_target_properties(cairn PROPERTIES
  VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})

# An archive ignores visibility, and names such as "allocate" would collide with a model's. Joining
# the objects into one lets its hidden symbols become local.
set(joined ${PROJECT_BINARY_DIR}/cairn.o)
add_custom_command(OUTPUT ${joined}
  COMMAND ${CMAKE_LINKER} -r -o ${joined} $<TARGET_OBJECTS:cairn_objects>
  COMMAND ${CMAKE_OBJCOPY} --localize-hidden ${joined}
  DEPENDS cairn_objects $<TARGET_OBJECTS:cairn_objects>
  COMMAND_EXPAND_LISTS VERBATIM)
add_library(cairn_static STATIC ${joined})
set_target_properties(cairn_static PROPERTIES OUTPUT_NAME cairn)

foreach(library cairn cairn_static)
  add_library(Cairn::${library} ALIAS ${library})
  set_target_properties(${library} PROPERTIES LINKER_LANGUAGE C
    LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib
    ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
  target_include_directories(${library} INTERFACE
    $<BUILD_INTERFACE:${CAIRN_PUBLIC_INCLUDE}> $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
  target_link_libraries(${library}
    PUBLIC MPI::MPI_C PRIVATE Threads::Threads ${CAIRN_DEPENDENCY_LIBRARIES})
endforeach()

if(CAIRN_COVERAGE)
  target_sources(cairn_objects PRIVATE tests/coverage.c)
  target_compile_options(cairn_objects PRIVATE --coverage -fprofile-update=atomic)
  target_compile_definitions(cairn_objects PRIVATE MPI_Abort=cairn_count_and_abort)
  foreach(library cairn cairn_static cairn_objects)
    target_link_options(${library} PUBLIC --coverage)
  endforeach()
  target_link_options(cairn PRIVATE -Wl,--exclude-libs,libgcov.a)
endif()
