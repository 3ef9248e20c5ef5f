"""The C# packages, from their archives, under Mono and .NET. The scenarios are in csharp/."""

import json
import os
import re
import shutil
import socket
import subprocess
from pathlib import Path

import pytest

from harness.build import ENVIRONMENT, NESTCTL, ROOT, assert_fails
from harness.daemon import BRISK
from harness.issuer import Issuer

SOURCES = Path(__file__).parent / "csharp"
HEADER = ROOT / "client/nestclient.h"
PAGE = (ROOT / "docs/csharp.md").read_text()
DOTNET_PROGRAM, UNITY_SCRIPT = re.findall(r"```csharp\n(.*?)```", PAGE, re.S)
DOTNET_SET_UP, DOTNET_RUN, MONO_RUN = re.findall(r"```sh\n(.*?)```", PAGE, re.S)
NO_SOURCES = "<configuration><packageSources><clear/></packageSources></configuration>"


def attempt(*command, cwd, env=ENVIRONMENT):
    return subprocess.run(command, cwd=cwd, env=env, capture_output=True, text=True, timeout=180,
                          check=False)


def succeed(*command, **options):
    result = attempt(*command, **options)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def mcs(*arguments, cwd):
    succeed("mcs", "-warnaserror", *arguments, cwd=cwd)


class Runtime:
    # glibc scribbles on what is freed, so that reading it shows.
    environment = ENVIRONMENT | {"MALLOC_PERTURB_": "165", "NESTCTL": str(NESTCTL)}

    def follow(self, commands, folder, address=""):
        """Runs commands of the manual's."""
        commands = commands.replace("PATH/TO/nestd", str(ROOT)).replace("127.0.0.1:27450", address)
        return succeed("sh", "-ec", commands, cwd=folder, env=self.environment)


class Mono(Runtime):
    set_up, run = MONO_RUN.split("\n", 1)

    def build(self, folder, *sources):
        """Returns the command that runs the program."""
        self.follow(self.set_up, folder)
        mcs("-r:Nestd.Client.dll", "-out:Program.exe", *sources, cwd=folder)
        return ["mono", folder / "Program.exe"]


class Dotnet(Runtime):
    set_up, run = DOTNET_SET_UP, DOTNET_RUN

    def __init__(self, home):
        """Its user has no packages and no package sources, and nothing outlives a command."""
        self.root = Path(os.environ["NESTD_DOTNET"]).resolve().parent
        (home / ".nuget/NuGet").mkdir(parents=True)
        (home / ".nuget/NuGet/NuGet.Config").write_text(NO_SOURCES)
        self.environment = self.environment | {
            "HOME": str(home), "NUGET_PACKAGES": str(home / "packages"),
            "PATH": f"{self.root}:{os.environ['PATH']}", "DOTNET_ROOT": str(self.root),
            "DOTNET_CLI_TELEMETRY_OPTOUT": "1", "DOTNET_NOLOGO": "1",
            "DOTNET_CLI_WORKLOAD_UPDATE_NOTIFY_DISABLE": "true",
            "DOTNET_GENERATE_ASPNET_CERTIFICATE": "false",
            "DOTNET_SYSTEM_GLOBALIZATION_INVARIANT": "1",
            "MSBUILDDISABLENODEREUSE": "1", "UseSharedCompilation": "false"}

    def build(self, folder, *sources):
        self.follow(self.set_up, folder)
        (folder / "Program.cs").unlink()
        for source in sources:
            shutil.copy(source, folder)
        self.follow("dotnet build -warnaserror -c Release -p:Nullable=disable -o out", folder)
        return [self.root / "dotnet", folder / f"out/{folder.name}.dll"]


@pytest.fixture(scope="module")
def dotnet(tmp_path_factory):
    return Dotnet(tmp_path_factory.mktemp("home"))


@pytest.fixture(scope="module",
                params=["mono", pytest.param("dotnet", marks=pytest.mark.toolchain)])
def runtime(request):
    return Mono() if request.param == "mono" else request.getfixturevalue("dotnet")


