/* The least that a user of the installed library can write. */
#include <nestclient.h>
#include <stdio.h>

int main(void) {
    struct nest_socket *socket;
    if (nest_socket_create(1, &socket) != NEST_OK)
        return 1;
    nest_socket_destroy(socket);
    return puts(nest_version()) < 0;
}
