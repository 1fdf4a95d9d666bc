#include "tests/fuzz/targets.h"

const FuzzTarget recorder_targets[] = {{0}};
