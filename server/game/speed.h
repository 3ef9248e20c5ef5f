/* From the Speed that a player has earned to how fast they walk (W5). This takes a logarithm, whose
 * last bit differs between machines, so it runs outside the step and enters it as a command. */
#ifndef SERVER_GAME_SPEED_H
#define SERVER_GAME_SPEED_H

#include "server/config/settings.h"

double walk_speed_studs_s(const struct settings *settings, int64_t speed);

#endif
