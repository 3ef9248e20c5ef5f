#include "server/config/tree_file.h"
