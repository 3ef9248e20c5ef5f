"""Run with: NESTD_BUILD=build /usr/bin/python3 -m pytest tests/e2e"""

import shutil
import signal
from collections.abc import Callable, Iterator
from contextlib import ExitStack, nullcontext, closing
from pathlib import Path
from typing import Any

import pytest

pytest.register_assert_rewrite("harness")

from harness.build import NESTD, ROOT  # noqa: E402
from harness.crowd import CROWD  # noqa: E402
from harness.daemon import TINY_WORLD, Daemon  # noqa: E402
from harness.fleet import IS_FULL_SIZE  # noqa: E402
from harness.postgres import Cluster, Schema, temporary_cluster  # noqa: E402
from harness.sidecar import Sidecar  # noqa: E402

# A file runs whole on one worker, so a slow one that started late would hold up the end.
SLOW_FILES = {"test_durability.py", "test_failover.py", "test_fleet_faults.py",
              "test_fleet_restart.py", "test_grant_faults.py", "test_postgres_setups.py",
              "test_restart.py"}


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line("markers", "unsanitized: slow, and reaches no C code that other tests"
                            " do not, so ./dev test runs it in the plain build only")
    config.addinivalue_line("markers", "toolchain: needs Godot, .NET, Wine or a long build,"
                            " so only ./dev sdk-test runs it")
    config.addinivalue_line("markers", "long: takes most of a minute, so only ./dev long-test runs"
                            " it")
    if not NESTD.exists():
        raise pytest.UsageError(f"{NESTD} is missing; run ./dev build, or set NESTD_BUILD")


def pytest_collection_modifyitems(items: list[pytest.Item]) -> None:
    items.sort(key=lambda item: item.path.name not in SLOW_FILES)


@pytest.fixture(scope="session")
def shared_cluster() -> Iterator[Cluster]:
    with temporary_cluster() as cluster:
        yield cluster


@pytest.fixture
def postgres(shared_cluster: Cluster) -> Schema:
    """An empty schema, for start_daemon(postgres=...)."""
    return shared_cluster.new_schema()


@pytest.fixture
def own_postgres() -> Iterator[Schema]:
    """The same in a cluster that the test may stop, crash or freeze, at a second's more CPU."""
    with temporary_cluster("fsync = on") as cluster:
        yield cluster.new_schema()


@pytest.fixture(params=["sqlite", pytest.param("postgres", marks=pytest.mark.unsanitized)])
def either_store(request: pytest.FixtureRequest) -> Schema | None:
    """Runs a test twice, the second time with every daemon on one PostgreSQL schema."""
    return request.getfixturevalue("postgres") if request.param == "postgres" else None


@pytest.fixture
def start_daemon(tmp_path_factory: pytest.TempPathFactory,
                 request: pytest.FixtureRequest) -> Iterator[Callable[..., Daemon]]:
    """Takes settings, then Daemon's other arguments. Each daemon must stop cleanly at the end."""
    # Set up first, so that a database outlasts the daemons.
    stores = {name: request.getfixturevalue(name) for name in request.fixturenames
              if name in ("postgres", "own_postgres", "either_store")}
    with ExitStack() as cleanup:
        def start(settings: dict[str, object] | None = None, **options: Any) -> Daemon:
            options.setdefault("postgres", stores.get("either_store"))
            daemon = Daemon(tmp_path_factory.mktemp("nestd"), settings, **options)
            cleanup.callback(lambda: print(daemon.log))  # shown only if the test fails
            cleanup.callback(daemon.kill)
            daemon.wait_for_log("listening on")
            cleanup.callback(lambda: daemon.was_ended or daemon.stop())
            if options.get("config", TINY_WORLD) is None:
                # Left to its schedule, it would make the eggs depend on the time of day.
                daemon.ask("event", "start", "brainrot")
            return daemon

        yield start
        CROWD.disperse()


@pytest.fixture
def daemon(start_daemon: Callable[..., Daemon]) -> Daemon:
    """The tiny world, with nothing else changed."""
    return start_daemon()


@pytest.fixture
def chatty_daemon(start_daemon: Callable[..., Daemon], tmp_path: Path) -> Daemon:
    """The built-in world, with free text but for "bother", eggs that hatch at once, cheap slots."""
    (tmp_path / "words").write_text("bother\n")
    return start_daemon({"chat.free_text": True, "chat.word_list": tmp_path / "words",
                         "base.grow_seconds": 0, "base.slot_price": 1}, config=None)


@pytest.fixture
def shop_daemon(start_daemon: Callable[..., Daemon], tmp_path: Path) -> Daemon:
    """The example mods, whose daily reward pays for two potions, and one that echoes messages."""
    mods = shutil.copytree(ROOT / "etc/mods", tmp_path / "mods")
    shutil.copy(ROOT / "tests/e2e/sdk/echo.lua", mods)
    return start_daemon({"mods.directory": mods}, config=None)


@pytest.fixture
def make_sidecar() -> Iterator[Callable[[], Sidecar]]:
    """Each has yet to be started."""
    with ExitStack() as cleanup:
        yield lambda: cleanup.enter_context(closing(Sidecar()))


@pytest.fixture
def sidecar(make_sidecar: Callable[[], Sidecar]) -> Sidecar:
    sidecar = make_sidecar()
    sidecar.start()
    return sidecar


@pytest.fixture
def start_pod(sidecar: Sidecar,
              start_daemon: Callable[..., Daemon]) -> Iterator[Callable[..., Daemon]]:
    """A daemon under Agones. At the end it gets SIGINT, which spares the wait for a drain."""
    with ExitStack() as cleanup:
        def start(settings: dict[str, object] | None = None, beside: Sidecar = sidecar,
                  **options: Any) -> Daemon:
            daemon = start_daemon(settings, environment={"AGONES_SDK_HTTP_PORT": str(beside.port)},
                                  **options)
            cleanup.callback(lambda: daemon.was_ended or daemon.stop(signal.SIGINT))
            return daemon

        yield start


@pytest.fixture
def tell(capsys: pytest.CaptureFixture[str]) -> Callable[[str], None]:
    """Prints a line of ./dev fleet-test's figures. Otherwise only a failure shows it."""
    def tell_line(line: str) -> None:
        with capsys.disabled() if IS_FULL_SIZE else nullcontext():
            print(line)

    return tell_line
