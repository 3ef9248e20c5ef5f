#!/usr/bin/env bash
# The README's commands, as a newcomer types them. fresh-debian.sh runs this in a bare Debian.
# Usage: first-steps.sh SOURCE_DIRECTORY
set -euo pipefail
cd "$1"

# Installing and building included.
TIME_LIMIT_SECONDS=1800
# The usual ports may be taken, outside the tree.
ANY_PORTS=(--listen 127.0.0.1:0 --set http.listen=127.0.0.1:0 --set web.listen=127.0.0.1:0)

fail() {
    tail -n 40 "$log" >&2
    echo "FAILED: $*" >&2
    exit 1
}

# shows CONDITION COMMAND [OPTION...]: runs ./dev until the condition holds, and stops it.
shows() {
    local log=$2.log game
    SECONDS=0
    echo "---- ./dev $2"
    ./dev "${@:2}" "${ANY_PORTS[@]}" >"$log" 2>&1 &
    game=$!
    until sleep 1 && "$1"; do
        kill -0 "$game" 2>/dev/null || fail "./dev $2 ended before $1"
        ((SECONDS < TIME_LIMIT_SECONDS)) || fail "gave up waiting for $1"
    done
    kill "$game"
    wait "$game" || fail "./dev $2 did not stop cleanly"
    echo "ok, in $SECONDS s"
}

an_egg_was_delivered() {
    grep -m 1 ' delivered a ' "$log"
}

the_game_is_served() {
    local game
    game=$(sed -n 's/^Play in a browser at //p' "$log")
    [[ -n $game ]] && curl --fail --silent --noproxy '*' --output /dev/null "${game}nestclient.wasm"
}

the_window_joined() {
    build/nestctl --json status 2>/dev/null | grep -q '"players": *1\b'
}

shows an_egg_was_delivered run
shows the_game_is_served run --no-bots
SDL_VIDEODRIVER=dummy shows the_window_joined play --no-bots

echo "---- ./dev test"
SECONDS=0
timeout --foreground "$TIME_LIMIT_SECONDS" ./dev test
echo "ok, in $SECONDS s"
