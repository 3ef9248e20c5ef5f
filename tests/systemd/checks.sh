#!/usr/bin/env bash
# An operator's day with the installed package. run.sh runs it inside a throwaway container.
# Each check goes on from where the last one ended, so the first failure ends the run.
set -Eeuo pipefail

CONFIG=/etc/nestd/nestd.conf
PATIENCE_SECONDS=90
PASSWORD=only-for-this-container

[[ -e /test/upgrade.deb && -e /run/systemd/container ]] || {
    echo "this changes the whole system, so run it only through ./dev systemd-test" >&2
    exit 2
}

# ---- Tools

explain() {
    echo "fail $check, at lines ${BASH_LINENO[*]}"
    echo "the last output that was looked at: ${output:-none}"
    journalctl --no-pager --lines=40 --unit='nestd*'
}

eventually() {
    local deadline=$((SECONDS + PATIENCE_SECONDS))
    until "$@"; do
        ((SECONDS < deadline)) || return 1
        sleep 0.2
    done
}

fails() {
    ! "$@" 2>/dev/null
}

# prints PATTERN COMMAND...
prints() {
    output=$("${@:2}") && [[ $output =~ $1 ]]
}

property() {
    systemctl show --value --property="$1" "${2:-nestd}"
}

# is PROPERTY PATTERN [UNIT]
is() {
    prints "^$2\$" property "$1" "${3:-nestd}"
}

# logged PATTERN [JOURNALCTL_OPTION...]
logged() {
    prints "$1" journalctl --output=cat --identifier=nestd "${@:2}"
}

public_key() {
    nestctl "$@" --json status | grep -oE '[0-9a-f]{64}'
}

# A burst of starts would otherwise meet systemd's rate limit.
restart() {
    systemctl reset-failed
    systemctl restart nestd
}

upgrade() {
    dpkg --install /test/upgrade.deb >/dev/null
}

# The same key, every confirmed egg, and the same bots can come back.
data_is_intact() {
    local player item
    [[ $(public_key) == "$key" ]]
    while read -r player item; do
        prints "\"$item\"" nestctl player export "$player"
    done </root/ledger
    nestsim --quiet --bots 8 --seconds 1 --identity-dir /root/bots >/dev/null
}

# plays_through COMMAND...: every bot resumes, and every carrier keeps its egg.
plays_through() {
    local swarm
    nestsim --quiet --json --bots 256 --seconds 0 >/root/report &
    swarm=$!
    eventually prints '"players": ?256,' nestctl --json status
    sleep 8
    "$@"
    eventually logged '256 of 256 players came back' _PID="$(property MainPID)"
    sleep 2
    kill "$swarm"
    wait "$swarm"
    prints '"resumes": ?256, ?"disconnects": ?0,' cat /root/report
    prints '"carriers_cut_off": ?([1-9][0-9]*), ?"carriers_resumed": ?([0-9]+),' cat /root/report
    ((BASH_REMATCH[1] == BASH_REMATCH[2]))
    echo "# ${BASH_REMATCH[1]} carriers, $(grep -oE '"pause_ms": ?\{[^}]*\}' /root/report)"
}

control() {
    nestctl --socket "/run/nestd-$1/control.sock" "${@:2}"
}

# join_fleet INSTANCE HOST
join_fleet() {
    (umask 077 && printf '%s\n' '[nestd]' "host=$2" dbname=nestd user=nestd "password=$PASSWORD" \
        >"/etc/credstore/nestd-$1.pg_service.conf")
    grep -q postgres "/etc/nestd/nestd-$1.conf" ||
        echo 'store.postgres = "service=nestd";' >>"/etc/nestd/nestd-$1.conf"
}

# ---- Checks

