"""libnestclient as a client's author gets it: installed, and found through pkg-config."""

import re
import subprocess
import sys

import cffi
import pytest

from harness.build import BUILD, ENVIRONMENT, NESTD, ROOT, assert_fails, run

EXAMPLES = ROOT / "client/examples"


def output(*command, **options):
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True, **options).stdout


def make_variable(name):
    return re.search(rf"(?m)^{name} = (.*)", (BUILD / "Makefile").read_text())[1].split()


SANITIZERS = [flag for flag in make_variable("CFLAGS") if "sanitize" in flag]
plain_only = pytest.mark.skipif(
    bool(SANITIZERS), reason="a sanitizer adds globals, and its runtime is not in Python")


class Installation:
    def __init__(self, root):
        output("make", "-s", "-C", BUILD, f"DESTDIR={root}", "install-libLTLIBRARIES",
               "install-includeHEADERS", "install-pkgconfigDATA")
        [self.library] = root.rglob("libnestclient.so.0")
        [self.header] = root.rglob("nestclient.h")
        self.environment = ENVIRONMENT | {
            "PKG_CONFIG_PATH": str(self.library.parent / "pkgconfig"),
            "PKG_CONFIG_SYSROOT_DIR": str(root),
            "LD_LIBRARY_PATH": str(self.library.parent)}

    def compile(self, source, program):
        flags = output("pkg-config", "--cflags", "--libs", "nestclient", env=self.environment)
        output(*make_variable("CC"), *SANITIZERS, "-Wall", "-Wextra", "-Werror", source,
               *flags.split(), "-lm", "-o", program)
        return program

    def symbols(self, which):
        return set(output("nm", "-D", "--format=just-symbols", which, self.library).split())


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    return Installation(tmp_path_factory.mktemp("root"))


@pytest.fixture(scope="module", params=[
    "c", pytest.param("python", marks=[pytest.mark.unsanitized, plain_only])])
def example(request, installed, tmp_path_factory):
    if request.param == "python":
        return [sys.executable, EXAMPLES / "steal.py"]
    return [installed.compile(EXAMPLES / "steal.c", tmp_path_factory.mktemp("c") / "steal")]


def test_it_exports_the_functions_of_its_header_and_nothing_else(installed):
    code = output("cpp", "-P", installed.header)
    declared = {f"{name}@@NESTCLIENT_0" for name in re.findall(r"\b(nest_\w+)\s*\(", code)}

    assert "nest_client_connect@@NESTCLIENT_0" in declared
    assert installed.symbols("--defined-only") == declared | {"NESTCLIENT_0"}


def describe_abi(installed):
    """Each struct's fields, each function's type and each constant's value, by name."""
    ffi = cffi.FFI()
    ffi.cdef(re.sub(r"(?ms)^#ifdef __cplusplus.*?^#endif|^#[^\n]*", "",
                    installed.header.read_text()))
    library = ffi.dlopen(str(installed.library))
    abi = {}
    for name in ffi.list_types()[1]:
        if fields := ffi.typeof(f"struct {name}").fields:
            abi[f"struct {name}"] = [ffi.getctype(field.type, key) for key, field in fields]
    for name in dir(library):
        value = getattr(library, name)
        abi[name] = [str(value) if isinstance(value, int) else ffi.typeof(value).cname]
    return abi


@pytest.mark.unsanitized
@plain_only
def test_a_program_built_against_the_recorded_abi_still_fits(installed, tmp_path):
    """At a release, copy the abi.txt that this leaves in tmp_path over the recorded one."""
    abi = describe_abi(installed)
    (tmp_path / "abi.txt").write_text("".join(f"{k}: {'; '.join(v)}\n" for k, v in abi.items()))
    lines = (ROOT / "tests/client/abi.txt").read_text().splitlines()
    recorded = {name: rest.split("; ") for name, rest in (line.split(": ") for line in lines)}

    may_grow = ["rules", "map", "view", "profile"]
    if int(abi.pop("NEST_ABI_VERSION")[0]) > int(recorded.pop("NEST_ABI_VERSION")[0]):
        may_grow += ["options", "event"]
    for name in (f"struct nest_{name}" for name in may_grow):
        del abi[name][len(recorded[name]):]
    assert {name: abi.get(name) for name in recorded} == recorded


def test_its_header_names_every_action_of_the_protocol(installed):
    kinds = re.search(r"(?s)\nmessage Action \{.*?\}", (ROOT / "proto/nest.proto").read_text())[0]
    actions = re.search(r"(?s)enum nest_action \{.*?\}", installed.header.read_text())[0]

    assert actions.count("NEST_ACTION_") == len(re.findall(r"(?m)^ +\w+ = [1-9]\d*;", kinds))


@pytest.mark.unsanitized
@plain_only
@pytest.mark.skipif("--coverage" in make_variable("CFLAGS"), reason="gcov's counters are globals")
def test_it_has_no_writable_global(installed):
    table = output("objdump", "-t", installed.library)
    writable = set(re.findall(r"(?m) \.t?(?:data|bss)\t.* (\S+)$", table))

    assert "nest_client_connect" in table
    assert writable <= {"completed.0", "__dso_handle", "__TMC_END__"}  # the C runtime's


def test_it_starts_no_thread_and_no_process(installed):
    called = {symbol.split("@")[0] for symbol in installed.symbols("--undefined-only")}

    assert "recvmmsg" in called
    assert not any(name.startswith("enet_") for name in called)  # a game may have its own
    assert not called & {"pthread_create", "thrd_create", "clone", "fork", "getaddrinfo_a"}


@pytest.mark.parametrize("language, standard", [("c", "c99"), ("c++", "c++11")])
def test_its_header_compiles_alone(installed, language, standard):
    result = run("clang", "-x", language, f"-std={standard}", "-pedantic", "-Wall", "-Wextra",
                 "-fsyntax-only", installed.header)

    assert (result.returncode, result.stderr) == (0, "")


def test_it_knows_its_version(installed, tmp_path):
    source = tmp_path / "version.c"
    source.write_text("#include <nestclient.h>\n#include <stdio.h>\n"
                      "int main(void) { puts(nest_version()); }\n")

    version = output(installed.compile(source, tmp_path / "version"), env=installed.environment)

    assert version == output("pkg-config", "--modversion", "nestclient", env=installed.environment)
    assert version.strip() in run(NESTD, "--version").stdout.split()


def test_an_example_steals_an_egg(installed, example, daemon):
    result = run(*example, daemon.address, env=installed.environment)

    assert (result.returncode, result.stderr) == (0, "")
    assert re.fullmatch(r"Joined .+\n(SAE_.*\n)*Stole a chick egg of \d+ g\n", result.stdout)
    assert daemon.stop()["deliveries"] == 1


def test_an_example_passes_on_a_refusal(installed, example, start_daemon):
    daemon = start_daemon({"server.max_players": 1})
    daemon.join()

    result = run(*example, daemon.address, env=installed.environment)

    assert_fails(result, "steal: The server is full.")
