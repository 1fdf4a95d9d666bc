# shellcheck shell=bash
# TAP for shell tests: "check NAME COMMAND..." and "skip NAME REASON", then "finish".
set -uo pipefail
tap_count=0
tap_status=0

check() {
    local name=$1 output verdict=ok
    shift
    if ! output=$("$@" 2>&1); then
        verdict="not ok"
        tap_status=1
    fi
    echo "$verdict $((++tap_count)) - $name"
    [[ -z $output ]] || echo "# ${output//$'\n'/$'\n'# }"
}

skip() {
    echo "ok $((++tap_count)) - $1 # SKIP $2"
}

finish() {
    echo "1..$tap_count"
    exit "$tap_status"
}
