#include "server/agones/agones_address.h"

#include <arpa/inet.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include "server/util/log.h"
#include "server/util/thread.h"

#define PORT_NAME "game"

enum { HOST_MAX_BYTES = 253, PLACE_SIZE = HOST_MAX_BYTES + sizeof ":65535" };

struct name_lookup {
    atomic_bool is_let_go; /* by the thread or by its starter; the second to let go frees it */
    char place[PLACE_SIZE];
    struct address address;
    const char *cause; /* NULL if it was found */
};

static const char *text_of(const json_t *object, const char *key) {
    const char *text = json_string_value(json_object_get(object, key));
    return text ? text : "";
}

static bool is_ipv4(const char *host) {
    return inet_pton(AF_INET, host, &(struct in_addr){0}) == 1;
}

/* Numbers before names: inside a cloud, a node's public name may resolve to its private address. */
static const char *choose_host(const json_t *status) {
    const json_t *list = json_object_get(status, "addresses");
    const char *internal = NULL;
    bool has_external = false;
    for (size_t i = 0; i < json_array_size(list); i++) {
        const char *type = text_of(json_array_get(list, i), "type");
        const char *host = text_of(json_array_get(list, i), "address");
        if (strcmp(type, "ExternalIP") == 0 && is_ipv4(host))
            return host;
        if (strcmp(type, "InternalIP") == 0 && is_ipv4(host) && !internal)
            internal = host;
        has_external |= strcmp(type, "ExternalIP") == 0 || strcmp(type, "ExternalDNS") == 0;
    }
    return internal && !has_external ? internal : text_of(status, "address");
}

/* 0 if there is none. */
static uint16_t choose_port(const json_t *status) {
    const json_t *list = json_object_get(status, "ports");
    const json_t *chosen = json_array_get(list, 0);
    for (size_t i = 0; i < json_array_size(list); i++)
        if (strcmp(text_of(json_array_get(list, i), "name"), PORT_NAME) == 0)
            chosen = json_array_get(list, i);
    json_int_t port = json_integer_value(json_object_get(chosen, "port"));
    return port > 0 && port <= UINT16_MAX ? (uint16_t)port : 0;
}

static void complain(struct agones_address *address, const char *host, const char *cause) {
    if (!address->has_complained)
        log_warning("agones: no public address from \"%.*s\": %s; until fleet.address gives one, "
                    "other servers cannot send players here",
                    HOST_MAX_BYTES, host, cause);
    address->has_complained = true;
}

static void let_go(struct name_lookup *lookup) {
    if (atomic_exchange(&lookup->is_let_go, true))
        free(lookup);
}

static void *look_up(void *argument) {
    struct name_lookup *lookup = argument;
    const char *cause = NULL;
    if (!address_resolve(lookup->place, &lookup->address, &cause))
        lookup->cause = cause;
    let_go(lookup);
    return NULL;
}

static struct name_lookup *start_lookup(const char place[PLACE_SIZE]) {
    struct name_lookup *lookup = calloc(1, sizeof *lookup);
    if (!lookup)
        return NULL;
    memcpy(lookup->place, place, PLACE_SIZE);
    pthread_t thread;
    if (thread_start(&thread, "nestd-lookup", look_up, lookup) != 0) {
        free(lookup);
        return NULL;
    }
    pthread_detach(thread);
    return lookup;
}

static void collect_lookup(struct agones_address *address) {
    const struct name_lookup *lookup = address->lookup;
    if (!atomic_load(&lookup->is_let_go))
        return;
    if (lookup->cause)
        complain(address, lookup->place, lookup->cause);
    else
        address->found = lookup->address;
    agones_address_abandon(address);
}

static const char *find_fault(const char *host, uint16_t port) {
    if (strchr(host, ':'))
        return "nestd speaks only IPv4";
    if (strlen(host) > HOST_MAX_BYTES)
        return "that is too long for a host name";
    return port == 0 ? "the GameServer has no port" : NULL;
}

void agones_address_read(struct agones_address *address, const json_t *status) {
    if (address->lookup) {
        collect_lookup(address);
        return;
    }
    const char *host = choose_host(status);
    if (host[0] == '\0') {
        /* Agones may fill it in as late as the step to Ready. */
        const char *state = text_of(status, "state");
        if (strcmp(state, "Ready") == 0 || strcmp(state, "Allocated") == 0)
            complain(address, host, "the GameServer has no address");
        return;
    }
    uint16_t port = choose_port(status);
    const char *fault = find_fault(host, port);
    if (fault) {
        complain(address, host, fault);
        return;
    }
    char place[PLACE_SIZE] = "";
    (void)snprintf(place, sizeof place, "%.*s:%u", HOST_MAX_BYTES, host, port);
    if (is_ipv4(host) && address_parse(place, &address->found))
        return;
    address->lookup = start_lookup(place);
    if (!address->lookup)
        complain(address, host, "cannot start a thread to look it up");
}

void agones_address_abandon(struct agones_address *address) {
    if (address->lookup)
        let_go(address->lookup);
    address->lookup = NULL;
}
