# ./dev lint: format, warnings, static analysis and the layout.

project_files() {
    find . \( -name .git -o -path './build*' -o -name '*cache*' -type d \
        -o -name node_modules -o -path './client/web/*/dist' \) -prune -o -type f \
        ! -name '*.pb-c.[ch]' ! -name '*_pb2.py' ! -path ./config.h ! -name header.ts \
        \( -name '*.[ch]' -o -name '*.py' -o -name '*.sh' -o -path ./dev -o -path './.ci/*' \
        -o -path './completion/nest*' -o -path './debian/nestd.p*' \
        -o -name '*.ts' -o -name '*.js' -o -name '*.mjs' -o -name '*.cs' -o -name '*.lua' \) \
        -print | cut -c3- | sort
}

# Runs in build-lint/. clang-tidy reports clang's own warnings too; gcc finds some only as it
# optimises. With --no-gcc it is left with the examples, since `test` has it compile the rest.
# shellcheck disable=SC2086,SC2317 # the flags are lists of words; xargs calls this
check_c_file() {
    local status=0
    if [[ $1 == tests/* ]]; then
        quietly clang-tidy --quiet "../$1" -- $TEST_FLAGS -I../client || status=1
    else
        quietly clang-tidy --quiet "../$1" -- $SOURCE_FLAGS || status=1
        if $WITH_GCC || [[ $1 == client/examples/* ]]; then
            gcc $SOURCE_FLAGS -O2 -Werror -S -o /dev/null "../$1" || status=1
        fi
    fi
    return $status
}

analyse_c() {
    local common=(DEFS DEFAULT_INCLUDES AM_CPPFLAGS)
    build build-lint config.h || return
    SOURCE_FLAGS=$(make_variables build-lint "${common[@]}" AM_CFLAGS)
    SOURCE_FLAGS+=" -idirafter ../client" # the examples include the header as installed
    TEST_FLAGS=$(make_variables build-lint "${common[@]}" TEST_CFLAGS)
    export SOURCE_FLAGS TEST_FLAGS
    export -f check_c_file quietly
    # shellcheck disable=SC2016 # for the inner shell to expand
    (cd build-lint && printf '%s\0' "$@" | xargs -0 -n1 -P"$JOBS" bash -c 'check_c_file "$1"' lint)
}

analyse_wasm_c() {
    local flags
    build_web library || return
    read -ra flags < <(make_variables client/web WASM_TARGET WASM_CFLAGS)
    (cd client/web && quietly clang-tidy --quiet "${@#client/web/}" -- "${flags[@]}" \
        -Wall -Wextra -Wpedantic -Wconversion -Wshadow)
}

# The game is checked against the package as built, which is how a studio would have it.
check_scripts() {
    local status=0 tools=client/web/node_modules/.bin
    build_web library || return
    $tools/eslint --config client/web/eslint.config.js --max-warnings 0 "$@" || status=1
    [[ $* != *nestclient/*.ts* ]] || $tools/tsc -p client/web/nestclient --noEmit || status=1
    [[ $* != *game/*.ts* ]] || $tools/tsc -p client/web || status=1
    return $status
}

check_lua() {
    quietly luacheck --quiet --no-color --std lua54 "$@"
}

# As a mod's author would. The language server is left out where it cannot be had.
check_mods() {
    local server scratch=$ROOT/build-lint/lua
    (cd etc/mods && check_lua "${@#etc/mods/}") || return
    server=$(from_conda lua-language-server 3.17.1 bin/lua-language-server) || return 0
    quietly "$server" --check etc/mods --checklevel Hint --logpath "$scratch" --metapath "$scratch"
}

# lint_with PATTERN COMMAND...: runs the command on those of `files` that match, if any do.
lint_with() {
    local file matching=()
    for file in "${files[@]}"; do
        if [[ $file == @($1) ]]; then matching+=("$file"); fi
    done
    ((${#matching[@]} == 0)) || "${@:2}" "${matching[@]}" || failed+=("$2")
}

run_lint() {
    local file files=() failed=()
    export WITH_GCC=true
    if [[ ${1:-} == --no-gcc ]]; then
        WITH_GCC=false
        shift
    fi
    for file; do
        file=$(cd "$CALLER" && realpath -m --relative-to="$ROOT" "$file")
        [[ -f $file ]] || bad_usage "$file: no such file"
        files+=("$file")
    done
    (($#)) || mapfile -t files < <(project_files)

    lint_with '*.[ch]' clang-format --dry-run --Werror
    (($#)) || lint_with '!(tests/*).[ch]' scripts/check_layout.py
    lint_with '!(client/web/*).c' analyse_c
    lint_with 'client/web/*.c' analyse_wasm_c
    lint_with '*.@(ts|js|mjs)' check_scripts
    lint_with '*.cs' lint_csharp
    # The parts of dev share their variables, so they are checked as one.
    [[ " ${files[*]}" != *' scripts/'*.sh* ]] || shellcheck -x --check-sourced dev || failed+=(dev)
    lint_with '!(scripts/*).sh|dev|.ci/*|completion/nest*|debian/nestd.p*' shellcheck -x
    lint_with 'etc/mods/*.lua' check_mods
    lint_with '!(etc/mods/*).lua' check_lua --max-line-length 100 \
        --read-globals nest test assert_{equal,near,refused} --
    lint_with '*.py' flake8
    lint_with '!(tests/*).py|tests/bench/*.py' mypy --no-error-summary
    if ((${#failed[@]})); then
        say "lint: FAILED (${failed[*]})"
        return 1
    fi
    say "lint: ${#files[@]} files ok"
}
