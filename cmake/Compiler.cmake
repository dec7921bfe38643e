# The language, the warnings and the sanitizers, for every target.
get_property(multi_config GLOBAL PROPERTY GENERATOR_IS_MULTI_CONFIG)
if(PROJECT_IS_TOP_LEVEL AND NOT multi_config AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE RelWithDebInfo CACHE STRING "The kind of build" FORCE)
endif()
# Within a project that chooses no kind of build, Cairn's copies would otherwise go unoptimised.
add_compile_options($<$<CONFIG:>:-O2>)

set(CMAKE_C_STANDARD 11)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
add_compile_definitions($<$<COMPILE_LANGUAGE:C>:_GNU_SOURCE>)

set(warnings -Wall -Wextra -Wpedantic -Wstrict-prototypes -Wmissing-prototypes -Wundef)
add_compile_options("$<$<COMPILE_LANG_AND_ID:C,GNU,Clang,IntelLLVM>:${warnings}>")
# A variable may have its type's name, which GCC's plain -Wshadow forbids.
add_compile_options($<$<COMPILE_LANG_AND_ID:C,GNU>:-Wshadow=local>
                    $<$<COMPILE_LANG_AND_ID:C,Clang>:-Wshadow>)
if(CAIRN_WERROR)
  add_compile_options(-Werror)
endif()

if(CAIRN_SANITIZE)
  add_compile_options(-fsanitize=${CAIRN_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer)
  add_link_options(-fsanitize=${CAIRN_SANITIZE})
endif()