the_package_starts_an_unprivileged_service() {
    dpkg --install /test/packages/*.deb >/dev/null
    is ActiveState active
    is StatusText '0 players in 0 rooms, listening on 127.0.0.1:27450'
    (($(stat --format=%u "/proc/$(property MainPID)") != 0))
    grep -q '^net.core.rmem_max' /usr/lib/sysctl.d/30-nestd.conf
    key=$(public_key) first_process=$(property MainPID)
}

an_idle_server_outlasts_the_watchdog() {
    is WatchdogUSec 10s
    sleep 12
    is MainPID "$first_process"
}

bots_play_and_the_status_line_counts_them() {
    nestsim --quiet --bots 8 --seconds 0 --biome 1 --identity-dir /root/bots \
        --ledger /root/ledger >/dev/null &
    bots=$!
    eventually is StatusText '8 players in 1 room, .*'
    eventually test -s /root/ledger
}

the_live_map_and_the_game_are_served_from_the_sandbox() {
    local port
    for port in 27451 27452; do
        exec 3<>"/dev/tcp/127.0.0.1/$port"
        printf 'GET / HTTP/1.1\r\nHost: localhost\r\nConnection: close\r\n\r\n' >&3
        prints '^HTTP/1.1 200' cat <&3
        exec 3<&-
    done
    prints 'open files +[0-9]{5}' cat "/proc/$(property MainPID)/limits"
}

tls_is_set_up_as_the_manual_says() {
    groupadd --force --system ssl-cert
    openssl req -x509 -newkey ed25519 -nodes -subj /CN=game -out /etc/nestd/game.crt \
        -keyout /etc/nestd/game.key 2>/dev/null
    chgrp ssl-cert /etc/nestd/game.key && chmod 0640 /etc/nestd/game.key
    mkdir /etc/systemd/system/nestd@tls.service.d
    printf '[Service]\nSupplementaryGroups=ssl-cert\n' >/etc/systemd/system/nestd@tls.service.d/a.conf
    echo 'server.listen = "127.0.0.1:0"; http.listen = ""; web = { listen = "127.0.0.1:27453";
        certificate_file = "/etc/nestd/game.crt"; key_file = "/etc/nestd/game.key"; };' \
        >/etc/nestd/nestd-tls.conf
    systemctl daemon-reload
    systemctl start nestd@tls
    output=$(openssl s_client -quiet -connect 127.0.0.1:27453 <<<$'HEAD / HTTP/1.0\n' 2>&1 || true)
    [[ $output == *'HTTP/1.1 200'* ]]
    systemctl stop nestd@tls
}

# publish_key ID: the provider's set has just that key.
publish_key() {
    local modulus
    modulus=$(openssl genrsa 2048 | openssl rsa -noout -modulus | cut -d= -f2 |
        basenc --base16 --decode | basenc --base64url --wrap=0)
    printf '{"keys": [{"kty": "RSA", "kid": "%s", "e": "AQAB", "n": "%s"}]}' "$1" "${modulus//=/}" \
        >/root/provider/keys
}

a_providers_keys_are_fetched_as_the_manual_says() {
    local provider kept=/var/cache/nestd-id/keys.json
    fails systemctl is-enabled --quiet nestd-keys.timer
    mkdir /root/provider
    openssl req -x509 -newkey ed25519 -nodes -subj /CN=provider -addext subjectAltName=IP:127.0.0.1 \
        -out /usr/local/share/ca-certificates/provider.crt -keyout /root/provider.key 2>/dev/null
    update-ca-certificates >/dev/null
    publish_key first
    env --chdir=/root/provider openssl s_server -quiet -WWW -accept 127.0.0.1:8443 \
        -cert /usr/local/share/ca-certificates/provider.crt -key /root/provider.key &>/dev/null &
    provider=$!
    eventually curl --silent --output /dev/null https://127.0.0.1:8443/keys

    echo KEYS_URL=https://127.0.0.1:8443/keys >/etc/nestd/nestd-id.keys.env
    echo 'server.listen = "127.0.0.1:0"; http.listen = ""; web.listen = "";
        auth = { token_algorithm = "RS256"; token_key_file = "'$kept'";
        token_issuer = "https://127.0.0.1:8443"; token_audience = "game"; };' >/etc/nestd/nestd-id.conf
    systemctl start nestd-keys@id
    systemctl start nestd@id

    publish_key second
    systemctl enable --quiet --now nestd-keys@id.timer
    eventually prints "reloaded $kept, with 1 RS256 key" journalctl --unit=nestd@id
    eventually is NextElapseUSecMonotonic '[0-9].*' nestd-keys@id.timer
    echo '<html>' >/root/provider/keys
    fails systemctl start nestd-keys@id
    systemctl restart nestd@id
    grep -q second "$kept"
    systemctl stop nestd@id
    kill "$provider"
}

a_reload_applies_a_setting() {
    echo 'guardian.awake_delay = 2.5;' >"$CONFIG"
    systemctl reload nestd
    prints '2\.5' nestctl get guardian.awake_delay
}

a_bad_reload_fails_names_the_line_and_changes_nothing() {
    cp "$CONFIG" /root/good.conf
    printf '%s\n' 'guardian.awake_delay = 3.5;' 'guardian.awake_dely = 1;' >"$CONFIG"
    fails systemctl reload nestd
    eventually logged "$CONFIG:2: guardian.awake_dely" --priority=warning
    prints '2\.5' nestctl get guardian.awake_delay
    cp /root/good.conf "$CONFIG"
    systemctl reload nestd
}

# Only a timer can stop this one, so the sandbox must allow that.
mods_are_read_and_a_stuck_one_is_stopped() {
    install -d /etc/nestd/mods
    install -m 644 /usr/share/nestd/mods/smoke_bomb.lua /etc/nestd/mods
    echo 'nest.every(0.1, function() ("a"):rep(99):find(("a*"):rep(20) .. "b") end)' \
        >/etc/nestd/mods/stuck.lua
    echo 'mods.directory = "/etc/nestd/mods";' >>"$CONFIG"
    systemctl reload nestd
    eventually logged 'stuck.*switched off'
    cp /root/good.conf "$CONFIG"
    systemctl reload nestd
    nestmod /usr/share/nestd/mods >/dev/null
}

the_reloads_dropped_nobody() {
    is MainPID "$first_process"
    prints '"joins": ?8,' nestctl --json status
    prints '"resumes": ?0,' nestctl --json status
    kill "$bots"
    wait "$bots"
}

play_goes_on_through_a_restart() {
    plays_through restart
}

the_watchdog_replaces_a_hung_server() {
    kill -STOP "$(property MainPID)"
    eventually is NRestarts 1
    eventually is ActiveState active
    prints 'Watchdog timeout' journalctl --unit=nestd
    data_is_intact
}

a_token_key_arrives_as_a_credential() {
    echo 'auth = { token_algorithm = "HS256"; token_key_file = "token.key"; };' >>"$CONFIG"
    fails restart
    is ExecMainStatus 2
    is ActiveState failed
    eventually logged 'auth.token_key_file'

    install -d -m 700 /etc/credstore
    (umask 077 && head -c 32 /dev/urandom | base64 >/etc/credstore/nestd.token.key)
    restart
    systemctl reload nestd
}

two_instances_are_separate_games() {
    local name port=27460 keys=("$key")
    for name in red blue; do
        printf 'server.listen = "127.0.0.1:%d";\nhttp.listen = "127.0.0.1:%d";\n' \
            "$port" $((port + 1)) >"/etc/nestd/nestd-$name.conf"
        echo "web.listen = \"127.0.0.1:$((port + 2))\";" >>"/etc/nestd/nestd-$name.conf"
        systemctl start "nestd@$name"
        systemctl reload "nestd@$name"
        nestsim --quiet --connect "127.0.0.1:$port" --bots 1 --seconds 1 >/dev/null
        nestsim --quiet --connect "ws://127.0.0.1:$((port + 2))" --bots 1 --seconds 1 >/dev/null
        prints '"joins": ?2,' nestctl --socket "/run/nestd-$name/control.sock" --json status
        keys+=("$(public_key --socket "/run/nestd-$name/control.sock")")
        port=$((port + 10))
    done
    (($(printf '%s\n' "${keys[@]}" | sort -u | wc -l) == 3))
    (($(stat --format=%u /var/lib/private/nestd{,-red,-blue}/nestd.db | sort -u | wc -l) == 3))
}

an_upgrade_restarts_every_game_and_keeps_play_data_and_settings() {
    local main red
    main=$(property MainPID) red=$(property MainPID nestd@red)
    plays_through upgrade
    prints '\+upgrade' dpkg-query --show nestd
    is ActiveState active
    is ActiveState active nestd@red
    fails is MainPID "$main"
    fails is MainPID "$red" nestd@red
    prints '2\.5' nestctl get guardian.awake_delay
    data_is_intact
}

a_backup_is_restored_as_the_manual_says() {
    nestctl backup /var/backups/nestd.db >/dev/null
    systemctl stop nestd
    mv /var/lib/private/nestd /var/lib/private/nestd.old
    install -D -m 600 /var/backups/nestd.db /var/lib/private/nestd/nestd.db
    restart
    data_is_intact
}

postgresql_is_set_up_as_the_manual_says() {
    printf '%s\n' '127.0.0.1 localhost database' '::1 localhost' >/etc/hosts
    output=$(DEBIAN_FRONTEND=noninteractive dpkg --install /test/postgresql/*.deb 2>&1)
    sed -i '1i local nestd nestd scram-sha-256' /etc/postgresql/*/main/pg_hba.conf
    systemctl restart postgresql
    eventually pg_isready --quiet
    (cd / && runuser -u postgres -- psql --quiet -c "CREATE USER nestd PASSWORD '$PASSWORD'" \
        -c 'CREATE DATABASE nestd OWNER nestd ENCODING UTF8 TEMPLATE template0')
    prints postgresql.service property After nestd@red
}

