#include "server/replicate/scene.h"

#include <stdlib.h>
#include <string.h>

#include "proto/prefetch.h"
#include "server/game/rules.h"

enum { SLOT_SET_WORDS = SNAPSHOT_SLOTS_MAX / 64, RECENT_TICKS = 3 };

_Static_assert(ROOM_SIZE_MAX + GUARDIANS_MAX + CREATURES_MAX <= SNAPSHOT_SLOTS_MAX,
               "every entity has a slot");

struct slot_set {
    uint64_t words[SLOT_SET_WORDS];
};

struct slot {
    struct pose pose;
    uint32_t changed_tick;
    uint32_t whole_tick; /* since when it has had this entity and height */
    struct vec2 facing;  /* what pose.facing was rounded from */
};

/* A room's history of these is much of its memory, so what seldom changes is left out. A record
 * does not build on one from before such a change. */
struct sent_pose {
    int32_t x, z;
    uint16_t state;
    uint8_t facing;
};

/* Seats come first, then guardians, then creatures. */
struct scene {
    uint32_t tick, seat_count, slot_count;
    struct slot_set changed;
    struct slot_set was_awake; /* the creatures, by index, whose poses may be out of date */
    struct sent_pose *sent;    /* by tick and slot; filled in only when somebody is sent it */
    struct slot slots[];
};

struct viewer {
    bool wants_absolute;
    uint32_t word_count, acknowledged_tick;
    struct slot_set stale; /* the client may not have these as they now are */
    struct viewer_slot {
        uint32_t sent_tick, acknowledged_tick;
    } * slots;
    uint64_t snapshots[]; /* a ring: the tick, and then `word_count` words of the slots in it */
};

static uint64_t *sent_snapshot(const struct viewer *viewer, uint32_t tick) {
    size_t place = tick % SNAPSHOT_HISTORY_TICKS;
    return (uint64_t *)&viewer->snapshots[place * (1 + viewer->word_count)];
}

static void slot_set_add(struct slot_set *set, uint32_t slot) {
    set->words[slot / 64] |= UINT64_C(1) << slot % 64;
}

static void slot_set_remove(struct slot_set *set, uint32_t slot) {
    set->words[slot / 64] &= ~(UINT64_C(1) << slot % 64);
}

static uint32_t lowest_slot(uint32_t word, uint64_t bits) {
    return word * 64 + (uint32_t)__builtin_ctzll(bits);
}

/* ---- The scene */

struct scene *scene_create(const struct room *room) {
    uint32_t count = room->seat_count + room->world->guardian_count + room->creature_count;
    size_t slot_bytes = sizeof(struct slot) + SNAPSHOT_HISTORY_TICKS * sizeof(struct sent_pose);
    struct scene *scene = calloc(1, sizeof *scene + count * slot_bytes);
    if (!scene)
        return NULL;
    scene->seat_count = room->seat_count;
    scene->slot_count = count;
    scene->sent = (struct sent_pose *)&scene->slots[count];
    for (uint32_t i = 0; i < room->creature_count; i++)
        slot_set_add(&scene->was_awake, i);
    return scene;
}

uint32_t scene_slot_count(const struct scene *scene) {
    return scene->slot_count;
}

static void show(struct scene *scene, uint32_t index, struct pose pose) {
    struct slot *slot = &scene->slots[index];
    if (pose_equal(&slot->pose, &pose))
        return;
    if (pose.entity != slot->pose.entity || pose.height != slot->pose.height)
        slot->whole_tick = scene->tick;
    slot->pose = pose;
    slot->changed_tick = scene->tick;
    slot_set_add(&scene->changed, index);
}

static struct pose pose_of(const struct scene *scene, struct slot *slot, uint32_t entity,
                           const struct body *body, struct vec2 facing) {
    bool has_turned = slot->pose.entity != entity || !vec2_equal(slot->facing, facing);
    slot->facing = facing;
    return (struct pose){
        .x = pose_from_studs(body->position.x),
        .z = pose_from_studs(body->position.z),
        .facing = has_turned ? pose_from_direction(facing) : slot->pose.facing,
        .state = (scene->tick < body->stunned_until ? STATE_STUNNED : 0) |
                 (scene->tick < body->knocked_until ? STATE_KNOCKED_OVER : 0),
        .entity = entity,
    };
}

