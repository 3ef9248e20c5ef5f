#include "client-sim/counters.h"

#include <string.h>

const char *count_name(enum count count) {
    static const char *const names[COUNT_KINDS] = {
        [COUNT_JOINED] = "joined",
        [COUNT_JOIN_FAILURES] = "join_failures",
        [COUNT_PICKUPS] = "pickups",
        [COUNT_DELIVERIES] = "deliveries",
        [COUNT_DROPS] = "drops",
        [COUNT_CHASES] = "chases",
        [COUNT_ESCAPES] = "escapes",
        [COUNT_CATCHES] = "catches",
        [COUNT_CREATURE_CATCHES] = "creature_catches",
        [COUNT_BAT_HITS] = "bat_hits",
        [COUNT_TRAP_TRIGGERS] = "trap_triggers",
        [COUNT_DEATHS] = "deaths",
        [COUNT_HATCHES] = "hatches",
        [COUNT_SALES] = "sales",
        [COUNT_UPGRADES] = "upgrades",
        [COUNT_SLOTS_BOUGHT] = "slots_bought",
        [COUNT_LEADERBOARDS] = "leaderboards",
        [COUNT_LINES_SAID] = "lines_said",
        [COUNT_LINES_REFUSED] = "lines_refused",
        [COUNT_PARTIES_MET] = "parties_met",
        [COUNT_PARTIES_SPLIT] = "parties_split",
        [COUNT_REJOINS] = "rejoins",
        [COUNT_RESUMES] = "resumes",
        [COUNT_DISCONNECTS] = "disconnects",
        [COUNT_CARRIERS_CUT_OFF] = "carriers_cut_off",
        [COUNT_CARRIERS_RESUMED] = "carriers_resumed",
        [COUNT_CARRIERS_LOST] = "carriers_lost",
        [COUNT_REDIRECTS] = "redirects",
        [COUNT_MOVES] = "moves",
        [COUNT_HOPS] = "hops",
        [COUNT_HANDOVERS] = "handovers",
        [COUNT_OTHER_TRIES] = "other_tries",
        [COUNT_PURCHASES] = "purchases",
        [COUNT_PURCHASES_REFUSED] = "purchases_refused",
        [COUNT_TOOL_USES] = "tool_uses",
        [COUNT_TOOLS_REFUSED] = "tools_refused",
        [COUNT_MOD_FAILURES] = "mod_failures",
        [COUNT_GRANTS] = "grants",
    };
    return names[count];
}

#define ANY_CHANGE UINT32_MAX

static const struct counted_event {
    uint32_t kind, change;
    enum count count;
} counted_events[] = {
    {NEST_EVENT_EGG, NEST_EGG_TAKEN, COUNT_PICKUPS},
    {NEST_EVENT_EGG, NEST_EGG_FELL, COUNT_DROPS},
    {NEST_EVENT_CHASE, NEST_CHASE_BEGAN, COUNT_CHASES},
    {NEST_EVENT_CHASE, NEST_CHASE_ESCAPED, COUNT_ESCAPES},
    {NEST_EVENT_HIT, ANY_CHANGE, COUNT_BAT_HITS},
    {NEST_EVENT_TRAP, NEST_TRAP_FIRED, COUNT_TRAP_TRIGGERS},
    {NEST_EVENT_PLAYER, NEST_PLAYER_DIED_IN_HAZARD, COUNT_DEATHS},
    {NEST_EVENT_PLAYER, NEST_PLAYER_DIED_BY_RESET, COUNT_DEATHS},
    {NEST_EVENT_PLAYER, NEST_PLAYER_DIED_BY_OPERATOR, COUNT_DEATHS},
};

static void count_inventory_event(struct sim_counters *counters, const struct nest_event *event) {
    if (event->kind == NEST_EVENT_CONFIRMED) {
        counters->counts[COUNT_DELIVERIES]++;
        histogram_add(&counters->measures.confirm, (uint32_t)event->number);
    } else if (event->kind == NEST_EVENT_ORDER && event->result.outcome == NEST_OUTCOME_DONE) {
        counters->counts[COUNT_HATCHES] += event->result.action == NEST_ORDER_HATCH;
        counters->counts[COUNT_SALES] += event->result.action == NEST_ORDER_SELL;
        counters->counts[COUNT_UPGRADES] += event->result.action == NEST_ORDER_UPGRADE;
        counters->counts[COUNT_SLOTS_BOUGHT] += event->result.action == NEST_ORDER_BUY_SLOT;
    } else if (event->kind == NEST_EVENT_LEADERBOARD) {
        counters->counts[COUNT_LEADERBOARDS]++;
    }
}

static void count_line(struct sim_counters *counters, bool is_of_you, uint32_t kind) {
    bool is_said = kind == NEST_CHAT_PHRASE || kind == NEST_CHAT_EMOTE || kind == NEST_CHAT_TEXT;
    if (kind == NEST_CHAT_REFUSED)
        counters->counts[COUNT_LINES_REFUSED]++;
    else if (is_said && is_of_you)
        counters->counts[COUNT_LINES_SAID]++;
    else
        counters->measures.lines_heard++;
}

