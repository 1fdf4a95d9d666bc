#!/bin/bash
# For scripts/test-fresh: scripts/run must end in a daemon whose demo gives a finding.
set -euo pipefail
mkfifo /tmp/url
scripts/run --listen 127.0.0.1:0 >/tmp/url &
daemon=$!
read -r url </tmp/url
echo "It serves $url"
bash /trials/try_installed.sh "$PWD/build/tracekeep"
build/tracekeep before demo | grep flow_per_turn
kill "$daemon"
wait "$daemon"