static void show_player(struct scene *scene, const struct room *room, uint32_t seat) {
    const struct player *player = &room->players[seat];
    struct pose pose = {0};
    if (player->id != 0) {
        pose = pose_of(scene, &scene->slots[seat], player->id, &player->body, player->facing);
        pose.state |= (player->hold.active ? STATE_HOLDING : 0) |
                      (player_is_spinning(room, player) ? STATE_SPINNING : 0) |
                      (player_is_alive(player) ? 0 : STATE_DEAD);
        pose.height = pose_from_studs(player_height(room, player));
    }
    show(scene, seat, pose);
}

static void show_guardian(struct scene *scene, const struct room *room, uint32_t index) {
    const struct guardian *guardian = &room->guardians[index];
    uint32_t slot = scene->seat_count + index;
    struct pose pose =
        pose_of(scene, &scene->slots[slot], guardian->id, &guardian->body, guardian->facing);
    pose.state |=
        (int32_t)guardian->state | (guardian_is_enraged(room, guardian) ? STATE_ENRAGED : 0);
    show(scene, slot, pose);
}

static void show_creature(struct scene *scene, const struct room *room, uint32_t index) {
    const struct creature *creature = &room->creatures[index];
    uint32_t slot = scene->slot_count - room->creature_count + index;
    struct pose pose =
        pose_of(scene, &scene->slots[slot], creature->id, &creature->body, creature->facing);
    pose.state |=
        (int32_t)creature_activity(creature) | (creature->is_possessing ? STATE_POSSESSING : 0);
    for (uint32_t i = 0; i < creature_species(room, creature)->watch_count; i++)
        pose.state |= creature->boards[i].count > 0 ? STATE_WATCHED : 0;
    show(scene, slot, pose);
}

/* A paused creature is shown once as it came to rest, and then costs nothing. */
static void show_creatures(struct scene *scene, const struct room *room) {
    struct slot_set awake = {0};
    for (uint32_t i = 0; i < room->awake_count; i++)
        slot_set_add(&awake, room->awake[i]);
    for (uint32_t word = 0; word < SLOT_SET_WORDS; word++)
        for (uint64_t bits = scene->was_awake.words[word] | awake.words[word]; bits;
             bits &= bits - 1)
            show_creature(scene, room, lowest_slot(word, bits));
    scene->was_awake = awake;
}

void scene_update(struct scene *scene, const struct room *room) {
    scene->tick = room->tick;
    scene->changed = (struct slot_set){0};
    for (uint32_t seat = 0; seat < room->seat_count; seat++)
        show_player(scene, room, seat);
    for (uint32_t i = 0; i < room->world->guardian_count; i++)
        show_guardian(scene, room, i);
    show_creatures(scene, room);
}

bool scene_has_changed_near(const struct scene *scene, const struct player *player) {
    enum { CLOSE = SNAPSHOT_CLOSE_STUDS * POSE_PER_STUD };
    const struct pose *own = &scene->slots[entity_index(player->id)].pose;
    for (uint32_t word = 0; word * 64 < scene->slot_count; word++) {
        for (uint64_t bits = scene->changed.words[word]; bits; bits &= bits - 1) {
            const struct pose *pose = &scene->slots[lowest_slot(word, bits)].pose;
            if (pose != own && abs(pose->x - own->x) <= CLOSE && abs(pose->z - own->z) <= CLOSE)
                return true;
        }
    }
    return false;
}

static struct sent_pose *sent_pose(const struct scene *scene, uint32_t tick, uint32_t slot) {
    return &scene->sent[tick % SNAPSHOT_HISTORY_TICKS * scene->slot_count + slot];
}

/* ---- Viewers */

