# The Godot add-on's library, with libnestclient inside it. Build it from the source archive, which
# has generated/.
cmake_minimum_required(VERSION 3.21)
project(nest_godot LANGUAGES C)
if(NOT EXISTS ${PROJECT_SOURCE_DIR}/generated/types.c)
  message(FATAL_ERROR "generated/types.c is missing; use ./dev sdk, or the source archive.")
endif()
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
add_subdirectory(.. nestclient)

file(GLOB sources CONFIGURE_DEPENDS src/*.c generated/*.c)
add_library(nest_godot SHARED ${sources})
set_target_properties(nest_godot PROPERTIES C_STANDARD 17)
target_include_directories(nest_godot PRIVATE ../..)
target_link_libraries(nest_godot PRIVATE nestclient_static)

# It exports its entry alone, so its ENet and the engine's never meet.
if(WIN32)
  set_target_properties(nest_godot PROPERTIES PREFIX "")
  target_link_options(nest_godot PRIVATE $<$<BOOL:${MINGW}>:-static-libgcc>)
elseif(APPLE)
  target_link_options(nest_godot PRIVATE LINKER:-dead_strip,-exported_symbol,_nest_godot_init)
else()
  file(CONFIGURE OUTPUT exports CONTENT "{ global: nest_godot_init; local: *; };\n")
  target_link_options(nest_godot PRIVATE
    LINKER:--gc-sections,--no-undefined,--version-script=${PROJECT_BINARY_DIR}/exports)
endif()
