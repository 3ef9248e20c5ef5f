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
    struct vec2 facing; /* what pose.facing was rounded from */
};

/* Seats come first, then guardians, then creatures. */
struct scene {
    uint32_t tick, seat_count, slot_count;
    struct slot_set changed;
    struct slot_set was_awake; /* the creatures, by index, whose poses may be out of date */
    struct pose *sent;         /* by tick and slot; filled in only when somebody is sent it */
    struct slot slots[];
};

struct viewer {
    bool wants_absolute;
    uint32_t word_count, acknowledged_tick;
    struct slot_set stale; /* the client may not have these as they now are */
    struct {
        uint32_t tick;
        struct slot_set slots;
    } snapshots[SNAPSHOT_HISTORY_TICKS];
    struct {
        uint32_t sent_tick, acknowledged_tick;
    } slots[];
};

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
    size_t slot_bytes = sizeof(struct slot) + SNAPSHOT_HISTORY_TICKS * sizeof(struct pose);
    struct scene *scene = calloc(1, sizeof *scene + count * slot_bytes);
    if (!scene)
        return NULL;
    scene->seat_count = room->seat_count;
    scene->slot_count = count;
    scene->sent = (struct pose *)&scene->slots[count];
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

static struct pose *sent_pose(const struct scene *scene, uint32_t tick, uint32_t slot) {
    return &scene->sent[tick % SNAPSHOT_HISTORY_TICKS * scene->slot_count + slot];
}

/* ---- Viewers */

static void reset_viewer(struct viewer *viewer, const struct scene *scene) {
    *viewer = (struct viewer){.wants_absolute = viewer->wants_absolute,
                              .word_count = (scene->slot_count + 63) / 64};
    memset(viewer->slots, 0, scene->slot_count * sizeof *viewer->slots);
    for (uint32_t slot = 0; slot < scene->slot_count; slot++)
        if (scene->slots[slot].pose.entity != 0)
            slot_set_add(&viewer->stale, slot);
}

struct viewer *viewer_create(const struct scene *scene, bool wants_absolute) {
    struct viewer *viewer = malloc(sizeof *viewer + scene->slot_count * sizeof *viewer->slots);
    if (!viewer)
        return NULL;
    viewer->wants_absolute = wants_absolute;
    reset_viewer(viewer, scene);
    return viewer;
}

void viewer_build_on_nothing(struct viewer *viewer, const struct scene *scene) {
    reset_viewer(viewer, scene);
    viewer->snapshots[scene->tick % SNAPSHOT_HISTORY_TICKS].tick = scene->tick;
}

bool viewer_has_seen(const struct viewer *viewer) {
    return viewer->acknowledged_tick != 0;
}

void viewer_acknowledge(struct viewer *viewer, uint32_t tick) {
    uint32_t place = tick % SNAPSHOT_HISTORY_TICKS;
    if (tick <= viewer->acknowledged_tick || viewer->snapshots[place].tick != tick)
        return;
    viewer->acknowledged_tick = tick;
    for (uint32_t word = 0; word < viewer->word_count; word++)
        for (uint64_t bits = viewer->snapshots[place].slots.words[word]; bits; bits &= bits - 1)
            viewer->slots[lowest_slot(word, bits)].acknowledged_tick = tick;
}

/* Most clients have acknowledged one of the last two ticks. */
void scene_prefetch(const struct scene *scene) {
    prefetch(scene->slots, scene->slot_count * sizeof *scene->slots);
    for (uint32_t age = 0; age < RECENT_TICKS; age++)
        prefetch(sent_pose(scene, scene->tick + 1 - age, 0),
                 scene->slot_count * sizeof(struct pose));
}

void viewer_prefetch(const struct viewer *viewer, const struct scene *scene) {
    prefetch(viewer, offsetof(struct viewer, snapshots) + 1);
    for (uint32_t age = 0; age < RECENT_TICKS; age++)
        prefetch(&viewer->snapshots[(scene->tick + 1 - age) % SNAPSHOT_HISTORY_TICKS], 1);
    prefetch(viewer->slots, scene->slot_count * sizeof *viewer->slots);
}

