"""What the other tests rely on when the machine is busy."""

import pytest

from harness.build import run


@pytest.mark.unsanitized
def test_clients_keep_their_links_while_a_slow_program_runs(daemon):
    player = daemon.join()
    run("sleep", "6")
    player.leave()
