#include "server/mods/mods.h"

#include <dirent.h>
#include <errno.h>
#include <limits.h>
#include <sodium.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "server/config/read.h"
#include "server/mods/script.h"
#include "server/util/log.h"
#include "server/util/monotonic.h"
#include "server/util/rate.h"

#define SUFFIX ".lua"

enum { SOURCE_MAX_BYTES = 256 * 1024, FAILURES_A_MINUTE = 10, SHARES_OF_A_TICK = 4 };

/* Such a call is never held against a mod, or a crowd that came or left together would be. */
enum { QUICK_CALL_NS = 100000 };

struct mod {
    struct mod_status status;
    struct mods *all;
    char *text;
    struct script *script; /* NULL after a failure, until it is next needed */
    uint64_t failed_ms[FAILURES_A_MINUTE];
    struct bucket warnings;

    struct {
        uint64_t number, spent_ns;
        uint64_t slow_ns, slowest_ns; /* that is left out, as the machine may have stood still */
        bool is_sitting_out;
    } tick;
};

struct mods {
    uint32_t count;
    bool is_loaded, has_changed;
    struct rng seeds;
    struct declaration *declared[DECLARATION_KINDS];
    struct mod list[MODS_MAX];
    struct mod_call call;
};

const struct mod_status *mods_status(const struct mods *mods, uint32_t index) {
    return mods && index < mods->count ? &mods->list[index].status : NULL;
}

/* ---- Declarations */

const struct declaration *mods_next(const struct mods *mods, enum declaration_kind kind,
                                    const struct declaration *previous) {
    const struct declaration *next = previous ? previous->next : mods ? mods->declared[kind] : NULL;
    while (next && next->mod->status.is_off)
        next = next->next;
    return next;
}

const struct declaration *mods_find(const struct mods *mods, enum declaration_kind kind,
                                    const char *id) {
    FOR_EACH_DECLARED (it, mods, kind)
        if (strcmp(it->id, id) == 0)
            return it;
    return NULL;
}

/* From its id alone, so that an action that is on its way through a reload means the same. */
static uint32_t tool_number(const char *id) {
    uint8_t hash[crypto_hash_sha256_BYTES];
    crypto_hash_sha256(hash, (const uint8_t *)id, strlen(id));
    return 1 + (uint32_t)(hash[0] << 16 | hash[1] << 8 | hash[2]);
}

/* A file that is run again must declare what it did at first. */
static const struct declaration *declare(void *context, const struct declaration *asked,
                                         const char **why) {
    static const uint32_t limits[DECLARATION_KINDS] = {
        [MOD_EVERY] = MOD_TIMERS_MAX,         [MOD_TIMER] = MOD_TIMERS_MAX,
        [MOD_TOOL] = MOD_TOOLS_MAX,           [MOD_SHOP_ITEM] = SHOP_ITEMS_MAX,
        [MOD_ATTRIBUTE] = MOD_ATTRIBUTES_MAX, [MOD_MESSAGE] = MOD_MESSAGES_MAX};
    struct mod *mod = context;
    uint32_t index = 0, number = asked->kind == MOD_TOOL ? tool_number(asked->id) : 0;
    struct declaration **place = &mod->all->declared[asked->kind];
    for (struct declaration *it; (it = *place); place = &it->next) {
        if (it->mod != mod && asked->kind < MOD_TOOL)
            continue;
        index++;
        bool is_same = strcmp(it->id, asked->id) == 0;
        if (is_same && it->mod == mod && (asked->kind <= MOD_EVERY || mod->all->is_loaded))
            return it;
        *why = "is taken; choose another id";
        if (is_same || (number != 0 && number == it->tool_number))
            return NULL;
    }
    *why = mod->all->is_loaded ? "was not declared when the file was first run"
                               : "is one more than there can be; see Limits in mod-api.md";
    if (mod->all->is_loaded || index >= MAX(limits[asked->kind], 1))
        return NULL;
    *why = "needs more memory than there is";
    if (!(*place = malloc(sizeof **place)))
        return NULL;
    **place = *asked;
    (*place)->mod = mod;
    (*place)->mod_name = mod->status.name;
    (*place)->index = index;
    (*place)->tool_number = number;
    return *place;
}

