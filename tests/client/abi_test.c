/* Callers that are older than the library, and a library that is older than its server. */
#include <stdio.h>

#include "tests/client/device.h"
#include "tests/support/udp_proxy.h"

static enum nest_error connect_again(struct device *device, const struct nest_options *options) {
    nest_client_destroy(device->client);
    return nest_client_connect(device->socket, options, fixture.now_ms, &device->client);
}

TEST(an_address_may_be_given_as_text) {
    test_server_start(&fixture, OVERRIDES(NULL));
    struct device *device = device_connect((struct nest_options){0});
    ck_assert_int_eq(connect_again(device, &(struct nest_options){.address = "127.0.0.1"}),
                     NEST_ERROR_BAD_ADDRESS);
    char address[32];
    snprintf(address, sizeof address, "localhost:%u", (unsigned)TEST_SERVER.port);
    ck_assert_int_eq(connect_again(device, &(struct nest_options){.address = address}), NEST_OK);
    await(device, NEST_EVENT_JOINED);
    devices_finish();
}

TEST(nothing_is_read_past_the_options_of_a_caller_that_has_named_no_abi) {
    struct address silent;
    loopback_socket(&silent);
    struct nest_options options = {.server = {ip_to_v4(silent.host), silent.port},
                                   .address = "not its memory"};
    struct nest_socket *socket;
    struct nest_client *client;
    ck_assert_int_eq(nest_socket_create(2, &socket), NEST_OK);
    ck_assert_int_eq(nest_socket_use_abi(socket, NEST_ABI_VERSION + 1), NEST_ERROR_OLD_LIBRARY);
    ck_assert_int_eq(nest_client_connect(socket, &options, 0, &client), NEST_OK);
    ck_assert_int_eq(nest_socket_use_abi(socket, NEST_ABI_VERSION), NEST_OK);
    ck_assert_int_eq(nest_client_connect(socket, &options, 0, &client), NEST_ERROR_BAD_ADDRESS);
    nest_socket_destroy(socket);
}

TEST(an_action_that_the_library_does_not_know_is_for_the_server_to_answer) {
    enum { NEW_TOOL = 99 };
    test_server_start(&fixture, OVERRIDES(NULL));
    struct device *device = device_join((struct nest_options){0});
    ck_assert_uint_eq(nest_client_act(device->client, (enum nest_action)0, 0), 0);
    uint32_t id = nest_client_act(device->client, (enum nest_action)NEW_TOOL, 0);
    struct nest_result result = await(device, NEST_EVENT_RESULT).result;
    ck_assert(result.id == id && result.action == NEW_TOOL);
    ck_assert_uint_eq(result.outcome, NEST_OUTCOME_UNKNOWN_ACTION);
    devices_finish();
}