@pytest.fixture(scope="module")
def sample(runtime, unpack, tmp_path_factory):
    source = unpack("Nestd.Client.*.nupkg") / "examples/Steal.cs"
    return runtime.build(tmp_path_factory.mktemp("sample"), source)


@pytest.fixture(scope="module")
def scenarios(runtime, tmp_path_factory):
    sources = [SOURCES / "Check.cs", *SOURCES.glob("Scenarios*.cs")]
    return runtime.build(tmp_path_factory.mktemp("scenarios"), *sources)


@pytest.fixture
def play(runtime, scenarios):
    """Runs a scenario, which makes its own assertions, and returns what it printed."""
    def run_scenario(daemon, *name_and_arguments):
        return succeed(*scenarios, *name_and_arguments, daemon.address,
                       cwd=daemon.state_directory.parent, env=runtime.environment)

    return run_scenario


@pytest.fixture
def unity_package(unpack):
    return unpack("org.nestd.client-*.tgz") / "package"


# ---- Playing

def test_the_sample_steals_an_egg_through_a_catch_and_a_restart(runtime, sample, play_heist):
    play_heist(sample, env=runtime.environment)


def test_the_quick_start_walks_and_remembers_its_guest(runtime, start_daemon, tmp_path_factory):
    assert len(DOTNET_PROGRAM.splitlines()) <= 40
    daemon = start_daemon({"movement.base_walk_speed": 60}, config=None)
    folder = tmp_path_factory.mktemp("walker")
    runtime.follow(runtime.set_up, folder)
    (folder / "Program.cs").write_text(DOTNET_PROGRAM)
    for _ in range(2):
        output = runtime.follow(runtime.run, folder, daemon.address)
        places = [float(x) for x in re.findall(r"Walking at (\S+),", output)]
        assert output.startswith("Joined ") and places[-1] >= 10  # from a spawn behind x = 0

    assert daemon.query("SELECT name FROM players") == [("Magpie",)]
    [guest] = (folder / "guests").iterdir()
    assert guest.stat().st_mode & 0o777 == 0o600
    assert re.fullmatch(f"version 1\nsecret [0-9a-f]{{64}}\nserver_key {daemon.public_key}\n",
                        guest.read_text())


@pytest.mark.parametrize("name", [
    "HearsOfAHeist", "ManagesTheBase", "ComesBackWithASecret", "AllocatesNothing",
    "RefusesBadArguments", "OutlivesItsClient", "SurvivesItsHandlers", "SurvivesOtherThreads",
    "LeaksNoSocket", "PlaysOnIfTheGuestCannotBeSaved"])
def test_scenario(name, play, start_daemon):
    play(start_daemon(BRISK | {"base.grow_seconds": 0}), name)


def test_figures_and_the_map_have_ids(play, start_daemon):
    play(start_daemon(config=ROOT / "tests/e2e/haunted_world.conf"), "SeesIds")


def test_the_operator_is_heard(play, start_daemon):
    play(start_daemon(config=None), "HearsTheOperator")


def test_friends_meet_see_bases_and_chat(play, chatty_daemon):
    play(chatty_daemon, "PlaysWithAFriend")


def test_a_mods_potion_is_bought_and_drunk(play, shop_daemon):
    play(shop_daemon, "PlaysWithMods")


def test_a_token_takes_the_place_of_the_guest(play, start_daemon, tmp_path):
    issuer = Issuer(tmp_path)
    daemon = start_daemon(issuer.settings)
    play(daemon, "JoinsWithAToken", issuer.token("ada"))
    assert not (daemon.state_directory.parent / "g").exists()


def test_a_guest_is_linked_and_hears_of_a_grant(play, start_daemon, tmp_path):
    issuer = Issuer(tmp_path)
    play(start_daemon(issuer.settings | BRISK), "LinksItsGuest", issuer.longest_token("ada"))


# ---- Bad input

def test_an_unfit_guest_file_is_refused_and_left_alone(play, daemon):
    assert play(daemon, "RemembersTheGuest") == ""
    [guest] = (daemon.state_directory.parent / "guests").iterdir()
    sound = guest.read_text()
    for text, complaint in [("", "is damaged"), (sound[:-9], "is damaged"),
                            (sound.replace("version 1", "version 2"), "from a newer version"),
                            (sound[:-65] + "7" * 64, f"set up afresh, move {guest} away")]:
        guest.write_text(text)
        assert complaint in play(daemon, "RemembersTheGuest")
        assert guest.read_text() == text


