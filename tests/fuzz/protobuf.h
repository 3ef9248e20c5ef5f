/* Mutates a message a field at a time. libprotobuf-c is not instrumented, so libFuzzer alone would
 * seldom get past it. */
#ifndef TESTS_FUZZ_PROTOBUF_H
#define TESTS_FUZZ_PROTOBUF_H

#include "proto/wire.h"

/* Returns the new size. Bytes that are no such message count as an empty one. */
size_t protobuf_mutate(const ProtobufCMessageDescriptor *type, uint8_t *bytes, size_t size,
                       size_t max_bytes);

#endif
