#include "tests/fuzz/targets.h"

const FuzzTarget storage_targets[] = {{0}};
