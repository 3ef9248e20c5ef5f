#include "server/agones/public_address.h"

#include <arpa/inet.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include "server/util/log.h"
#include "server/util/thread.h"

#define PORT_NAME "game"

enum { HOST_MAX_BYTES = 253, ENDPOINT_SIZE = HOST_MAX_BYTES + sizeof ":65535" };

struct name_lookup {
    atomic_bool is_released; /* by the thread or by its starter; the second to do so frees it */
    char endpoint[ENDPOINT_SIZE];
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

static void warn_once(struct public_address *address, const char *host, const char *cause) {
    if (!address->has_warned)
        log_warning("agones: no public address from \"%.*s\": %s; until fleet.address gives one, "
                    "other servers cannot send players here",
                    HOST_MAX_BYTES, host, cause);
    address->has_warned = true;
}

static void release_lookup(struct name_lookup *lookup) {
    if (atomic_exchange(&lookup->is_released, true))
        free(lookup);
}

static void *look_up(void *argument) {
    struct name_lookup *lookup = argument;
    const char *cause = NULL;
    if (!address_resolve(lookup->endpoint, &lookup->address, &cause))
        lookup->cause = cause;
    release_lookup(lookup);
    return NULL;
}

static struct name_lookup *start_lookup(const char endpoint[ENDPOINT_SIZE]) {
    struct name_lookup *lookup = calloc(1, sizeof *lookup);
    if (!lookup)
        return NULL;
    memcpy(lookup->endpoint, endpoint, ENDPOINT_SIZE);
    pthread_t thread;
    if (thread_start(&thread, "nestd-lookup", look_up, lookup) != 0) {
        free(lookup);
        return NULL;
    }
    pthread_detach(thread);
    return lookup;
}

static void collect_lookup(struct public_address *address) {
    const struct name_lookup *lookup = address->lookup;
    if (!atomic_load(&lookup->is_released))
        return;
    if (lookup->cause)
        warn_once(address, lookup->endpoint, lookup->cause);
    else
        address->found = lookup->address;
    public_address_abandon(address);
}

static const char *find_fault(const char *host, uint16_t port) {
    if (strchr(host, ':'))
        return "nestd speaks only IPv4";
    if (strlen(host) > HOST_MAX_BYTES)
        return "that is too long for a host name";
    return port == 0 ? "the GameServer has no port" : NULL;
}

void public_address_read(struct public_address *address, const json_t *status) {
    if (address->lookup) {
        collect_lookup(address);
        return;
    }
    const char *host = choose_host(status);
    if (host[0] == '\0') {
        /* Agones may fill it in as late as the step to Ready. */
        const char *state = text_of(status, "state");
        if (strcmp(state, "Ready") == 0 || strcmp(state, "Allocated") == 0)
            warn_once(address, host, "the GameServer has no address");
        return;
    }
    uint16_t port = choose_port(status);
    const char *fault = find_fault(host, port);
    if (fault) {
        warn_once(address, host, fault);
        return;
    }
    char endpoint[ENDPOINT_SIZE] = "";
    (void)snprintf(endpoint, sizeof endpoint, "%.*s:%u", HOST_MAX_BYTES, host, port);
    if (is_ipv4(host) && address_parse(endpoint, &address->found))
        return;
    address->lookup = start_lookup(endpoint);
    if (!address->lookup)
        warn_once(address, host, "cannot start a thread to look it up");
}

void public_address_abandon(struct public_address *address) {
    if (address->lookup)
        release_lookup(address->lookup);
    address->lookup = NULL;
}
