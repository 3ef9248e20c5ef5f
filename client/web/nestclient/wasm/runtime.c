/* What libsodium and libc would ask of an operating system. With its own sodium_init, the module
 * is spared every cipher that libsodium's would have set up. */
#include <assert.h>
#include <sodium.h>

#include "client/web/nestclient/wasm/host.h"

int sodium_init(void) {
    return 0;
}

void randombytes_buf(void *const buf, const size_t size) {
    host_random(buf, size);
}

void sodium_misuse(void) {
    __builtin_trap();
}

_Noreturn void __assert_fail(const char *claim, const char *file, int line, const char *function) {
    (void)function;
    host_assertion_failed(claim, file, line);
    __builtin_trap();
}
