"""What a player costs over WebSocket, beside one on ENet and one of Colyseus's."""

from functools import partial

import baselines
from programs import Plan
from rounds import Variant
from scenarios.compare import measure_and_print, nestd_in, require_a_run_each
from tables import print_targets, target

SUMMARY = "sealed bots over WebSocket, with and without TLS, beside ENet and Colyseus"


def run(plan: Plan) -> None:
    enet, web = nestd_in(plan, "sealed", "ENet"), nestd_in(plan, "ws", "WebSocket")
    variants = [nestd_in(plan, "wss", "With TLS"), enet, web]
    if colyseus := baselines.install_colyseus():
        variants.append(Variant("Colyseus", partial(baselines.measure_colyseus, plan, colyseus)))
    measure_and_print(plan, f"websocket: {SUMMARY}", variants)
    print_targets([
        target("CPU, WebSocket over ENet", web.cpu_over(enet), 2, "at most", 2),
        target("CPU, WebSocket over Colyseus", web.cpu_over(variants[-1]) if colyseus else None, 2,
               "at most", 0.5),
    ])
    require_a_run_each(variants)
