#!/bin/bash
# Uses an installed program as a newcomer would, with nothing of the source tree: serves the demo,
# fetches the page, and imports a file. Arguments: the program, and perhaps a real capture.
set -euo pipefail
tracekeep=${1:-tracekeep}
work=$(mktemp -d)
daemon=
trap '[[ -z $daemon ]] || kill "$daemon"; rm -rf "$work"' EXIT
export XDG_DATA_HOME=$work
cd "$work"

expect() {
    local text=$1 output
    shift
    for _ in {1..100}; do
        output=$("$@" 2>&1) && [[ $output == *"$text"* ]] && echo "ok - $*" && return
        sleep 0.2
    done
    printf 'not ok - %s\n%s\n' "$*" "$output"
    return 1
}

# A minimal system has no curl.
fetch() {
    local address
    address=$(cut -d/ -f3 url)
    (exec 3<>"/dev/tcp/${address/://}" &&
        printf 'GET %s HTTP/1.0\r\nHost: %s\r\n\r\n' "$1" "$address" >&3 && cat <&3)
}

"$tracekeep" serve --demo --listen 127.0.0.1:0 >url &
daemon=$!
expect http://127.0.0.1: cat url
expect '<title>tracekeep' fetch /
expect '"name":"demo"' fetch /api/v1/captures
expect 'flow_per_turn at main.c' "$tracekeep" before demo
kill "$daemon"
wait "$daemon"
daemon=

"$tracekeep" export demo --format snapshot --output snapshot
"$tracekeep" import --name imported "${2:-snapshot}"
expect '"range"' "$tracekeep" decode imported --format summary
expect 'problems: 0' "$tracekeep" verify
