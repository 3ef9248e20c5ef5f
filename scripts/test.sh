# ./dev test, the longer tests, coverage and fuzzing.

# report STAGE STATUS LOG RESULTS: prints "pass NAME" or "fail NAME" for each test of a stage, and
# what went wrong on stderr. A stage that fails without naming a test is a failed test itself.
report() {
    [[ -z $4 ]] || echo "$4"
    if (($2 == 0)); then
        say "$1: ok"
        return
    fi
    grep -v -e '^ok ' -e '^PASSED ' "$3" >&2 || true
    say "$1: FAILED; the log is $3"
    grep -q '^fail ' <<<"$4" || echo "fail $1"
}

# See "What runs under the sanitizers" and "Long tests" in docs/testing.md.
tags_to_run() {
    case $1 in
    build) echo unsanitized ;;
    build-sanitize) echo usual ;;
    *) echo usual unsanitized long ;;
    esac
}

markers_to_run() {
    case $1 in
    build) echo 'not (toolchain or long) and unsanitized' ;;
    build-sanitize) echo 'not (toolchain or long or unsanitized)' ;;
    *) echo 'not toolchain' ;;
    esac
}

test_units() {
    local status=0 log=$1/check.out programs tests=TESTS
    [[ $1 != build-sanitize ]] || tests="filter-out %.sh,\$(TESTS)"
    read -ra programs < <(make_variables "$1" "$tests")
    (cd "$1" && rm -f "${programs[@]/%/.log}")
    CK_INCLUDE_TAGS=$(tags_to_run "$1") CK_TAP_LOG_FILE_NAME=- VERBOSE=1 \
        make -s -j"$JOBS" -C "$1" check TESTS="${programs[*]}" >"$log" 2>&1 || status=$?
    report "unit tests in $1/" "$status" "$log" "$(cd "$1" && awk '
        /^ok [0-9]/ { print "pass", FILENAME, $2 }
        /^not ok [0-9]/ { print "fail", FILENAME, $3 }' "${programs[@]/%/.log}" </dev/null)"
}

test_end_to_end() {
    local status=0 log=$1/e2e.out
    NESTD_BUILD=$ROOT/$1 "$PYTHON" -m pytest -q -rpfE -p no:cacheprovider tests/e2e \
        -m "$(markers_to_run "$1")" -n $((2 * JOBS)) --dist loadfile \
        --durations 10 >"$log" 2>&1 || status=$?
    report "end-to-end tests in $1/" "$status" "$log" "$(sed -nE '
        s/ - .*//
        s/^PASSED (tests.*)/pass \1/p
        s/^(FAILED|ERROR) (tests.*)/fail \2/p' "$log")"
}

test_determinism() {
    local status=0 log=build/room-hash.diff
    {
        build build-unoptimised room-hash &&
            build/room-hash >build/room-hash.out &&
            build-unoptimised/room-hash >build-unoptimised/room-hash.out &&
            [[ -s build/room-hash.out ]] && diff {build,build-unoptimised}/room-hash.out
    } >"$log" 2>&1 || status=$?
    report "same room hash from gcc -O2 and clang -O0" "$status" "$log" \
        "$( ((status)) || echo 'pass determinism')"
}

