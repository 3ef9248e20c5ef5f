/* Records: read-only objects that are copies of the library's structs, so a script may keep them
 * for as long as it likes. */
#ifndef CLIENT_GODOT_SRC_RECORDS_H
#define CLIENT_GODOT_SRC_RECORDS_H

#include "client/godot/src/classes.h"

/* client/bindings/godot.js generates a type for each of the header's structs and enums. These are
 * the ones that the node refers to. Both lists end with NULL. */
extern const struct type *const record_types[], *const enum_types[];
extern const struct type type_base, type_chassis, type_chat, type_conflict, type_egg, type_figure,
    type_grant, type_item, type_leader, type_map, type_mods, type_party, type_player, type_profile,
    type_result, type_rules, type_status, type_trap, type_view;
extern const struct type type_action, type_arrival, type_chase_change, type_egg_change,
    type_error_code, type_gift, type_goodbye, type_player_change, type_state, type_trap_change;

/* Ids come from `map`. A NULL `source` gives null, or an empty array. */
struct variant record_copy(const struct type *type, const void *source, const struct nest_map *map);
struct variant record_copy_list(const struct type *type, const void *source, uint32_t count,
                                size_t element_size, const struct nest_map *map);
struct variant record_copy_field(const struct field *field, const void *source,
                                 const struct nest_map *map);

void record_destroy(void *type, void *instance);

/* The fields that the header lacks, for field.compute. */
struct variant compute_figure_id(const void *source, const struct nest_map *map);
struct variant compute_figure_position(const void *source, const struct nest_map *map);
struct variant compute_figure_facing(const void *source, const struct nest_map *map);
struct variant compute_view_me(const void *source, const struct nest_map *map);

#endif
