/* Walks in curves, along the walls too, and compares each prediction with the server's position.
 * Usage: circle ADDRESS IN_A_ROW AT_LEAST. It ends once that many in a row have been exact, and
 * at least so many have been checked. */
#define main steal_main
#include "client/examples/steal.c" /* NOLINT(bugprone-suspicious-include): for its clock */
#undef main

#include <stdlib.h>

enum { KEPT = 256 };

int main(int argc, char **argv) {
    struct nest_socket *socket;
    struct nest_client *client;
    if (argc != 4 || nest_socket_create(1, &socket) ||
        nest_socket_use_abi(socket, NEST_ABI_VERSION) ||
        nest_client_connect(socket, &(struct nest_options){.address = argv[1]}, await_frame_ms(),
                            &client))
        return 1;

    static struct nest_self predicted[KEPT];
    struct nest_self self = {0};
    struct thief thief = {0};
    unsigned long in_a_row = strtoul(argv[2], NULL, 10), at_least = strtoul(argv[3], NULL, 10);
    uint32_t checked = 0, exact = 0, run = 0, longest = 0, last = 0;
    while (longest < in_a_row || checked < at_least) {
        uint64_t now_ms = await_frame_ms();
        nest_socket_receive(socket, now_ms);
        if (!take_events(client, &thief))
            return 1;
        for (uint32_t due = nest_client_inputs_due(client, now_ms); due > 0; due--) {
            double radians = self.sequence / 17.0;
            nest_client_send_input(client, &(struct nest_input){.move_x = cos(radians),
                                                                .move_z = sin(radians),
                                                                .throttle = 0.87});
            if (nest_client_self(client, &self))
                predicted[self.sequence % KEPT] = self;
        }
        nest_socket_flush(socket, now_ms);

        const struct nest_self *guess = &predicted[self.server_sequence % KEPT];
        if (self.server_sequence == last || guess->sequence != self.server_sequence)
            continue;
        bool is_exact = guess->position.x == self.server_position.x &&
                        guess->position.z == self.server_position.z;
        last = self.server_sequence;
        checked++;
        exact += is_exact;
        run = is_exact ? run + 1 : 0;
        longest = run > longest ? run : longest;
    }
    printf("%u of %u exact\n", exact, checked);
    nest_socket_destroy(socket);
    return 0;
}