struct candidate {
    uint32_t slot;
    uint32_t priority;
};

/* 0 if the slot can wait. Otherwise it grows for as long as the slot is passed over. */
static uint32_t priority(const struct viewer *viewer, const struct scene *scene,
                         const struct player *player, uint32_t slot) {
    const struct pose *pose = &scene->slots[slot].pose;
    uint32_t sent_tick = viewer->slots[slot].sent_tick;
    bool is_empty = pose->entity == 0;
    if (!is_empty && pose->entity == player->chased_by)
        return UINT32_MAX;
    /* A removal goes first only once, or a client that acknowledges slowly gets nothing else. */
    if (sent_tick == 0 || (is_empty && sent_tick < scene->slots[slot].changed_tick))
        return UINT32_MAX - 1;

    int32_t studs = abs(pose->x - scene->slots[entity_index(player->id)].pose.x) / POSE_PER_STUD;
    uint32_t waited = scene->tick - sent_tick;
    return is_empty ? waited : waited / snapshot_period_ticks((uint32_t)studs);
}

static size_t find_candidates(struct viewer *viewer, const struct scene *scene,
                              const struct player *player, struct candidate *candidates) {
    size_t count = 0;
    for (uint32_t word = 0; word < viewer->word_count; word++) {
        viewer->stale.words[word] |= scene->changed.words[word];
        for (uint64_t bits = viewer->stale.words[word]; bits; bits &= bits - 1) {
            uint32_t slot = lowest_slot(word, bits);
            if (slot == entity_index(player->id) ||
                viewer->slots[slot].acknowledged_tick >= scene->slots[slot].changed_tick) {
                slot_set_remove(&viewer->stale, slot);
                continue;
            }
            candidates[count] = (struct candidate){slot, priority(viewer, scene, player, slot)};
            count += candidates[count].priority > 0;
        }
    }
    return count;
}

/* False if some did not fit. */
static bool write_records(const struct viewer *viewer, const struct scene *scene,
                          const struct candidate *candidates, size_t count,
                          struct snapshot_writer *writer) {
    for (size_t i = 0; i < count; i++) {
        uint32_t slot = candidates[i].slot;
        uint32_t base_tick = viewer->slots[slot].acknowledged_tick;
        uint32_t age = scene->tick - base_tick;
        if (viewer->wants_absolute || base_tick == 0 || age >= SNAPSHOT_HISTORY_TICKS)
            age = 0;
        if (!snapshot_writer_add(writer, slot, &scene->slots[slot].pose,
                                 sent_pose(scene, base_tick, slot), age))
            return false;
    }
    return true;
}

static int highest_priority_first(const void *left, const void *right) {
    const struct candidate *a = left;
    const struct candidate *b = right;
    if (a->priority != b->priority)
        return a->priority > b->priority ? -1 : 1;
    return a->slot < b->slot ? -1 : 1;
}

void viewer_write(struct viewer *viewer, struct scene *scene, const struct player *player,
                  struct snapshot_writer *writer) {
    struct candidate candidates[SNAPSHOT_SLOTS_MAX];
    size_t count = find_candidates(viewer, scene, player, candidates);

    /* Nearly always they all fit, and the order does not matter. */
    if (!write_records(viewer, scene, candidates, count, writer)) {
        qsort(candidates, count, sizeof *candidates, highest_priority_first);
        snapshot_writer_rewind(writer);
        write_records(viewer, scene, candidates, count, writer);
    }

    uint32_t place = scene->tick % SNAPSHOT_HISTORY_TICKS;
    viewer->snapshots[place].tick = scene->tick;
    viewer->snapshots[place].slots = (struct slot_set){0};
    for (size_t i = 0; i < writer->record_count; i++) {
        uint32_t slot = writer->slots[i];
        slot_set_add(&viewer->snapshots[place].slots, slot);
        viewer->slots[slot].sent_tick = scene->tick;
        *sent_pose(scene, scene->tick, slot) = scene->slots[slot].pose;
    }
}
