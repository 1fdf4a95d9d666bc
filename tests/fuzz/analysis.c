#include "tests/fuzz/targets.h"

const FuzzTarget analysis_targets[] = {{0}};