an_instance_moves_its_game_to_postgresql() {
    red_key=$(public_key --socket /run/nestd-red/control.sock)
    systemctl stop nestd@red
    join_fleet red /run/postgresql
    PGSERVICEFILE=/etc/credstore/nestd-red.pg_service.conf prints 'players +2' nestd \
        --config /etc/nestd/nestd-red.conf --state-dir /var/lib/private/nestd-red --move-to-postgres
    systemctl start nestd@red
    prints "$red_key" control red status
}

another_joins_the_fleet_by_ipv6_and_by_name() {
    local host
    systemctl stop nestd@blue
    mv /var/lib/private/nestd-blue{,.old} # its own game, which it would refuse to leave behind
    for host in ::1 database; do
        join_fleet blue "$host"
        systemctl restart nestd@blue
        prints "$red_key" control blue status
    done
    eventually prints '127.0.0.1:27470' control red fleet
    prints '127.0.0.1:27460' control blue fleet
}

bots_keep_their_eggs_from_one_instance_to_the_other() {
    local swarm player item
    nestsim --quiet --connect 127.0.0.1:27460 --bots 8 --seconds 0 --biome 1 \
        --identity-dir /root/fleet-bots --ledger /root/fleet-ledger >/dev/null &
    swarm=$!
    eventually test -s /root/fleet-ledger
    kill "$swarm"
    wait "$swarm"
    nestsim --quiet --connect 127.0.0.1:27470 --bots 8 --seconds 2 \
        --identity-dir /root/fleet-bots >/dev/null
    prints '"joins": ?8,' control blue --json status
    while read -r player item; do
        prints "\"$item\"" control blue player export "$player"
    done </root/fleet-ledger
    fails prints "$PASSWORD" journalctl --unit='nestd*'
}

