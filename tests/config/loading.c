#include "tests/config/loading.h"

#include <string.h>

static void keep(void *context, enum config_severity severity, const char *message) {
    struct loading *loading = context;
    loading->errors += severity == CONFIG_ERROR;
    loading->warnings += severity == CONFIG_WARNING;
    size_t length = strlen(loading->messages);
    (void)snprintf(loading->messages + length, sizeof loading->messages - length, "%s\n", message);
}

const struct loading *load_source(struct config_source source) {
    static struct loading loading;
    config_free(loading.config);
    loading = (struct loading){0};
    loading.config = config_load(&source, keep, &loading);
    return &loading;
}

const struct loading *load_text(const char *text, const char *override) {
    return load_source((struct config_source){"test.conf", text, &override, override ? 1 : 0});
}

void expect_clean(const struct loading *loading) {
    ck_assert_str_eq(loading->messages, "");
    ck_assert_ptr_nonnull(loading->config);
}

void expect_said(const struct loading *loading, const char *words) {
    ck_assert_msg(strstr(loading->messages, words), "no \"%s\" in: %.900s", words,
                  loading->messages);
}

void expect_refused(const struct loading *loading, const char *words) {
    expect_said(loading, words);
    ck_assert_ptr_null(loading->config);
}
