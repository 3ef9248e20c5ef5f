#include "tests/fuzz/words.h"

#include <ctype.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

struct span {
    size_t start, size;
};

static bool is_in_word(uint8_t c) {
    return isalnum(c) || c == '_' || c == '.' || c == '-';
}

static bool is_in_item(uint8_t c) {
    return c != ';' && c != ',' && c != '\n';
}

static bool starts_number(uint8_t c) {
    return isdigit(c) || c == '-';
}

/* The first run of such characters that ends after `at`. Empty if there is none. */
static struct span find(const uint8_t *bytes, size_t size, size_t at, bool (*belongs)(uint8_t)) {
    while (at < size && !belongs(bytes[at]))
        at++;
    size_t end = at;
    while (end < size && belongs(bytes[end]))
        end++;
    while (at < size && at > 0 && belongs(bytes[at - 1]))
        at--;
    return (struct span){at, end - at};
}

void words_learn(const char *text) {
    const uint8_t *bytes = (const uint8_t *)text;
    size_t size = strlen(text);
    for (struct span word = {0};
         (word = find(bytes, size, word.start + word.size, is_in_word)).size > 0;) {
        char *copy = fuzz_text(bytes + word.start, word.size);
        if (!starts_number(bytes[word.start]))
            fuzz_add_word(copy);
        free(copy);
    }
}

static const char *choose_number(void) {
    /* clang-format off */
    static const char *const edges[] = {
        "0", "1", "-1", "2", "3", "0.5", "0.001", "1e-300", "8", "16", "17", "31", "64", "100",
        "-100", "255", "256", "1000", "1024", "8191", "65535", "65536", "1e6", "1e9", "2147483647",
        "2147483648", "4294967295", "4294967296", "1e15", "9223372036854775807", "1e300",
        "-9223372036854775808", "18446744073709551616", "nan", "inf", "-0",
    };
    /* clang-format on */
    return edges[fuzz_choose(COUNT_OF(edges))];
}

/* `with` may lie in `bytes`. */
static size_t replace(uint8_t *bytes, size_t size, size_t max_bytes, struct span old,
                      const void *with, size_t with_size) {
    if (size - old.size + with_size > max_bytes)
        return size;
    char *copy = fuzz_text(with, with_size);
    size_t end = old.start + old.size;
    memmove(bytes + old.start + with_size, bytes + end, size - end);
    memcpy(bytes + old.start, copy, with_size);
    free(copy);
    return size - old.size + with_size;
}

/* An item is a setting, a member or a line, with the mark that ends it. */
static struct span choose_item(const uint8_t *bytes, size_t size) {
    struct span item = find(bytes, size, fuzz_choose(size + 1), is_in_item);
    item.size += item.start + item.size < size;
    return item;
}

size_t words_mutate(uint8_t *bytes, size_t size, size_t max_bytes) {
    struct span word = find(bytes, size, fuzz_choose(size + 1), is_in_word);
    struct span other = find(bytes, size, fuzz_choose(size + 1), is_in_word);
    struct span item = choose_item(bytes, size);
    switch (fuzz_choose(8)) {
    case 0:
        return replace(bytes, size, max_bytes, item, "", 0);
    case 1:
        return replace(bytes, size, max_bytes, (struct span){choose_item(bytes, size).start, 0},
                       bytes + item.start, item.size);
    case 2:
        return replace(bytes, size, max_bytes, word, bytes + other.start, other.size);
    case 3:
    case 4: {
        const char *text = fuzz_choose_word();
        return replace(bytes, size, max_bytes, word, text, strlen(text));
    }
    default:
        while (word.size > 0 && !starts_number(bytes[word.start]))
            word = find(bytes, size, word.start + word.size, is_in_word);
        const char *number = choose_number();
        return replace(bytes, size, max_bytes, word.size > 0 ? word : other, number,
                       strlen(number));
    }
}