def test_a_mistyped_address_is_explained(runtime, sample, tmp_path):
    result = attempt(*sample, "127.0.0.1", cwd=tmp_path, env=runtime.environment)
    assert_fails(result, 'Steal: Cannot join "127.0.0.1": expected HOST:PORT')


@pytest.mark.toolchain  # for its ten seconds
def test_an_address_where_nobody_answers_is_explained(runtime, sample, tmp_path):
    with socket.socket(type=socket.SOCK_DGRAM) as silent:
        silent.bind(("127.0.0.1", 0))
        result = attempt(*sample, "%s:%d" % silent.getsockname(), cwd=tmp_path,
                         env=runtime.environment)
    assert_fails(result, "Steal: The server did not answer; check the address")


WITHOUT_ABIS = """
const char *nest_version(void) { return "0.0.9"; }
int nest_socket_create(int max_clients, void **socket) { *socket = socket; return 0; }
void nest_socket_destroy(void *socket) {}
"""
WITH_ABI_0 = WITHOUT_ABIS + "int nest_socket_use_abi(void *it, int abi) { return abi ? 15 : 0; }"


@pytest.mark.parametrize("source, complaint", [
    pytest.param(None, "is missing", id="missing"),
    pytest.param(WITHOUT_ABIS, "0.0.9 is older than this package", id="without-abis"),
    pytest.param(WITH_ABI_0, "0.0.9 is older than this package", id="with-abi-0")])
def test_an_unfit_library_is_explained(source, complaint, runtime, sample, daemon, tmp_path):
    launcher, program = sample
    folder = shutil.copytree(program.parent, tmp_path / "copy")
    [library] = folder.rglob("libnestclient.so")
    library.unlink()
    if source:
        (tmp_path / "old.c").write_text(source)
        succeed("cc", "-shared", "-fPIC", "old.c", "-o", library, cwd=tmp_path)
    result = attempt(launcher, folder / program.name, daemon.address, cwd=tmp_path,
                     env=runtime.environment)
    assert_fails(result, f"Steal: The native library nestclient {complaint}")
    assert "Put this package's libnestclient.so" in result.stderr


# ---- Unity

def test_the_unity_quick_start_walks_through_scene_reloads(unity_package, daemon, tmp_path):
    assert len(UNITY_SCRIPT.splitlines()) <= 40
    (tmp_path / "Walker.cs").write_text(UNITY_SCRIPT)
    shutil.copy(unity_package / "Plugins/Linux/x86_64/libnestclient.so", tmp_path)
    mcs("-t:library", "-out:UnityEngine.dll", SOURCES / "UnityEngine.cs", cwd=tmp_path)
    for folder in "Runtime", "Unity":
        [definition] = (unity_package / folder).glob("*.asmdef")
        assembly = json.loads(definition.read_text())
        references = assembly.get("references", [])
        references += [] if assembly.get("noEngineReferences") else ["UnityEngine"]
        mcs("-t:library", f"-out:{assembly['name']}.dll", *definition.parent.glob("*.cs"),
            "-unsafe+" if assembly.get("allowUnsafeCode") else "-unsafe-",
            *(f"-r:{name}.dll" for name in references), cwd=tmp_path)
    mcs("-out:Game.exe", "Walker.cs", SOURCES / "Check.cs", SOURCES / "UnityPlayer.cs",
        *(f"-r:{it.name}" for it in tmp_path.glob("*.dll")), cwd=tmp_path)
    succeed("mono", "Game.exe", daemon.address, cwd=tmp_path)


