#include "server/util/thread.h"