/* ---- Loading */

static bool open_script(struct mod *mod, struct fault *fault) {
    mod->script =
        script_open((struct script_source){mod->status.name, mod->text, declare, mod}, fault);
    return mod->script != NULL;
}

/* Editors leave hidden files of the same ending. */
static int is_mod_file(const struct dirent *entry) {
    const char *ending = strrchr(entry->d_name, '.');
    return entry->d_name[0] != '.' && ending && strcmp(ending, SUFFIX) == 0;
}

/* Lua knows the file by its name alone, as it would cut a long path short. */
static void report_fault(struct report *report, const char *file, char *message) {
    unsigned line = 0;
    if (strncmp(message, file, strlen(file)) == 0 && message[strlen(file)] == ':')
        line = (unsigned)strtoul(message + strlen(file) + 1, &message, 10);
    report_line(report, line, "%s", message + strspn(message, ": "));
}

static void load_file(struct mods *mods, const char *directory, const char *file,
                      struct report *report) {
    char path[PATH_MAX];
    (void)snprintf(path, sizeof path, "%s/%s", directory, file);
    struct report own = {report->callback, report->context, .origin = path};
    struct mod *mod = &mods->list[mods->count++];
    struct fault fault;
    size_t length = strlen(file) - strlen(SUFFIX);
    mod->all = mods;
    if (!mod_id_is_valid(file, length)) {
        report_line(&own, 0, "a mod's name has 1 to 32 letters, digits and _; rename the file");
    } else if ((mod->text = document_load(path, SOURCE_MAX_BYTES, &own))) {
        memcpy(mod->status.name, file, length);
        if (!open_script(mod, &fault))
            report_fault(&own, file, fault.message);
    }
    report->error_count += own.error_count;
}

bool mods_load(const char *directory, struct mods **loaded, config_report_fn *callback,
               void *context) {
    *loaded = NULL;
    if (directory[0] == '\0')
        return true;
    struct report report = {callback, context, .origin = "mods.directory"};
    struct dirent **files;
    int count = scandir(directory, &files, is_mod_file, alphasort);
    if (count < 0)
        return report_line(&report, 0, "cannot read %s: %s", directory, strerror(errno));

    struct mods *mods = NULL;
    if (count == 0)
        callback(context, CONFIG_WARNING,
                 "mods.directory: has no *" SUFFIX " file, so no mod runs");
    else if (count > MODS_MAX)
        report_line(&report, 0, "%s has over %d mods; remove some", directory, MODS_MAX);
    else if (!(mods = calloc(1, sizeof *mods)))
        report_line(&report, 0, "out of memory");
    for (int i = 0; i < count; i++) {
        if (mods)
            load_file(mods, directory, files[i]->d_name, &report);
        free(files[i]);
    }
    free(files);
    if (report.error_count > 0) {
        mods_destroy(mods);
        return false;
    }
    if (mods)
        mods->is_loaded = true;
    *loaded = mods;
    return true;
}

void mods_destroy(struct mods *mods) {
    if (!mods)
        return;
    for (uint32_t i = 0; i < mods->count; i++) {
        script_close(mods->list[i].script);
        free(mods->list[i].text);
    }
    for (int kind = 0; kind < DECLARATION_KINDS; kind++) {
        for (struct declaration *it = mods->declared[kind], *next; it; it = next) {
            next = it->next;
            free(it);
        }
    }
    free(mods);
}

bool mods_check(const char *directory, config_report_fn *report, void *context) {
    struct mods *mods;
    bool is_good = mods_load(directory, &mods, report, context);
    mods_destroy(mods);
    return is_good;
}

void mods_seed(struct mods *mods, uint64_t seed) {
    mods->seeds.state = seed;
    for (uint32_t i = 0; i < mods->count; i++)
        script_seed_random(mods->list[i].script, rng_next(&mods->seeds));
}

/* ---- Calling */

static uint64_t share_ns(const struct context *server) {
    return NS_PER_SECOND / server->settings->server.tick_rate / SHARES_OF_A_TICK;
}

static void follow_tick(struct mod *mod, const struct context *server) {
    if (mod->tick.number == server->tick_count)
        return;
    memset(&mod->tick, 0, sizeof mod->tick);
    mod->tick.number = server->tick_count;
}

