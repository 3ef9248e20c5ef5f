#include "tests/support/test.h"
#include "transport/url.h"

TEST(a_url_has_one_form_as_an_endpoint) {
    static const char *const cases[][2] = {
        {"HTTPS://Play.Example.org", "wss://play.example.org/"},
        {"wss://example.org:443/A/b?c=d", "wss://example.org/A/b?c=d"},
        {"http://127.0.0.1:27452/", "ws://127.0.0.1:27452/"},
        {"ws://[2001:DB8::7]:443", "ws://[2001:db8::7]:443/"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct endpoint endpoint;
        ck_assert(endpoint_from_url(cases[i][0], &endpoint));
        ck_assert_str_eq(endpoint.url, cases[i][1]);
    }
}

TEST(what_is_no_url_of_one_host_is_refused) {
    static const char *const cases[] = {"",
                                        "example.org",
                                        "ftp://example.org",
                                        "ws://",
                                        "ws://a:0",
                                        "ws://a:65536",
                                        "ws://a:",
                                        "ws://a:1x",
                                        "ws://user@a",
                                        "ws://a/#b",
                                        "ws://a/b c",
                                        "ws://a/\r\nB: c",
                                        "ws://[::1",
                                        "ws://[a]",
                                        "ws://::1",
                                        "ws://caf\xc3\xa9",
                                        "ws://0.0.0.0",
                                        "ws://224.0.0.1"};
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        ck_assert_msg(!endpoint_from_url(cases[i], &(struct endpoint){0}), "%s", cases[i]);
    char longest[URL_SIZE] = "ws://";
    memset(longest + strlen(longest), 'a', URL_SIZE - 2 - strlen(longest));
    ck_assert(endpoint_from_url(longest, &(struct endpoint){0}));
    longest[URL_SIZE - 2] = 'a';
    ck_assert(!endpoint_from_url(longest, &(struct endpoint){0}));
}

TEST(an_origin_is_listed_by_its_scheme_host_and_port) {
    const char *list = "https://example.org/,http://localhost:5173  https://*.games.example";
    ck_assert(origin_list_is_valid(list));
    static const char *const listed[] = {"https://example.org", "http://localhost:5173",
                                         "https://a.b.games.example"};
    static const char *const others[] = {"http://example.org",
                                         "https://example.org:444",
                                         "https://a.example.org",
                                         "https://example.org.evil",
                                         "https://games.example",
                                         "https://evilgames.example",
                                         "null",
                                         ""};
    for (size_t i = 0; i < COUNT_OF(listed); i++)
        ck_assert_msg(origin_list_contains(list, listed[i]), "%s", listed[i]);
    for (size_t i = 0; i < COUNT_OF(others); i++)
        ck_assert_msg(!origin_list_contains(list, others[i]), "%s", others[i]);
    ck_assert(origin_list_contains("*", "null") &&
              !origin_list_contains("", "https://example.org"));
    ck_assert(!origin_list_is_valid("example.org") &&
              !origin_list_is_valid("https://example.org/a") &&
              !origin_list_is_valid("https://a*.org"));
}
