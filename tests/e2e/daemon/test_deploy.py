"""The Containerfile and the manifests, as far as they can be held to the rest of the tree."""

import re

from harness.build import NESTD, ROOT, run

CONTAINERFILE = (ROOT / "deploy/Containerfile").read_text().replace("\\\n", " ")
FLEET = (ROOT / "deploy/fleet.yaml").read_text()
POD_STOP_SECONDS = 8  # lingering after the drain, and telling Agones


def number(name):
    return float(re.search(rf"{name}(?:: |=)(\d+)", FLEET)[1])


def test_the_container_is_built_with_devs_packages_and_has_each_library():
    script = (ROOT / "scripts/build.sh").read_text()
    wanted = re.search(r"BUILD_PACKAGES=\((.*?)\)", script, re.S)[1].split()
    script = (ROOT / "scripts/web.sh").read_text()
    for_web = " ".join(re.findall(r"WEB_PACKAGES\+?=\((.*?)\)", script)).split()
    to_build, for_game, to_run = map(str.split,
                                     re.findall(r"install-recommends ([^&\n]*)", CONTAINERFILE))
    assert (sorted(to_build), sorted(for_game)) == (sorted(wanted), sorted(for_web))
    for library in re.findall(r"(lib\S+?)\d*-dev", " ".join(wanted)):
        assert any(re.fullmatch(rf"{library}[-.\d]*", package) for package in to_run), library


def test_nestd_takes_the_fleets_arguments():
    arguments = re.findall(r"(?m)^ +- (--.*)", FLEET)
    result = run("env", "AGONES_SDK_HTTP_PORT=9358", NESTD, *arguments, "--check-config")
    assert len(arguments) > 1 and (result.returncode, result.stderr) == (0, "")


def test_the_fleets_figures_agree_with_its_settings():
    assert number("capacity") == number("server.max_players")
    assert number("terminationGracePeriodSeconds") > (
        number("fleet.drain_seconds") + number("store.stop_seconds") + POD_STOP_SECONDS)