removal_stops_every_game_and_leaves_the_data() {
    dpkg --remove nestd >/dev/null
    is ActiveState inactive nestd-keys@id.timer
    fails grep -qx nestd /proc/[0-9]*/comm
    test -s /var/lib/private/nestd/nestd.db
}

CHECKS=(
    the_package_starts_an_unprivileged_service
    an_idle_server_outlasts_the_watchdog
    bots_play_and_the_status_line_counts_them
    the_live_map_and_the_game_are_served_from_the_sandbox
    a_reload_applies_a_setting
    a_bad_reload_fails_names_the_line_and_changes_nothing
    mods_are_read_and_a_stuck_one_is_stopped
    the_reloads_dropped_nobody
    play_goes_on_through_a_restart
    the_watchdog_replaces_a_hung_server
    a_token_key_arrives_as_a_credential
    two_instances_are_separate_games
    tls_is_set_up_as_the_manual_says
    a_providers_keys_are_fetched_as_the_manual_says
    an_upgrade_restarts_every_game_and_keeps_play_data_and_settings
    a_backup_is_restored_as_the_manual_says
    postgresql_is_set_up_as_the_manual_says
    an_instance_moves_its_game_to_postgresql
    another_joins_the_fleet_by_ipv6_and_by_name
    bots_keep_their_eggs_from_one_instance_to_the_other
    removal_stops_every_game_and_leaves_the_data
)

trap '((BASH_SUBSHELL)) || explain' ERR
for check in "${CHECKS[@]}"; do
    "$check"
    echo "pass $check"
done
touch /test/passed
