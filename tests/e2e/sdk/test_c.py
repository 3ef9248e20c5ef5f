"""The C SDK's archives, on Linux and under Wine, and the CMake file that they are built by."""

import os
import re
import subprocess
import time
from pathlib import Path

import cffi
import pytest

from harness.build import ENVIRONMENT, ROOT, assert_fails, run
from harness.web import scrape

CIRCLE = Path(__file__).with_name("c") / "circle.c"
HEADER = (ROOT / "client/nestclient.h").read_text()
FUNCTIONS = set(re.findall(r"\b(nest_\w+)\(", HEADER))
PAGE = (ROOT / "docs/client-guide.md").read_text()
QUICK_START = re.findall(r"(?s)```c\n(.*?)```", PAGE)[0]
MINGW = "x86_64-w64-mingw32-gcc-win32"


def output(*command, **options):
    result = subprocess.run(command, capture_output=True, text=True, timeout=600, **options)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


class Sdk:
    """Its commands are the manual's."""

    def __init__(self, unpack, platform, environment):
        [self.folder] = unpack(f"nestclient-c-*-{platform}-x86_64.*").iterdir()
        self.is_windows, self.environment = platform == "windows", environment

    def compile(self, source, *flags):
        """Returns the command that runs the program."""
        line = re.findall(r"(?m)^\S*cc walk\.c .*", PAGE)[self.is_windows].split("#")[0]
        line = line.replace("walk.c", str(source))
        line = re.sub(r"(-o \S*)walk", rf"\g<1>{Path(source).stem}", line)
        output("sh", "-c", f"{line} -Wall -Wextra -Werror {' '.join(flags)}", cwd=self.folder)
        program = self.folder / re.search(r"-o (\S+)", line)[1]
        return ["wine", program] if self.is_windows else [program]


@pytest.fixture(scope="module")
def linux(unpack):
    return Sdk(unpack, "linux", ENVIRONMENT)


@pytest.fixture(scope="module")
def windows(unpack, tmp_path_factory):
    environment = {name: value for name, value in ENVIRONMENT.items() if name != "DISPLAY"} | {
        "WINEPREFIX": str(tmp_path_factory.mktemp("wine")), "WINEDEBUG": "-all",
        "WINEDLLOVERRIDES": "mscoree,mshtml,winemenubuilder.exe="}
    for command in (["wineserver", "--persistent=60"], ["wineboot", "--init"]):
        subprocess.run(command, env=environment, stdout=subprocess.DEVNULL,
                       stderr=subprocess.DEVNULL, timeout=600, check=True)
    yield Sdk(unpack, "windows", environment)
    subprocess.run(["wineserver", "--kill"], env=environment, check=False)
    output("rm", "-rf", environment["WINEPREFIX"])  # it is large


@pytest.fixture(params=["linux", pytest.param("windows", marks=pytest.mark.toolchain)])
def sdk(request):
    return request.getfixturevalue(request.param)


def test_the_quick_start_walks(sdk, start_daemon):
    daemon = start_daemon({"auth.require_sealing": True}, config=None)
    (sdk.folder / "walk.c").write_text(QUICK_START.replace("127.0.0.1:27450", daemon.address))

    result = run(*sdk.compile("walk.c"), env=sdk.environment)

    places = [float(x) for x in re.findall(r"(?m)^At (\S+), \S+$", result.stdout)]
    assert (result.returncode, result.stderr) == (0, "")
    assert places[0] < 20 <= places[-1]
    assert len(QUICK_START.splitlines()) <= 40


def test_the_example_plays_a_heist(sdk, play_heist):
    play_heist(sdk.compile("examples/steal.c"), env=sdk.environment)


def test_the_example_says_what_is_wrong_with_an_address(sdk, daemon):
    result = run(*sdk.compile("examples/steal.c"), "127.0.1:1", env=sdk.environment)

    assert_fails(result, "steal: an IPv4 address is four numbers from 0 to 255", status=2)


def test_the_example_plays_over_ipv6(sdk, start_daemon):
    daemon = start_daemon(host="[::1]")

    result = run(*sdk.compile("examples/steal.c"), daemon.address, env=sdk.environment)

    assert (result.returncode, daemon.stop()["deliveries"]) == (0, 1)


def test_prediction_is_exact(sdk, daemon):
    """A busy machine can make an input late, so this asks for a run of them, and not every one."""
    result = run(*sdk.compile(CIRCLE, f"-I{ROOT}"), daemon.address, "60", "0", env=sdk.environment)

    assert (result.returncode, result.stderr) == (0, "")