static size_t ring_words(const struct scene *scene) {
    return (size_t)SNAPSHOT_HISTORY_TICKS * (1 + (scene->slot_count + 63) / 64);
}

static size_t viewer_bytes(const struct scene *scene) {
    return sizeof(struct viewer) + ring_words(scene) * sizeof(uint64_t) +
           scene->slot_count * sizeof(struct viewer_slot);
}

static void reset_viewer(struct viewer *viewer, const struct scene *scene, bool wants_absolute) {
    memset(viewer, 0, viewer_bytes(scene));
    viewer->wants_absolute = wants_absolute;
    viewer->word_count = (scene->slot_count + 63) / 64;
    viewer->slots = (struct viewer_slot *)&viewer->snapshots[ring_words(scene)];
    for (uint32_t slot = 0; slot < scene->slot_count; slot++)
        if (scene->slots[slot].pose.entity != 0)
            slot_set_add(&viewer->stale, slot);
}

struct viewer *viewer_create(const struct scene *scene, bool wants_absolute) {
    struct viewer *viewer = malloc(viewer_bytes(scene));
    if (viewer)
        reset_viewer(viewer, scene, wants_absolute);
    return viewer;
}

void viewer_build_on_nothing(struct viewer *viewer, const struct scene *scene) {
    reset_viewer(viewer, scene, viewer->wants_absolute);
    *sent_snapshot(viewer, scene->tick) = scene->tick;
}

uint32_t viewer_acknowledged_tick(const struct viewer *viewer) {
    return viewer->acknowledged_tick;
}

void viewer_acknowledge(struct viewer *viewer, uint32_t tick) {
    const uint64_t *snapshot = sent_snapshot(viewer, tick);
    if (tick <= viewer->acknowledged_tick || snapshot[0] != tick)
        return;
    viewer->acknowledged_tick = tick;
    for (uint32_t word = 0; word < viewer->word_count; word++)
        for (uint64_t bits = snapshot[1 + word]; bits; bits &= bits - 1)
            viewer->slots[lowest_slot(word, bits)].acknowledged_tick = tick;
}

/* Most clients have acknowledged one of the last two ticks. */
void scene_prefetch(const struct scene *scene) {
    prefetch(scene->slots, scene->slot_count * sizeof *scene->slots);
    for (uint32_t age = 0; age < RECENT_TICKS; age++)
        prefetch(sent_pose(scene, scene->tick + 1 - age, 0),
                 scene->slot_count * sizeof(struct sent_pose));
}

void viewer_prefetch(const struct viewer *viewer, const struct scene *scene) {
    size_t snapshot_words = ring_words(scene) / SNAPSHOT_HISTORY_TICKS;
    prefetch(viewer, sizeof *viewer);
    for (uint32_t age = 0; age < RECENT_TICKS; age += RECENT_TICKS - 1)
        prefetch(
            &viewer->snapshots[(scene->tick + 1 - age) % SNAPSHOT_HISTORY_TICKS * snapshot_words],
            1);
    prefetch(&viewer->snapshots[ring_words(scene)], scene->slot_count * sizeof *viewer->slots);
}

void viewer_follow(struct viewer *viewer, const struct scene *scene) {
    for (uint32_t word = 0; word < viewer->word_count; word++)
        viewer->stale.words[word] |= scene->changed.words[word];
}

struct candidate {
    uint32_t slot;
    uint32_t waited_ticks, period_ticks;
};

/* The chaser counts as the most overdue, and then a first sight or a removal. A removal goes first
 * only once, or a client that acknowledges slowly would get nothing else. */
static struct candidate candidate_for(const struct viewer *viewer, const struct scene *scene,
                                      const struct player *player, enum detail detail,
                                      uint32_t slot) {
    const struct pose *pose = &scene->slots[slot].pose;
    uint32_t sent_tick = viewer->slots[slot].sent_tick;
    bool is_empty = pose->entity == 0;
    if (!is_empty && pose->entity == player->chased_by)
        return (struct candidate){slot, UINT32_MAX, 1};
    if (sent_tick == 0 || (is_empty && sent_tick < scene->slots[slot].changed_tick))
        return (struct candidate){slot, UINT32_MAX - 1, 1};

    uint32_t studs =
        (uint32_t)abs(pose->x - scene->slots[entity_index(player->id)].pose.x) / POSE_PER_STUD;
    return (struct candidate){slot, scene->tick - sent_tick,
                              is_empty ? 1 : snapshot_period_ticks(studs, detail)};
}

