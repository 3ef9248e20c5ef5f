# Compiles the dependencies into the library, from the tarballs of sources.txt as unpacked in deps/.
# libsodium is its portable C alone: a client seals a few dozen small messages a second.
file(GLOB protobuf_c ${root}/deps/protobuf-c-*)
file(GLOB sodium ${root}/deps/libsodium-*/src/libsodium)
file(GLOB utf8proc ${root}/deps/utf8proc-*)

file(GLOB_RECURSE theirs ${sodium}/*.c)
list(APPEND theirs ${protobuf_c}/protobuf-c/protobuf-c.c ${utf8proc}/utf8proc.c)
target_sources(nestclient_objects PRIVATE ${theirs})
set_source_files_properties(${theirs} PROPERTIES COMPILE_OPTIONS -w
  INCLUDE_DIRECTORIES ${sodium}/include/sodium
  COMPILE_DEFINITIONS "CONFIGURED;HAVE_ATOMIC_OPS;HAVE_INLINE_ASM")

target_include_directories(nestclient_objects SYSTEM PRIVATE
  ${protobuf_c} ${sodium}/include ${utf8proc})
target_compile_definitions(nestclient_objects PRIVATE SODIUM_STATIC UTF8PROC_STATIC)
