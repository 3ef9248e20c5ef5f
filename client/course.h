/* Which server a client calls next, and what key it must prove: the one that was asked for, one
 * that a redirect names, or a neighbour. It keeps no time and does no calling. */
#ifndef CLIENT_COURSE_H
#define CLIENT_COURSE_H

#include "client/nestclient.h"
#include "proto/nest.pb-c.h"
#include "proto/noise.h"
#include "transport/transport.h"

enum { NEIGHBOURS_KEPT = 4, REDIRECTS_IN_A_ROW_MAX = 8 };

struct destination {
    struct address address;
    bool has_key;
    uint8_t key[NOISE_KEY_BYTES];
};

struct course {
    struct destination first;  /* the one that was asked for */
    struct destination home;   /* that of the last Welcome; until then, the first */
    struct destination target; /* of this try, or of the next */
    struct destination neighbours[NEIGHBOURS_KEPT];
    uint32_t neighbour_count, turn;
    uint32_t redirects, redirects_in_a_row;
    bool is_plain, is_first_key_proven;
    bool is_astray; /* redirected since the last Welcome */
};

void course_start(struct course *course, const struct nest_options *options);

/* False while one server is all that the client knows of. */
bool course_has_others(const struct course *course);
bool course_is_home(const struct course *course);

/* Judges the key that the target has just proved. */
enum nest_error course_check_key(struct course *course, const uint8_t key[NOISE_KEY_BYTES]);

/* The target has welcomed us. */
void course_arrive(struct course *course);

/* Keeps those that can be called. `spread` is any number that differs between players. */
void course_read_neighbours(struct course *course, const Nest__Neighbours *message,
                            uint64_t spread);

/* Each of these changes the target. Moving on goes round the neighbours, the first and home. */
enum nest_error course_follow(struct course *course, const Nest__Redirect *redirect);
void course_move_on(struct course *course);
void course_go_home(struct course *course);

#endif