static size_t find_candidates(struct viewer *viewer, const struct scene *scene,
                              const struct player *player, enum detail detail,
                              struct candidate *candidates) {
    size_t count = 0;
    viewer_follow(viewer, scene);
    slot_set_remove(&viewer->stale, entity_index(player->id));
    for (uint32_t word = 0; word < viewer->word_count; word++) {
        for (uint64_t bits = viewer->stale.words[word]; bits; bits &= bits - 1) {
            uint32_t slot = lowest_slot(word, bits);
            if (viewer->slots[slot].acknowledged_tick >= scene->slots[slot].changed_tick) {
                slot_set_remove(&viewer->stale, slot);
                continue;
            }
            struct candidate candidate = candidate_for(viewer, scene, player, detail, slot);
            candidates[count] = candidate;
            count += candidate.waited_ticks >= candidate.period_ticks;
        }
    }
    return count;
}

/* Returns how many fit. */
static size_t write_records(const struct viewer *viewer, const struct scene *scene,
                            struct candidate *candidates, size_t count,
                            struct snapshot_writer *writer) {
    for (size_t i = 0; i < count; i++) {
        uint32_t slot = candidates[i].slot;
        uint32_t base_tick = viewer->slots[slot].acknowledged_tick;
        uint32_t age = scene->tick - base_tick;
        if (viewer->wants_absolute || base_tick == 0 || base_tick < scene->slots[slot].whole_tick ||
            age >= SNAPSHOT_HISTORY_TICKS)
            age = 0;
        const struct pose *pose = &scene->slots[slot].pose;
        const struct sent_pose *sent = sent_pose(scene, base_tick, slot);
        struct pose base = {sent->x,     sent->z,      sent->facing,
                            sent->state, pose->height, pose->entity};
        if (!snapshot_writer_add(writer, slot, pose, &base, age))
            return i;
    }
    return count;
}

static int most_overdue_first(const void *left, const void *right) {
    const struct candidate *a = left;
    const struct candidate *b = right;
    uint32_t a_periods = a->waited_ticks / a->period_ticks;
    uint32_t b_periods = b->waited_ticks / b->period_ticks;
    if (a_periods != b_periods)
        return a_periods > b_periods ? -1 : 1;
    return a->slot < b->slot ? -1 : 1;
}

void viewer_write(struct viewer *viewer, struct scene *scene, const struct player *player,
                  enum detail detail, struct snapshot_writer *writer) {
    struct candidate candidates[SNAPSHOT_SLOTS_MAX];
    size_t count = find_candidates(viewer, scene, player, detail, candidates);

    /* Nearly always they all fit, and the order does not matter. */
    if (write_records(viewer, scene, candidates, count, writer) < count) {
        qsort(candidates, count, sizeof *candidates, most_overdue_first);
        snapshot_writer_rewind(writer);
        count = write_records(viewer, scene, candidates, count, writer);
    }

    struct slot_set sent = {0};
    for (size_t i = 0; i < count; i++) {
        uint32_t slot = candidates[i].slot;
        slot_set_add(&sent, slot);
        viewer->slots[slot].sent_tick = scene->tick;
        const struct pose *pose = &scene->slots[slot].pose;
        *sent_pose(scene, scene->tick, slot) =
            (struct sent_pose){pose->x, pose->z, (uint16_t)pose->state, (uint8_t)pose->facing};
    }
    uint64_t *snapshot = sent_snapshot(viewer, scene->tick);
    snapshot[0] = scene->tick;
    for (uint32_t word = 0; word < viewer->word_count; word++)
        snapshot[1 + word] = sent.words[word];
}
