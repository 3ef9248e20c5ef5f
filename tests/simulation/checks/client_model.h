/* A checker of one client: what it has been told must be what was so on the server at the time,
 * and must not stay behind for long. */
#ifndef TESTS_SIMULATION_CHECKS_CLIENT_MODEL_H
#define TESTS_SIMULATION_CHECKS_CLIENT_MODEL_H

#include "client/nestclient.h"
#include "tests/simulation/checks/digest.h"

/* Starts as all zeros. */
struct client_model {
    uint64_t room_instance;
    uint32_t changed_tick; /* of the last change that it heard of */
    bool has_changed;      /* since `digest` was worked out */
    struct digest digest;
    uint32_t next_slot, next_base;
    uint32_t answered_action;
    uint32_t backlog_tick; /* when its link last had reason to have one */
};

/* Pass on each event, and check once none is waiting. */
void client_model_notice(struct simulation *simulation, struct client_model *model,
                         const struct nest_client *client, const struct nest_event *event);
void client_model_check(struct simulation *simulation, struct client_model *model,
                        const struct nest_client *client);

/* One base in turn. Whole ones wait while the link has a backlog, as it has after a Welcome. */
void client_model_check_base(struct simulation *simulation, struct client_model *model,
                             const struct nest_client *client, bool is_clogged);

#endif