static void count_text(struct text_counts *counts, const char *text) {
    struct text_count *entry = counts->list;
    while (entry < counts->list + counts->count && strcmp(entry->text, text) != 0)
        entry++;
    if (entry == counts->list + TEXT_COUNTS_MAX || strlen(text) >= sizeof entry->text)
        return;
    if (entry->times++ == 0)
        snprintf(counts->list[counts->count++].text, sizeof entry->text, "%s", text);
}

static void count_mod_event(struct sim_counters *counters, uint32_t you,
                            const struct nest_event *event) {
    uint64_t *counts = counters->counts;
    uint32_t action = event->result.action, outcome = event->result.outcome;
    bool is_refused = outcome != NEST_OUTCOME_DONE && outcome != NEST_OUTCOME_LINK_LOST;
    if (event->kind == NEST_EVENT_ORDER && action == NEST_ORDER_BUY) {
        counts[is_refused ? COUNT_PURCHASES_REFUSED : COUNT_PURCHASES]++;
    } else if (event->kind == NEST_EVENT_RESULT && action == NEST_ACTION_MOD_TOOL) {
        counts[COUNT_TOOLS_REFUSED] += is_refused;
    } else if (event->kind == NEST_EVENT_TOOL && event->entity == you) {
        counts[COUNT_TOOL_USES]++;
        count_text(&counters->tools, event->text);
    } else if (event->kind == NEST_EVENT_GRANT && !event->grant.waiting) {
        counts[COUNT_GRANTS]++;
        count_text(&counters->grants, event->text);
    }
    counts[COUNT_MOD_FAILURES] += outcome == NEST_OUTCOME_MOD_FAILED;
}

void sim_counters_add_event(struct sim_counters *counters, const struct nest_map *map, uint32_t you,
                            const struct nest_event *event) {
    if (event->kind == NEST_EVENT_RESULT && event->result.first &&
        event->result.outcome != NEST_OUTCOME_LINK_LOST)
        histogram_add(&counters->measures.action, event->result.latency_ms);
    count_inventory_event(counters, event);
    count_mod_event(counters, you, event);
    if (event->kind == NEST_EVENT_CHAT)
        count_line(counters, event->entity == you, event->chat.kind);
    counters->measures.base_updates += event->kind == NEST_EVENT_BASE && event->entity != you;
    if (event->initial || event->entity != you)
        return;
    if (event->kind == NEST_EVENT_CATCH)
        counters->counts[nest_map_find_creature(map, event->other) ? COUNT_CREATURE_CATCHES
                                                                   : COUNT_CATCHES]++;
    for (size_t i = 0; i < sizeof counted_events / sizeof *counted_events; i++)
        if (counted_events[i].kind == event->kind &&
            (counted_events[i].change == event->change || counted_events[i].change == ANY_CHANGE))
            counters->counts[counted_events[i].count]++;
}

double measures_rate(const struct measures *measures, uint64_t total) {
    return measures->playing_ms ? 1000.0 * (double)total / (double)measures->playing_ms : 0;
}

void histogram_add(struct histogram *histogram, uint32_t ms) {
    histogram->by_ms[ms < HISTOGRAM_MAX_MS ? ms : HISTOGRAM_MAX_MS]++;
    histogram->count++;
}

uint32_t histogram_percentile(const struct histogram *histogram, uint32_t percent) {
    uint32_t ms = 0;
    for (uint64_t covered = histogram->by_ms[0]; covered * 100 < histogram->count * percent;)
        covered += histogram->by_ms[++ms];
    return ms;
}

/* FNV-1a. */
static uint64_t hash_text(const char *text) {
    uint64_t hash = UINT64_C(14695981039346656037);
    for (; *text; text++)
        hash = (hash ^ (unsigned char)*text) * UINT64_C(1099511628211);
    return hash;
}

void violations_add(struct violations *violations, enum violation kind, const char *text) {
    uint64_t hash = hash_text(text);
    for (size_t i = 0; i < VIOLATIONS_REMEMBERED; i++)
        if (violations->recent_hashes[i] == hash)
            return;
    violations->recent_hashes[violations->count % VIOLATIONS_REMEMBERED] = hash;
    violations->count++;
    violations->by_kind[kind]++;

    if (!violations->log || violations->count > VIOLATIONS_DESCRIBED_MAX)
        return;
    fprintf(violations->log, "violation: %s\n", text);
    if (violations->count == VIOLATIONS_DESCRIBED_MAX)
        fputs("further violations are only counted\n", violations->log);
}

void outages_add(struct outages *outages, struct outage outage) {
    uint64_t lasted_ms = outage.until_ms - outage.from_ms;
    if (outage.until_ms != OUTAGE_NEVER_ENDED && lasted_ms > outages->longest_ms)
        outages->longest_ms = lasted_ms;
    if (lasted_ms >= OUTAGE_LISTED_MS)
        outages->latest[outages->count++ % OUTAGES_KEPT] = outage;
}
