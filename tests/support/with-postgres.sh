#!/usr/bin/env bash
# Runs a command beside a PostgreSQL cluster of its own, which is removed however the command ends.
set -euo pipefail

usage() {
    cat <<'END'
Usage: with-postgres.sh COMMAND [ARGUMENT...]
       with-postgres.sh --serve
       with-postgres.sh --control stop|crash|start|restart|freeze|thaw|copy|promote

The command is given these. --serve prints them as NAME=VALUE lines, and lasts until its input ends.

  NESTD_TEST_POSTGRES   a connection string for the role nestd, which owns the database
  NESTD_TEST_CLUSTER    the directory with the socket and the log, which --control acts on
  NESTD_TEST_PSQL       the path of psql

copy makes a standby that receives nothing more, and promote starts that as a primary on port 5433.
There is only a Unix socket. The superuser is postgres, and only the role guarded needs a password.
NESTD_POSTGRES_SETTINGS adds lines to postgresql.conf, such as "fsync = on". Without PostgreSQL the
exit status is 77, for a skipped test, unless NESTD_NEEDS_POSTGRES is set.
END
}

find_programs() {
    local initdb
    initdb=$(printf '%s\n' /usr/lib/postgresql/*/bin/initdb | sort -V | tail -n 1)
    [[ -x $initdb ]] || initdb=$(command -v initdb) || {
        echo "with-postgres: there is no PostgreSQL server here; install postgresql" >&2
        [[ -z ${NESTD_NEEDS_POSTGRES:-} ]] || exit 1
        exit 77
    }
    programs=$(dirname "$(realpath "$initdb")")
}

# PostgreSQL refuses to run as root.
as_owner() (
    cd /
    ((EUID != 0)) || exec setpriv --reuid nobody --regid "$(id -g nobody)" --clear-groups "$@"
    exec "$@"
)

pg_ctl() {
    as_owner "$programs/pg_ctl" --silent --pgdata "$cluster/${data:-data}" --log "$cluster/log" "$@"
}

start() {
    pg_ctl start "$@" </dev/null >/dev/null || {
        tail "$cluster/log" >&2
        return 1
    }
}

# The postmaster first, so that a frozen one has no more children.
signal_all() {
    local postmaster children
    [[ -f $cluster/data/postmaster.pid ]] || return 0
    read -r postmaster <"$cluster/data/postmaster.pid"
    [[ /proc/$postmaster/cwd -ef $cluster/data || ! -d /proc/$postmaster/cwd ]] || return 0
    kill "-$1" "$postmaster" 2>/dev/null || return 0
    mapfile -t children < <(grep -ls "^PPid:.$postmaster\$" /proc/[0-9]*/status | cut -d/ -f3)
    kill "-$1" "${children[@]}" 2>/dev/null || true
}

control() {
    case $1 in
    stop) pg_ctl stop --mode fast ;;
    crash) pg_ctl stop --mode immediate ;;
    start) start ;;
    restart) control stop && start ;;
    freeze) signal_all STOP ;;
    thaw) signal_all CONT ;;
    copy)
        as_owner "$programs/pg_basebackup" --dbname "host=$cluster user=postgres" --no-sync \
            --checkpoint fast --pgdata "$cluster/standby"
        as_owner touch "$cluster/standby/standby.signal"
        ;;
    promote) data=standby start --options '-p 5433' && data=standby pg_ctl promote ;;
    remove)
        cat >/dev/null
        signal_all CONT
        control crash 2>/dev/null || true
        data=standby control crash 2>/dev/null || true
        rm -rf "$cluster"
        ;;
    *) usage >&2 && return 2 ;;
    esac
}

# A socket's path is short, and the cluster's owner must be able to reach it.
make_directory() {
    local parent=${TMPDIR:-/tmp}
    [[ $parent =~ ^/[[:alnum:]/._-]{1,60}$ ]] && as_owner test -x "$parent" || parent=/tmp
    cluster=$(mktemp -d "$parent/nestd-postgres.XXXXXX")
    ((EUID != 0)) || chown nobody "$cluster"
}

make_cluster() {
    as_owner "$programs/initdb" --pgdata "$cluster/data" --username postgres --auth trust \
        --encoding UTF8 --no-locale --no-sync --wal-segsize 1 >/dev/null
    printf '%s\n' "listen_addresses = ''" "unix_socket_directories = '$cluster'" 'port = 5432' \
        'fsync = off' 'autovacuum = off' 'shared_buffers = 32MB' "${NESTD_POSTGRES_SETTINGS:-}" \
        >>"$cluster/data/postgresql.conf"
    printf '%s\n' 'local all guarded scram-sha-256' 'local all all trust' \
        'local replication all trust' 'hostssl all all 127.0.0.0/8 trust' \
        >"$cluster/data/pg_hba.conf"
    start
    "$programs/psql" --quiet --no-psqlrc "host=$cluster dbname=postgres user=postgres" \
        --command 'CREATE ROLE nestd LOGIN; ALTER DATABASE postgres OWNER TO nestd'
}

# The remover waits for the end of a pipe, in a session of its own, so even SIGKILL leaves nothing.
run_beside_cluster() {
    unset "${!PG@}"
    make_directory
    export NESTD_TEST_CLUSTER=$cluster NESTD_TEST_PSQL=$programs/psql
    export NESTD_TEST_POSTGRES="host=$cluster dbname=postgres user=nestd"
    exec 9> >(exec setsid "$BASH" "$0" --control remove >/dev/null 2>&1)
    remover=$!
    trap 'exec 9>&-; wait "$remover"' EXIT
    (exec 9>&- && make_cluster)
    "$@" 9>&-
}

serve() {
    env | grep -E '^NESTD_TEST_(POSTGRES|CLUSTER|PSQL)='
    cat >/dev/null
}

case ${1:---help} in
--help) usage ;;
--control) find_programs && cluster=${NESTD_TEST_CLUSTER:?} && control "${2:-}" ;;
--serve) find_programs && run_beside_cluster serve ;;
*) find_programs && run_beside_cluster "$@" ;;
esac
