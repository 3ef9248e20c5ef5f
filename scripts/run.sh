# ./dev run and play: a server, a few bots and perhaps a window, which stop together.

RUN_BOTS=8

stop_game() {
    trap '' INT TERM HUP
    local process
    for process in ${window:-} ${bots:-} $server; do
        kill "$process" 2>/dev/null || true
        wait "$process" 2>/dev/null || true
    done
    wait
}

# A server that listens everywhere is called on loopback.
reachable() {
    local address=${1/#0.0.0.0:/127.0.0.1:}
    echo "${address/#\[::\]:/127.0.0.1:}"
}

# Sets `server`, `bots`, and the server's `address` and `key`, which are empty if it did not start.
start_game() {
    local argument with_bots=true options=() line log map='' game=''
    address='' key=''
    for argument; do
        if [[ $argument == --no-bots ]]; then with_bots=false; else options+=("$argument"); fi
    done

    [[ " ${options[*]}" == *' --state-dir'* ]] || options+=(--state-dir "$ROOT/state")

    [[ ! -d build/web ]] || options=(--set "web.directory=$ROOT/build/web" "${options[@]}")

    # Paths among the options are the caller's.
    cd "$CALLER"
    exec {log}< <(exec "$ROOT/build/nestd" --set log.heists=true "${options[@]}" 2>&1)
    server=$!
    trap stop_game EXIT
    trap 'exit 0' INT TERM HUP
    while [[ -z $address ]] && IFS= read -r -u "$log" line; do
        echo "$line"
        if [[ $line =~ listening\ on\ ([][0-9a-f.:]+:[0-9]+) ]]; then
            address=$(reachable "${BASH_REMATCH[1]}")
        elif [[ $line =~ live\ map\ at\ http://([][0-9a-f.:]+:[0-9]+/) ]]; then
            map=http://$(reachable "${BASH_REMATCH[1]}")
        elif [[ $line =~ game\ at\ (https?://)([^ ]+) ]]; then
            game=${BASH_REMATCH[1]}$(reachable "${BASH_REMATCH[2]}")
        elif [[ $line =~ public\ key\ ([0-9a-f]{16}) ]]; then
            key=${BASH_REMATCH[1]}
        fi
    done
    cat <&"$log" &

    if [[ -n $address ]]; then
        [[ -z $game || ! -d $ROOT/build/web ]] || echo "Play in a browser at $game"
        [[ -z $map ]] || echo "Watch the live map at $map"
        echo "Connect to $address (ENet over UDP). Ctrl-C stops everything."
        if $with_bots; then
            "$ROOT/build/nestsim" --connect "$address" --bots "$RUN_BOTS" --seconds 0 --quiet \
                --mods &
            bots=$!
        fi
    fi
}

run_game() {
    start_game "$@"
    wait "$server"
}

# Each server key has a guest of its own, so a new state directory is not taken for an impostor.
play_game() {
    start_game "$@"
    if [[ -z $address ]]; then
        wait "$server"
        return
    fi
    XDG_STATE_HOME=$ROOT/state/guests/$key "$ROOT/build/nestplay" --connect "$address" &
    window=$!
    wait "$window"
}