replay_bots() {
    local file
    rm -rf build/recordings && build/record-bots build || return
    for file in build/recordings/*; do
        build-unoptimised/replay-only <"$file" | tail -n 1 |
            grep -E '^The rerun agrees: [0-9]{4} ticks' || {
            echo "to see why: build-unoptimised/replay-only <$file"
            return 1
        }
    done
}

test_replay() {
    local status=0 log=build/replay.out
    { build build-unoptimised replay-only && replay_bots; } >"$log" 2>&1 || status=$?
    report "64 bots recorded by gcc -O2 replay in clang -O0" "$status" "$log" \
        "$( ((status)) || echo 'pass replay')"
}

# With gcc's warnings as errors, so what another command has compiled is compiled again.
compile_strictly() {
    local stamp=build/strict.stamp since=() status=0
    [[ ! -f $stamp ]] || since=(-newer "$stamp")
    remove_objects build "${since[@]}"
    compile build "$@" WERROR=-Werror || status=$?
    touch "$stamp"
    return $status
}

# build_for_tests DIRECTORY MAKE_ARGUMENT...
build_for_tests() {
    if [[ $1 == build ]]; then
        say "building in build/"
        mkdir -p build && locked build compile_strictly "${@:2}"
    else
        build "$@"
    fi || {
        echo "fail building in $1/"
        return 1
    }
}

# test_build DIRECTORY [STAGE...]: the end-to-end tests mostly wait for the game's clock, so they
# start as soon as they can, and the rest takes the time that they leave.
test_build() (
    local stage
    build_for_tests "$1" all slow-sync.so || return 0
    build_web game || echo "fail building in client/web/"
    [[ $1 != build ]] || WERROR=-Werror ./dev sdk >/dev/null || echo "fail building in build/sdk/"
    test_end_to_end "$1" >"$1/e2e.results" &
    renice -n 5 -p "$BASHPID" >/dev/null 2>&1 || true
    if build_for_tests "$1" check TESTS=; then
        for stage in test_units "${@:2}"; do "$stage" "$1"; done
    fi
    wait
    cat "$1/e2e.results"
)

test_stages() {
    mkdir -p build-sanitize
    build_web game 2>/dev/null & # a head start; test_build waits for it, and reports
    test_build build-sanitize >build-sanitize/results &
    test_build build test_determinism test_replay
    wait
    cat build-sanitize/results
}

run_tests() {
    export UBSAN_OPTIONS=print_stacktrace=1 NESTD_NEEDS_POSTGRES=1
    test_stages | awk '
        { if ($1 == "fail") failed++; else passed++ }
        END {
            printf "%d passed, %d failed\n", passed, failed
            exit failed || !passed
        }'
}

# All that `test` does not run in the plain build.
run_long_tests() {
    local status=0
    build build check TESTS=
    CK_EXCLUDE_TAGS=unsanitized VERBOSE=1 make -s -j"$JOBS" -C build check || status=1
    NESTD_BUILD=$ROOT/build "$PYTHON" -m pytest -q -p no:cacheprovider --tb=short tests/e2e \
        -m 'not toolchain and (long or not unsanitized)' -n $((2 * JOBS)) --dist loadfile ||
        status=1
    return $status
}

# The long form of a test that `test` runs with three kills.
run_kill_test() {
    NESTD_BUILD=$ROOT/build NESTD_KILLS=${1:-20} NESTD_KILL_SEED=${2:-1} \
        "$PYTHON" -m pytest -q -p no:cacheprovider -k sigkill \
        tests/e2e/store/test_{durability,mod_durability}.py
}

# The same, for tests that `test` runs with a dozen bots.
run_fleet_test() {
    NESTD_BUILD=$ROOT/build NESTD_FLEET_SEED=${1:-1} NESTD_NEEDS_POSTGRES=1 \
        "$PYTHON" -m pytest -q -p no:cacheprovider --tb=short \
        tests/e2e/fleet/test_{fleet_faults,fleet_parties,fleet_restart,grant_faults}.py
}

run_upgrade_test() {
    local old=$ROOT/build-$LAST_RELEASE
    build_last_release
    NESTD_BUILD=$ROOT/build NESTD_RELEASED_BUILD=$old NESTD_NEEDS_POSTGRES=1 \
        "$PYTHON" -m pytest -q -p no:cacheprovider --tb=short tests/e2e/released/side_by_side.py
}

# ---- coverage

# Reads gcovr's table of files. A part with no lines has not been measured, and fails.
judge_coverage() {
    awk -F, '
        function judge(part, least,    share) {
            share = lines[part] ? 100 * run[part] / lines[part] : 0
            printf "%-18s %5.1f%%  %5d of %5d lines; needs %d%%%s\n", part, int(10 * share) / 10,
                run[part], lines[part], least, share < least ? ": TOO LOW" : ""
            return share < least
        }
        NR > 1 {
            part = /^server.(game|nav)\// ? "rules and AI" : /^server/ ? "rest of the server" : "proto"
            lines[part] += $2
            run[part] += $3
        }
        END { exit judge("rules and AI", 95) + judge("rest of the server", 85) + judge("proto", 85) }
    ' "$1"
}

run_coverage() {
    local directory=build-coverage status=0
    build $directory check TESTS=
    find $directory -name '*.gcda' -delete
    { test_units $directory && test_end_to_end $directory; } >$directory/results
    if grep '^fail ' $directory/results; then status=1; fi

    mkdir -p $directory/report
    quietly gcovr --root . --filter server/ --filter proto/ --filter transport/ -j "$JOBS" \
        $directory/{server,proto,transport} --csv $directory/report/files.csv \
        --txt $directory/report/missed.txt --html-details $directory/report/index.html
    say "the lines that no test ran are in $directory/report/: missed.txt and index.html"
    judge_coverage $directory/report/files.csv || status=1
    return $status
}

# ---- fuzz

# fuzz_one TARGET SECONDS
fuzz_one() {
    local program=build-fuzz/fuzz-$1 corpus=build-fuzz/corpus/$1 finding
    local log=$program.out
    mkdir -p "$corpus"
    say "fuzzing $1 for $2 s of CPU; the log is $log"
    if UBSAN_OPTIONS=print_stacktrace=1 "$program" --cpu-seconds="$2" "$corpus" >"$log" 2>&1; then
        awk -v target="$1" '
            $3 == "cov:" { edges = $4 }
            /^stat::number_of_executed_units/ { runs = $2 }
            /^stat::cpu_seconds/ { seconds = $2 }
            END { printf "%s: %d s of CPU, %d runs, %d edges, no finding\n", target, seconds, runs, edges }
        ' "$log"
        return
    fi
    grep -v '^#[0-9]' "$log" | tail -n 100 >&2
    finding=$(sed -n 's/.*Test unit written to //p' "$log")
    echo "$1: FAILED; to see it again: $program ${finding:--runs=0 $corpus}"
    return 1
}

run_fuzz() {
    local seconds=600 target targets status=0
    if [[ ${1:-} == --seconds ]]; then
        [[ ${2:-} =~ ^[1-9][0-9]*$ ]] || bad_usage "--seconds takes a whole number above 0"
        seconds=$2
        shift 2
    fi
    build build-fuzz generated
    read -ra targets < <(make_variables build-fuzz FUZZ_TARGETS)
    targets=("${targets[@]#fuzz-}")
    for target; do
        [[ " ${targets[*]} " == *" $target "* ]] ||
            bad_usage "$target: no such target; there are: ${targets[*]}"
    done
    (($# == 0)) || targets=("$@")

    build build-fuzz "${targets[@]/#/fuzz-}"
    for target in "${targets[@]}"; do
        fuzz_one "$target" "$seconds" || status=1
    done
    return $status
}
