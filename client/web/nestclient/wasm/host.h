/* What the module imports from JavaScript, in src/library.ts. */
#ifndef WASM_HOST_H
#define WASM_HOST_H

#include <stddef.h>
#include <stdint.h>

#define IMPORT(name) __attribute__((import_module("host"), import_name(#name)))

IMPORT(random) void host_random(void *bytes, size_t size);
IMPORT(assertionFailed) void host_assertion_failed(const char *claim, const char *file, int line);

/* One WebSocket at a time, which is polled. */
IMPORT(connect) void host_connect(const char *url);
IMPORT(send) void host_send(const uint8_t *message, size_t size);
IMPORT(close) void host_close(uint32_t code);
IMPORT(bufferedBytes) size_t host_buffered_bytes(void);

/* How long it took to open, or -1 if it has not. */
IMPORT(openingMs) int32_t host_opening_ms(void);

/* Takes the oldest message and returns its size, or 0. One that does not fit is not copied. */
IMPORT(receive) size_t host_receive(uint8_t *message, size_t capacity);

/* 0 until it has closed. */
IMPORT(closeCode) uint32_t host_close_code(void);

#endif
