#!/bin/bash
# The layer check must be able to fail.
# shellcheck source=tests/support/tap.sh
source "$TRACEKEEP_SOURCE/tests/support/tap.sh"
tree=$(mktemp -d)
trap 'rm -rf "$tree"' EXIT
mkdir "$tree"/{base,decode,storage,web}

# shellcheck disable=SC2317 # called through check
gives() {
    echo "#include $2" >"$tree/decode/a.c"
    "$TRACEKEEP_SOURCE/scripts/check-layers" "$tree"
    (($? == $1))
}

check "downward is allowed" gives 0 '"base/error.h"'
check "a library is allowed" gives 0 '<elfutils/libdw.h>'
check "upward is refused" gives 1 '"web/server.h"'
check "upward in angle brackets is refused" gives 1 '<web/server.h>'
check "sideways is refused" gives 1 '"storage/store.h"'
check "a detour is refused" gives 1 '"decode/../web/server.h"'
finish
