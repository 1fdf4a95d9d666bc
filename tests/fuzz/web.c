#include "tests/fuzz/targets.h"

const FuzzTarget web_targets[] = {{0}};
