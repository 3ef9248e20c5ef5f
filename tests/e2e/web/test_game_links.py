"""The browser's link to the server: beside ENet, through trouble, in a hidden tab, and over TLS."""

import time

import pytest

from harness.build import pb
from harness.game import SLOW_FRAMES, TO_SMALL_EGG, Keys, frozen
from harness.nginx import BEHIND_NGINX, nginx
from harness.tls import Certificate

pytestmark = pytest.mark.unsanitized

SMALL_NEST = 0
HIDDEN_SECONDS = 60


def test_a_browser_and_an_enet_client_race_for_one_egg(start_game, open_tab):
    """Whoever is to lose begins first, with a long hold, and the other's is then made short."""
    daemon = start_game({"eggs.hold_seconds": 30, "eggs.pickup_cooldown": 0})
    daemon.join(name="Decoy")
    rival = daemon.join(name="Rival", room="den")
    tab = open_tab(daemon, daemon.web_url + "?room=den")
    tab.play("Robin")
    keys = Keys(tab)
    rival.walk_to_nest(SMALL_NEST)
    keys.go_to_egg(TO_SMALL_EGG)

    keys.hold_take()
    daemon.crowd.until(lambda: any(pose.state & pb.STATE_FLAG_HOLDING and entity != rival.entity
                                   for entity, pose in rival.slots.poses().items()), "the hold")
    daemon.ask("set", "eggs.hold_seconds=0.1")
    rival.take(SMALL_NEST)
    tab.wait_for_line("Someone was faster.")
    keys.let_go()

    daemon.ask("set", "eggs.hold_seconds=30")
    rival.result_of(rival.act(pb.Action.dropEgg))
    hold = rival.act(pb.Action.TakeEgg, egg=rival.eggs[SMALL_NEST].id)
    assert daemon.crowd.until(lambda: rival.results[hold], "the hold")[0].outcome == (
        pb.ActionResult.HOLDING)
    daemon.ask("set", "eggs.hold_seconds=0.1")
    keys.steal()
    assert rival.result_of(hold).outcome == pb.ActionResult.SOMEONE_WAS_FASTER
    keys.bring_home()


def test_the_egg_is_kept_through_a_reload_a_lost_link_and_a_restart(start_game, open_tab):
    daemon = start_game()
    tab = open_tab(daemon)
    tab.play("Robin")
    keys = Keys(tab)
    keys.steal()

    tab.reload()
    tab.wait_for("#banner", "Bring Chick home")

    with frozen(daemon):
        tab.wait_for("#banner", "The connection was lost")
    tab.wait_for("#banner", "Bring Chick home")

    tab.evaluate("""new MutationObserver(() => window.counted ||= !countdown.hidden)
                    .observe(countdown, { attributes: true })""")
    daemon.stop()
    tab.wait_for("#banner", "The server is restarting")
    again = start_game({"web.listen": f"127.0.0.1:{daemon.web_port}"},
                       state_directory=daemon.state_directory)
    keys.bring_home()

    assert tab.evaluate("window.counted")
    assert again.ask("player", "show", "id:1")["eggs_delivered"] == 1


def test_a_drain_moves_the_player_to_another_server(start_game, postgres, open_tab):
    other, draining = (start_game(postgres=postgres) for _ in range(2))
    tab = open_tab(draining)
    tab.play("Robin")

    draining.ask("drain")

    tab.wait_for_line("You are on another server now")
    assert [player["name"] for player in other.ask("players")["players"]] == ["Robin"]


@pytest.mark.long
def test_a_hidden_tab_keeps_its_place_for_a_minute(start_game, open_tab):
    note_visibility = """window.changes = [];
        document.addEventListener('visibilitychange', () =>
          changes.push([document.visibilityState, performance.now() / 1000, framesDrawn]));"""
    daemon = start_game({"server.grace_seconds": 5, "limits.idle_seconds": 20})
    tab = open_tab(daemon, scripts=(SLOW_FRAMES, note_visibility))
    tab.play("Robin")
    Keys(tab).steal()

    open_tab(daemon, "about:blank")
    until = time.monotonic() + HIDDEN_SECONDS + 1
    while time.monotonic() < until:
        assert [(player["connected"], player["state"])
                for player in daemon.ask("players")["players"]] == [(True, "carrying")]
        time.sleep(5)
    tab.bring_to_front()
    Keys(tab).bring_home()

    (hidden, hidden_at, frames_then), (shown, shown_at, frames_now) = tab.evaluate("changes")
    assert (hidden, shown) == ("hidden", "visible")
    assert shown_at - hidden_at >= HIDDEN_SECONDS
    assert frames_now - frames_then <= 2  # the callbacks of one that was under way


def play_a_heist_over_tls(tab, daemon):
    tab.play()
    keys = Keys(tab)
    keys.steal()
    keys.bring_home()
    assert tab.evaluate("location.protocol") == "https:"
    assert daemon.ask("player", "show", "id:1")["eggs_delivered"] == 1


def test_it_plays_over_the_servers_own_tls(start_game, open_tab, tmp_path):
    daemon = start_game(Certificate(tmp_path).settings)

    play_a_heist_over_tls(open_tab(daemon), daemon)


def test_it_plays_behind_nginx(start_game, open_tab, tmp_path):
    daemon = start_game(BEHIND_NGINX)

    with nginx(daemon, Certificate(tmp_path), tmp_path) as url:
        tab = open_tab(daemon, url)
        play_a_heist_over_tls(tab, daemon)
        tab.open("about:blank")  # or nginx would wait for its connection
