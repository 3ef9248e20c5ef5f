#include "server/fleet/rejoin.h"

#include <inttypes.h>
#include <stdlib.h>

#include "server/accounts/account.h"
#include "server/fleet/fleet.h"
#include "server/util/log.h"

struct rejoining {
    struct store_job job;
    struct server *server;
    struct rejoin rejoin;
    struct lease_check leases[];
};

/* All that an operator needs to make it good with `nestctl give`. */
static void log_loss(const struct profile *confirmed, const struct profile *stored) {
    static const struct profile nothing;
    bool is_there = stored->id == confirmed->id;
    const struct profile *left = is_there ? stored : &nothing;
    log_warning("player %" PRIu64 " (%s) is put out, %s: %+" PRId64 " coins, %+" PRId64 " Speed",
                confirmed->id, confirmed->name,
                is_there ? "and goes back to what is stored"
                         : "as their profile and its id are lost",
                left->progress.coins - confirmed->progress.coins,
                left->progress.speed - confirmed->progress.speed);
    for (uint32_t i = 0; i < confirmed->item_count; i++) {
        const struct item *it = &confirmed->items[i];
        char id[ITEM_ID_TEXT_SIZE];
        if (!profile_find_item(left, it->id))
            log_warning("player %" PRIu64 " (%s): lost the %s %s %s", confirmed->id,
                        confirmed->name, it->pet, it->is_hatched ? "pet" : "egg",
                        item_id_format(it->id, id));
    }
}

static void put_out_the_lost(struct server *server, const struct rejoin *rejoin) {
    log_error("store: the database has gone back in time, as after a failover or a restore, and "
              "has lost all that this server stored since %s, bans and deletions included; play "
              "goes on, as server %" PRIu64,
              rejoin->lost_since[0] ? rejoin->lost_since : "it started",
              store_server_id(server->store));
    for (const struct lease_check *it = rejoin->leases; it < rejoin->leases + rejoin->count; it++) {
        struct account *account = account_by_credential(server, &it->credential);
        if (it->is_lost && account) {
            log_loss(&account->durable, &it->stored);
            account_abandon(server, account);
        }
    }
}

static void rejoined(struct store_job *job) {
    struct rejoining *rejoining = (struct rejoining *)job;
    struct server *server = rejoining->server;
    if (job->status == STORE_OK) {
        put_out_the_lost(server, &rejoining->rejoin);
        fleet_note_rooms(server, true);
    }
    server->fleet->is_heartbeat_pending = false;
    for (uint32_t i = 0; i < rejoining->rejoin.count; i++)
        profile_clear(&rejoining->leases[i].stored);
    free(rejoining);
}

void rejoin_begin(struct server *server) {
    struct rejoining *rejoining =
        calloc(1, sizeof *rejoining + server->account_count * sizeof *rejoining->leases);
    if (!rejoining)
        return;
    struct rejoin *rejoin = &rejoining->rejoin;
    rejoin->leases = rejoining->leases;
    for (size_t i = 0; i < ACCOUNT_BUCKETS; i++)
        for (const struct account *it = server->accounts[i]; it; it = it->next)
            if (!it->is_abandoned)
                rejoin->leases[rejoin->count++] = (struct lease_check){
                    it->credential, it->durable.id, it->fence, .sequence = it->durable.sequence};

    rejoining->server = server;
    rejoining->job = (struct store_job){STORE_REJOIN, rejoined, .rejoin = rejoin};
    server->fleet->is_heartbeat_pending =
        true; /* so that no heartbeat asks for another meanwhile */
    store_submit(server->store, &rejoining->job);
}
