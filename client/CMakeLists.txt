# libnestclient alone, for any system. From a game's own build:
#
#     add_subdirectory(nestd/client nestclient)
#     target_link_libraries(game PRIVATE nestclient)    # or nestclient_static
cmake_minimum_required(VERSION 3.18)
get_filename_component(root .. ABSOLUTE)
file(STRINGS ${root}/configure.ac version REGEX "^AC_INIT")
string(REGEX MATCH "[0-9.]+" version "${version}")
project(nestclient VERSION ${version} LANGUAGES C)
if(MSVC)
  message(FATAL_ERROR "Build libnestclient with MinGW or clang, or link the Windows SDK's DLL.")
endif()
if(CMAKE_SOURCE_DIR STREQUAL PROJECT_SOURCE_DIR AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
set(CMAKE_POSITION_INDEPENDENT_CODE ON)

file(GLOB sources CONFIGURE_DEPENDS *.c ${root}/proto/*.c ${root}/transport/*.c)
list(FILTER sources EXCLUDE REGEX "/(mux|socket_address|udp|websocket)\\.c$") # for Linux alone
add_library(nestclient_objects OBJECT ${sources})
set_target_properties(nestclient_objects PROPERTIES C_STANDARD 11 C_EXTENSIONS ON)
file(CONFIGURE OUTPUT config.h CONTENT "#define PACKAGE_VERSION \"${version}\"\n")
target_include_directories(nestclient_objects PRIVATE ${PROJECT_BINARY_DIR} ${root})
target_compile_definitions(nestclient_objects PRIVATE _GNU_SOURCE _USE_MATH_DEFINES)
# Whatever the game's own flags, prediction must give the server's very bits, and asserts stay.
target_compile_options(nestclient_objects PRIVATE
  -fno-fast-math -ffp-contract=off -fno-math-errno -UNDEBUG -ffunction-sections -fdata-sections)

# The source archive comes with the generated messages, and the sources of the dependencies.
if(EXISTS ${root}/deps)
  include(deps/compile.cmake)
else()
  find_package(PkgConfig REQUIRED)
  pkg_check_modules(NEST_DEPS REQUIRED IMPORTED_TARGET GLOBAL libprotobuf-c libsodium libutf8proc)
  set(libraries PkgConfig::NEST_DEPS)
  target_link_libraries(nestclient_objects PRIVATE ${libraries})
  find_program(NEST_PROTOC protoc-c REQUIRED)
  add_custom_command(OUTPUT proto/nest.pb-c.c proto/nest.pb-c.h DEPENDS ${root}/proto/nest.proto
    COMMAND ${NEST_PROTOC} --proto_path=${root} --c_out=. ${root}/proto/nest.proto)
  target_sources(nestclient_objects PRIVATE proto/nest.pb-c.c)
endif()

configure_file(nestclient.h include/nestclient.h COPYONLY) # apart from our private headers
add_library(nestclient SHARED $<TARGET_OBJECTS:nestclient_objects>)
add_library(nestclient_static STATIC EXCLUDE_FROM_ALL $<TARGET_OBJECTS:nestclient_objects>)
foreach(target nestclient nestclient_static)
  target_link_libraries(${target} PRIVATE ${libraries} $<IF:$<BOOL:${WIN32}>,ws2_32,m>)
  target_include_directories(${target} INTERFACE
    $<BUILD_INTERFACE:${PROJECT_BINARY_DIR}/include> $<INSTALL_INTERFACE:include>)
endforeach()

# It exports the functions that the header declares, and nothing else.
file(READ nestclient.h header)
string(REGEX MATCHALL "nest_[a-z0-9_]+\\(" functions "${header}")
string(REPLACE "(" "" functions "${functions}")
list(REMOVE_DUPLICATES functions)
if(WIN32)
  list(JOIN functions "\n" exports)
  file(CONFIGURE OUTPUT nestclient.def CONTENT "LIBRARY nestclient\nEXPORTS\n${exports}\n")
  target_sources(nestclient PRIVATE ${PROJECT_BINARY_DIR}/nestclient.def)
  set_target_properties(nestclient PROPERTIES PREFIX "" IMPORT_PREFIX "" IMPORT_SUFFIX .lib)
  target_link_options(nestclient PRIVATE $<$<BOOL:${MINGW}>:-static-libgcc>)
elseif(APPLE)
  list(JOIN functions "\n_" exports)
  file(CONFIGURE OUTPUT exports CONTENT "_${exports}\n")
  target_link_options(nestclient PRIVATE
    LINKER:-dead_strip,-exported_symbols_list,${PROJECT_BINARY_DIR}/exports)
else()
  file(CONFIGURE OUTPUT exports CONTENT "NESTCLIENT_0 { global: ${functions}; local: *; };\n")
  target_link_options(nestclient PRIVATE
    LINKER:--gc-sections,--no-undefined,--version-script=${PROJECT_BINARY_DIR}/exports)
  set_target_properties(nestclient PROPERTIES SOVERSION 0)
endif()

install(TARGETS nestclient EXPORT nestclient)
install(FILES nestclient.h TYPE INCLUDE)
install(EXPORT nestclient FILE nestclient-config.cmake DESTINATION lib/cmake/nestclient)
