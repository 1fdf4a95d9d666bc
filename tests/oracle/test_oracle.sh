#!/bin/bash
# The oracle reads real snapshots of each protocol, and counts as the corpus does.
# shellcheck disable=SC2317 # the functions are run by check
# shellcheck source=tests/support/tap.sh
. "$TRACEKEEP_SOURCE/tests/support/tap.sh"
oracle=$TRACEKEEP_BUILD/tests/oracle/opencsd_oracle

counts() {
    local counted
    counted=$("$oracle" --count "$TRACEKEEP_CORPUS/snapshots/$1") && echo "$counted" &&
        ((counted == $2))
}

refuses_a_plain_directory() {
    local message
    ! message=$("$oracle" "$TRACEKEEP_SOURCE/tests" 2>&1) && [[ $message == *snapshot.ini* ]]
}

check "a directory that is no snapshot is refused" refuses_a_plain_directory
while read -r snapshot instructions; do
    name="$snapshot has $instructions instructions"
    if [[ -n ${TRACEKEEP_CORPUS-} ]]; then
        check "$name" counts "$snapshot" "$instructions"
    else
        skip "$name" "TRACEKEEP_CORPUS is not set"
    fi
done <<EOF
bugfix-exact-match 7581461
TC2 26171
tc2-ptm-rstk-t32 192073
a57_single_step 1
EOF
finish
