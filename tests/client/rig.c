#include "tests/client/rig.h"