@pytest.mark.toolchain
def test_windows_has_99_percent_of_its_inputs_applied(windows, daemon, capsys):
    result = run(*windows.compile(CIRCLE, f"-I{ROOT}"), daemon.address, "0", "300",
                 env=windows.environment)

    metrics = scrape(daemon.http_port)
    applied, ticks = metrics["nestd_inputs_applied_total"], metrics["nestd_player_ticks_total"]
    exact, checked = map(int, re.search(r"(\d+) of (\d+) exact", result.stdout).groups())
    with capsys.disabled():
        print(f"\nWine: {applied:.0f} of {ticks:.0f} inputs applied, {exact} of {checked} exact")
    assert ticks >= 300 and applied >= 0.99 * ticks
    assert exact == checked or applied < ticks


def test_linux_exports_its_header_and_needs_only_libc(linux):
    library = linux.folder / "lib/libnestclient.so"
    exported = output("nm", "-D", "--defined-only", "--format=just-symbols", library).split()
    headers = output("objdump", "-p", library)

    assert set(exported) == {f"{name}@@NESTCLIENT_0" for name in FUNCTIONS} | {"NESTCLIENT_0"}
    assert set(re.findall(r"NEEDED +(\S+)", headers)) == {"libc.so.6", "libm.so.6"}


def test_windows_exports_its_header_and_needs_only_windows(unpack):
    windows = Sdk(unpack, "windows", ENVIRONMENT)
    headers = output("x86_64-w64-mingw32-objdump", "-p", windows.folder / "bin/nestclient.dll")
    names = headers.partition("[Ordinal/Name Pointer] Table")[2].partition("\n\n")[0]

    assert set(re.findall(r"(?m)^\t\[ *\d+\] .*?(\w+)$", names)) == FUNCTIONS
    assert set(re.findall(r"dll name: (\S+)", headers.lower())) == {
        "advapi32.dll", "kernel32.dll", "msvcrt.dll", "ws2_32.dll"}


def test_it_carries_the_licences_of_what_is_inside(sdk):
    notices = (sdk.folder / "licenses.txt").read_text()

    assert re.findall(r"(?m)^==== ([A-Za-z0-9]+(?:-c)?)", notices) == [
        "nestd", "libsodium", "protobuf-c", "utf8proc", "MinGW"]
    assert notices.count("Permission") >= 3


def load(sdk):
    """As steal.py does."""
    ffi = cffi.FFI()
    ffi.cdef(re.sub(r"(?ms)^#ifdef __cplusplus.*?^#endif|^#[^\n]*", "", HEADER))
    return ffi, ffi.dlopen(str(sdk.folder / "lib/libnestclient.so"))


def test_a_mods_potion_is_bought_and_drunk_from_python(linux, shop_daemon):
    ffi, nest = load(linux)
    socket, out = ffi.new("struct nest_socket **"), ffi.new("struct nest_client **")
    address = ffi.new("char[]", shop_daemon.address.encode())
    options = ffi.new("struct nest_options *", {"address": address})
    event, standing = ffi.new("struct nest_event *"), ffi.new("struct nest_input *")
    assert nest.nest_socket_create(1, socket) == nest.NEST_OK
    assert nest.nest_socket_use_abi(socket[0], nest.NEST_ABI_VERSION) == nest.NEST_OK
    assert nest.nest_client_connect(socket[0], options, int(time.monotonic() * 1000), out) == 0
    client, heard = out[0], {}

    def play_until(kind):
        def has_come():
            now_ms = int(time.monotonic() * 1000)
            nest.nest_socket_receive(socket[0], now_ms)
            while nest.nest_client_next_event(client, event):
                heard[event.kind] = ffi.string(event.text), event.result.outcome
            nest.nest_client_send_due_inputs(client, standing, now_ms)
            nest.nest_socket_flush(socket[0], now_ms)
            return kind in heard and nest.nest_client_view(client, now_ms)

        shop_daemon.crowd.until(has_come, f"an event of kind {kind}")
        return heard[kind]

    play_until(nest.NEST_EVENT_GRANT)
    mods = nest.nest_client_mods(client)
    assert {ffi.string(it.id) for it in mods.tools[0:mods.tool_count]} == {
        b"drink_potion", b"smoke_bomb"}
    assert nest.nest_client_buy(client, mods.shop_items[0].id)
    assert play_until(nest.NEST_EVENT_ORDER) == (b"", nest.NEST_OUTCOME_DONE)
    assert nest.nest_client_profile(client).progress.coins == 250
    assert nest.nest_client_use_tool(client, b"drink_potion")
    assert play_until(nest.NEST_EVENT_TOOL)[0] == b"drink_potion"
    nest.nest_socket_destroy(socket[0])