def test_every_file_for_unity_has_a_lasting_guid(unity_package):
    assets = [path for path in unity_package.rglob("*") if path.suffix != ".meta"]
    metas = {str(path.relative_to(unity_package)): Path(f"{path}.meta").read_text()
             for path in assets}
    guids = {name: re.search(r"^guid: (\w{32})$", meta, re.M)[1] for name, meta in metas.items()}
    assert len(set(guids.values())) == len(assets)
    assert guids["Unity/NestConnection.cs"] == "4427547dd2e64f0546372a59f549575a"  # in scenes
    assert "Standalone: Win64" in metas["Plugins/Windows/x86_64/nestclient.dll"]
    assert "Standalone: Linux64" in metas["Plugins/Linux/x86_64/libnestclient.so"]
    assert "libsodium" in (unity_package / "Third Party Notices.md").read_text()
    manifest = json.loads((unity_package / "package.json").read_text())
    assert re.fullmatch(r"\d+\.\d+\.\d+", manifest["version"])


@pytest.mark.toolchain
def test_the_sources_compile_as_unity_compiles_them(dotnet, unity_package, tmp_path):
    """With Roslyn, as C# 9, against .NET Standard; and for iOS, which links its plug-ins in."""
    sdk = max(dotnet.root.glob("sdk/*"))
    (tmp_path / "Walker.cs").write_text(UNITY_SCRIPT)
    succeed("dotnet", sdk / "Roslyn/bincore/csc.dll", "-langversion:9", "-warnaserror", "-warn:9",
            "-unsafe", "-t:library", "-define:UNITY_IOS", f"-r:{sdk}/ref/netstandard.dll",
            "-out:Game.dll", "Walker.cs", SOURCES / "UnityEngine.cs", *unity_package.rglob("*.cs"),
            cwd=tmp_path, env=dotnet.environment)
    assert b"__Internal" in (tmp_path / "Game.dll").read_bytes()


@pytest.mark.toolchain
def test_the_sources_pass_dotnets_analyzers_and_formatter(dotnet, unity_package, tmp_path):
    shutil.copy(unity_package / "Runtime/Header.cs", tmp_path)
    for source in [*(ROOT / "client/csharp").rglob("*.cs"), SOURCES / "UnityEngine.cs"]:
        shutil.copy(source, tmp_path)
    dotnet.follow("""
        dotnet new classlib --name All --output . && rm Class1.cs
        export AllowUnsafeBlocks=true
        dotnet build -warnaserror -p:Nullable=disable -p:ImplicitUsings=disable -p:LangVersion=7.3
        dotnet format whitespace --folder --verify-no-changes""", tmp_path)


# ---- The header

def test_the_managed_layouts_are_the_c_compilers(runtime, scenarios, tmp_path):
    checks = succeed(*scenarios, "PrintLayouts", "", cwd=tmp_path, env=runtime.environment)
    assert "FIELD(nest_map, guardian_ids, " in checks
    (tmp_path / "layouts.c").write_text("""
        #define SIZE(type, size) _Static_assert(sizeof(struct type) == size, #type)
        #define FIELD(type, name, offset, size) _Static_assert( \\
            offsetof(struct type, name) == offset && sizeof((struct type){0}.name) == size, #name)
        """ + checks)
    for target in "x86_64-linux-gnu", "x86_64-windows-gnu":
        succeed("clang", f"--target={target}", "-ffreestanding", "-fsyntax-only", "-include",
                HEADER, "layouts.c", cwd=tmp_path)


@pytest.mark.parametrize("after, addition, complaint", [
    ("const char *nest_version(void);", "void nest_wave(void);", "nest_wave is not bound"),
    ("    NEST_EVENT_LEADERBOARD,", "NEST_EVENT_WAVE,", "NEST_EVENT_WAVE is not bound"),
    ("struct nest_options {", "bool wave;", "nest_options.wave is not bound"),
    ("struct nest_view {", "float wave;", "nest_view.wave has the type float")])
def test_the_generator_notices_drift(after, addition, complaint, tmp_path):
    (tmp_path / "new.h").write_text(HEADER.read_text().replace(after, after + addition))
    result = attempt("node", ROOT / "client/bindings/csharp.js", "new.h", "Header.cs",
                     *(ROOT / "client/csharp/Runtime").glob("*.cs"), cwd=tmp_path)
    assert_fails(result, f"csharp.js: {complaint}")
