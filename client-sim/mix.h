#include "client-sim/bot.h"
