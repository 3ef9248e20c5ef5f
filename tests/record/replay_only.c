/* nestd --replay for stdin, without the rest of nestd, which would take longer to compile. */
#include "server/record/replay.h"

int main(void) {
    return replay(stdin, stdout).verdict != REPLAY_AGREES;
}
