#include "server/net/lease.h"

#include <inttypes.h>
#include <stdlib.h>

#include "server/net/account.h"
#include "server/net/fleet.h"
#include "server/net/member.h"
#include "server/ops/log.h"

struct release {
    struct store_job job;
    LIST_ENTRY(release) place;
};

static bool is_being_released(const struct fleet *fleet, uint64_t player, uint64_t fence) {
    for (const struct release *it = LIST_FIRST(&fleet->releases); it; it = LIST_NEXT(it, place))
        if (it->job.release.player == player && it->job.release.fence == fence)
            return true;
    return false;
}

static void released(struct store_job *job) {
    struct release *release = (struct release *)job;
    LIST_REMOVE(release, place);
    free(release);
}

void lease_release(struct server *server, uint64_t player, uint64_t fence) {
    struct release *release = malloc(sizeof *release);
    if (!release)
        return;
    release->job = (struct store_job){STORE_RELEASE, released, .release = {player, fence}};
    LIST_INSERT_HEAD(&server->fleet->releases, release, place);
    store_submit(server->store, &release->job);
}

bool lease_is_ending(const struct server *server, const struct store_job *login) {
    return server->fleet && login->status == STORE_OK &&
           is_being_released(server->fleet, login->login.profile.id, login->login.fence);
}

/* The profile follows once its last write is durable and any wait has been sat out (W9). */
static void give_up_character(struct server *server, const struct account *account) {
    if (!account->member)
        return;
    log_debug("player %" PRIu64 " (%s) has logged in on another server", account->live.id,
              account->live.name);
    server->stats.handovers++;
    member_expel(server, account->member, GOODBYE(TAKEN_OVER));
}

/* The player may have given up on that login and come back. One that still waits asks again. */
static bool is_older_than_login(const struct server *server, const struct summons *summons,
                                const struct account *account) {
    return server->fleet->sent_ms <= account->admitted_ms + summons->age_ms;
}

void lease_answer_summons(struct server *server, const struct summons *summons) {
    struct account *account = account_by_player(server, summons->player);
    if (!account || account->fence != summons->fence) {
        if (!is_being_released(server->fleet, summons->player, summons->fence))
            lease_release(server, summons->player, summons->fence);
    } else if (summons->kind == SUMMONS_WANTED) {
        if (!is_older_than_login(server, summons, account))
            give_up_character(server, account);
    } else if (summons->kind == SUMMONS_TAKEN) {
        account_fence_off(server, account);
    } else if (summons->kind == SUMMONS_REVOKED) {
        account_revoke(server, account);
    } else {
        account_abandon(server, account);
    }
}
