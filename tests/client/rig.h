/* The names by which the client's tests know tests/support/test_server.h. */
#ifndef TESTS_CLIENT_RIG_H
#define TESTS_CLIENT_RIG_H

#include "client/socket_transport.h"
#include "tests/support/test_server.h"

#define rig test_server
#define stand_in on_tick
#define rig_start test_server_start
#define rig_finish test_server_finish
#define rig_crash test_server_crash
#define rig_boot test_server_boot
#define rig_suspend test_server_suspend
#define rig_add_transport test_server_add_transport
#define rig_tick test_server_tick
#define rig_stats test_server_stats
#define RIG_TICK_RATE TEST_TICK_RATE
#define RIG_HOST TEST_HOST
#define RIG_PORT TEST_PORT
#define RIG_SERVER TEST_SERVER
#define RIG_EPOCH_UNIX_MS START_UNIX_MS
#define RIG_SETTINGS OVERRIDES

#endif
