#include "server/game/room.h"
