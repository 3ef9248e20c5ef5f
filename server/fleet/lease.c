#include "server/fleet/lease.h"

#include <inttypes.h>
#include <stdlib.h>

#include "server/accounts/account.h"
#include "server/fleet/fleet.h"
#include "server/match/member.h"
#include "server/util/log.h"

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
static bool is_older_than_login(const struct server *server,
                                const struct release_request *release_request,
                                const struct account *account) {
    return server->fleet->sent_ms <= account->admitted_ms + release_request->age_ms;
}

void lease_answer_release_request(struct server *server,
                                  const struct release_request *release_request) {
    struct account *account = account_by_player(server, release_request->player);
    if (!account || account->fence != release_request->fence) {
        if (!is_being_released(server->fleet, release_request->player, release_request->fence))
            lease_release(server, release_request->player, release_request->fence);
    } else if (release_request->kind == RELEASE_REQUEST_WANTED) {
        if (!is_older_than_login(server, release_request, account))
            give_up_character(server, account);
    } else if (release_request->kind == RELEASE_REQUEST_TAKEN) {
        account_fence_off(server, account);
    } else if (release_request->kind == RELEASE_REQUEST_REVOKED) {
        account_revoke(server, account);
    } else {
        account_abandon(server, account);
    }
}
