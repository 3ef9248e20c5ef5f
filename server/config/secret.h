#include "server/config/report.h"