bool mod_has_time(struct mod *mod, const struct context *server) {
    follow_tick(mod, server);
    return !mod->tick.is_sitting_out && mod->tick.spent_ns < share_ns(server) / 2;
}

bool mods_take_change(struct mods *mods) {
    bool has_changed = mods->has_changed;
    mods->has_changed = false;
    return has_changed;
}

/* Its Lua state goes too, so that not even a variable is left half changed. */
static void fail(struct mod *mod, const struct mod_room *room, struct fault *fault) {
    const char *name = mod->status.name;
    log_warning("mod %s failed in room %s: %s", name, room->name, fault->message);
    for (char *rest = fault->traceback, *line; *(line = strsep(&rest, "\n")) && rest;)
        log_warning("mod %s:     %s", name, line);
    script_close(mod->script);
    mod->script = NULL;
    mod->tick.is_sitting_out |= fault->is_over_limit;

    uint64_t now_ms = room->server->now_ms, count = ++mod->status.failures;
    mod->failed_ms[(count - 1) % FAILURES_A_MINUTE] = now_ms;
    if (count < FAILURES_A_MINUTE || now_ms - mod->failed_ms[count % FAILURES_A_MINUTE] > MINUTE_MS)
        return;
    mod->status.is_off = mod->all->has_changed = true;
    log_error("mod %s is switched off, as it has failed %d times in a minute; mend it, and reload",
              name, FAILURES_A_MINUTE);
}

/* False once the mod has had more than its share of the tick. */
static bool charge(struct mod *mod, uint64_t spent_ns, const struct context *server) {
    mod->status.spent_ns += spent_ns;
    mod->tick.spent_ns += spent_ns;
    if (spent_ns <= QUICK_CALL_NS)
        return true;
    mod->tick.slow_ns += MIN(spent_ns, mod->tick.slowest_ns);
    mod->tick.slowest_ns = MAX(spent_ns, mod->tick.slowest_ns);
    return mod->tick.slow_ns <= share_ns(server);
}

static bool run(struct mod *mod, struct mod_call *call, struct fault *fault) {
    if (!mod->script) {
        if (!open_script(mod, fault))
            return false;
        script_seed_random(mod->script, rng_next(&mod->all->seeds));
    }
    return script_call(mod->script, call, fault) &&
           (call_prepare(call, mod->all->declared[MOD_TIMER]) ||
            fault_set(fault, "all mods together would keep over 64 kB for a player; keep less"));
}

static bool run_in_time(struct mod *mod, struct mod_call *call) {
    struct fault fault;
    /* CPU time takes a system call to read, and is needed only after a call that seemed slow. */
    clockid_t clock = mod->tick.slowest_ns > 0 ? CLOCK_THREAD_CPUTIME_ID : CLOCK_MONOTONIC;
    uint64_t began_ns = clock_ns(clock);
    bool is_sound = run(mod, call, &fault);
    if (!charge(mod, clock_ns(clock) - began_ns, call->room->server)) {
        is_sound =
            is_sound && fault_set(&fault, "its calls have taken over a quarter of this tick; "
                                          "do less in each");
        fault.is_over_limit = true;
    }
    if (!is_sound)
        fail(mod, call->room, &fault);
    return is_sound;
}

const struct mod_call *mods_call(struct mods *mods, const struct declaration *handler,
                                 struct mod_room *room, struct mod_arguments arguments) {
    struct mod *mod = handler->mod;
    struct mod_call *call = &mods->call;
    call_begin(call, handler, room, arguments);
    follow_tick(mod, room->server);
    mod->status.calls++;
    if (mod->tick.is_sitting_out || !run_in_time(mod, call)) {
        call->outcome = OUTCOME_MOD_FAILED;
        call->refusal[0] = '\0';
    }
    /* A timer comes again, and a player who asked is told. */
    if (call->outcome == OUTCOME_STORE_BUSY && handler->kind < MOD_TIMER &&
        bucket_take(&mod->warnings, (struct rate){1, MINUTE_MS}, room->server->now_ms))
        log_warning("mod %s: a call for \"%s\" came to nothing, as the database is far behind",
                    mod->status.name, handler->id);
    call_finish(call);
    return call;
}