def test_a_client_comes_back_when_the_system_takes_its_socket(linux, daemon):
    ffi, nest = load(linux)
    socket, client = ffi.new("struct nest_socket **"), ffi.new("struct nest_client **")
    options, event = ffi.new("struct nest_options *"), ffi.new("struct nest_event *")
    options.server = (0x7f000001, daemon.port)
    descriptor = os.dup(0)
    os.close(descriptor)  # so it is the next to be given out
    assert nest.nest_socket_create(1, socket) == nest.NEST_OK
    assert nest.nest_client_connect(socket[0], options, int(time.monotonic() * 1000), client) == 0
    arrivals = []

    def step():
        nest.nest_socket_receive(socket[0], int(time.monotonic() * 1000))
        while nest.nest_client_next_event(client[0], event):
            arrivals.extend([event.change] * (event.kind == nest.NEST_EVENT_JOINED))
        nest.nest_socket_flush(socket[0], int(time.monotonic() * 1000))
        return len(arrivals)

    daemon.crowd.until(step, "the join")
    assert os.readlink(f"/proc/self/fd/{descriptor}").startswith("socket:")
    with open(os.devnull) as nothing:
        os.dup2(nothing.fileno(), descriptor)
    daemon.crowd.until(lambda: step() == 2, "the return")

    nest.nest_socket_destroy(socket[0])
    assert arrivals == [nest.NEST_ARRIVED_AFRESH, nest.NEST_ARRIVED_RESUMED]


def build_game(folder, lines, *options):
    (folder / "CMakeLists.txt").write_text(f"""
        cmake_minimum_required(VERSION 3.18)
        project(game C)
        add_executable(game {CIRCLE})
        target_include_directories(game PRIVATE {ROOT})
        {lines}""")
    output("cmake", "-G", "Ninja", "-S", folder, "-B", folder / "build", *options)
    output("cmake", "--build", folder / "build", "--target", "game")
    return folder / "build/game"


def test_cmake_finds_the_unpacked_archive(sdk, tmp_path):
    cross = ["-DCMAKE_SYSTEM_NAME=Windows", f"-DCMAKE_C_COMPILER={MINGW}"] * sdk.is_windows

    game = build_game(tmp_path, "find_package(nestclient REQUIRED)\n"
                      "target_link_libraries(game PRIVATE nestclient m)",
                      f"-DCMAKE_PREFIX_PATH={sdk.folder}", *cross)

    assert b"nest_client_connect" in next(game.parent.glob("game*")).read_bytes()


@pytest.mark.toolchain  # it compiles every dependency again
def test_a_games_build_includes_a_clone_and_its_flags_spoil_no_prediction(daemon, tmp_path):
    game = build_game(tmp_path, f"add_subdirectory({ROOT}/client nestclient)\n"
                      "target_link_libraries(game PRIVATE nestclient_static m)",
                      "-DCMAKE_C_FLAGS=-O2 -ffast-math -ffp-contract=fast -march=native")

    result = run(game, daemon.address, "60", "0")

    assert (result.returncode, result.stderr) == (0, "")
    # A fused multiply-add changes a position too rarely for a walk to show it.
    code = output("objdump", "-d", game.parent / "nestclient/libnestclient_static.a")
    assert "<body_step>" in code and not re.search(r"\tv?fn?m(add|sub)", code)


def zig_cc(folder, target):
    compiler = folder / "zig-cc"
    compiler.write_text(f'#!/bin/sh\nexec {os.environ["NESTD_ZIG"]} cc -target {target} "$@"\n')
    compiler.chmod(0o755)
    return f"-DCMAKE_C_COMPILER={compiler}", "-DCMAKE_C_FLAGS=-O2 -Wall -Wextra -Werror"


@pytest.fixture(scope="module")
def source(unpack):
    [folder] = unpack("nestclient-source-*").iterdir()
    return f"add_subdirectory({folder}/client nestclient)\n"


@pytest.mark.toolchain
def test_the_source_archive_builds_for_macos(source, tmp_path):
    """Statically, as zig's linker takes no list of exports."""
    game = build_game(tmp_path, source + "target_link_libraries(game PRIVATE nestclient_static)",
                      "-DCMAKE_SYSTEM_NAME=Darwin", "-DCMAKE_INSTALL_NAME_TOOL=true",
                      *zig_cc(tmp_path, "aarch64-macos"))

    assert b"libSystem" in game.read_bytes() and b"_nest_client_connect" in game.read_bytes()


@pytest.mark.toolchain
def test_prediction_is_exact_on_the_processor_of_phones(source, daemon, tmp_path):
    game = build_game(tmp_path, source + "target_link_libraries(game PRIVATE nestclient_static)",
                      "-DCMAKE_SYSTEM_NAME=Linux", *zig_cc(tmp_path, "aarch64-linux-musl"))

    result = run("qemu-aarch64", game, daemon.address, "200", "0")

    assert (result.returncode, result.stderr) == (0, "")
