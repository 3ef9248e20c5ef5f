#!/usr/bin/python3
"""Join a nestd server, steal an egg from a small nest and bring it home.

It joins unsealed, as a new guest each time, and keeps no secret.

This needs only python3-enet, python3-protobuf and the generated nest_pb2.py. From the top of the
source tree:

    protoc -Iproto --python_out=client/python nest.proto
    client/python/steal_egg.py 127.0.0.1:27450
"""

import argparse
import math
import sys
import time
from typing import Any

try:
    import enet
    import nest_pb2 as pb
except ImportError as error:
    sys.exit(f"steal_egg: {error}\n\n{__doc__}")

RELIABLE, INPUTS, SNAPSHOTS = range(3)
SILENCE_SECONDS = 3
REDIRECTS_MAX = 8
Point = tuple[float, float]


class Redirected(Exception):
    """The server is one of a fleet, and names another to join instead."""


class Game:
    """The connection, and what the server has said so far. See docs/protocol.md."""

    def __init__(self, address: Any, redirects: int) -> None:
        self.redirects = redirects
        self.host = enet.Host(None, 1, 3, 0, 0)  # any local port, one peer, three channels
        self.peer = self.host.connect(address, 3)
        self.heard_at = self.next_tick_at = time.monotonic()
        self.welcome: Any = None
        self.snapshot: Any = None
        self.eggs: dict[int, Any] = {}  # by nest
        self.results: dict[int, Any] = {}  # by action id
        self.actions: list[Any] = []
        self.inputs: list[Any] = []
        self.sequence = 0
        self.confirmed: Any = None
        self.has_left = False

    def send(self, channel: int, message: Any) -> None:
        flags = enet.PACKET_FLAG_RELIABLE if channel == RELIABLE else 0
        self.peer.send(channel, enet.Packet(message.SerializeToString(), flags))

    def receive(self, seconds: float) -> None:
        """Handles one event, if it comes in that time."""
        event = self.host.service(math.ceil(max(seconds, 0) * 1000))
        if event.type == enet.EVENT_TYPE_NONE:
            if time.monotonic() > self.heard_at + SILENCE_SECONDS:
                raise ConnectionError(f"no answer from {self.peer.address}; is nestd running?")
            return
        self.heard_at = time.monotonic()
        if event.type == enet.EVENT_TYPE_CONNECT:
            join = pb.Join(version=pb.PROTOCOL_VERSION, name="Python", redirects=self.redirects)
            self.send(RELIABLE, pb.ClientMessage(join=join))
        elif event.type == enet.EVENT_TYPE_DISCONNECT:
            if event.data != pb.Goodbye.LEFT:
                raise ConnectionError(f"the connection ended (Goodbye.Reason {event.data})")
            self.has_left = True
        elif event.channelID == SNAPSHOTS:
            self.snapshot = pb.Snapshot.FromString(event.packet.data)
        else:
            self.read(pb.ServerMessage.FromString(event.packet.data))

    def read(self, message: Any) -> None:
        if message.goodbye.HasField("redirect"):
            raise Redirected(message.goodbye.redirect.to.address)
        if message.HasField("goodbye") and message.goodbye.reason != pb.Goodbye.LEFT:
            raise ConnectionError(f"the server says: {message.goodbye.text}")
        if message.HasField("welcome"):
            self.welcome = message.welcome
        if message.HasField("result"):
            self.results[message.result.id] = message.result
        if message.HasField("confirmed"):
            self.confirmed = message.confirmed
        for event in [*message.welcome.state.events, *message.update.events]:
            if event.HasField("egg"):
                self.eggs[event.egg.nest] = event.egg

    def position(self) -> Point:
        return self.snapshot.self.x / 1024, self.snapshot.self.z / 1024

    def tick(self, move_x: int = 0, move_z: int = 0) -> None:
        """Sends one tick's input, and listens until the next is due."""
        self.sequence += 1
        self.inputs = [*self.inputs[-2:], pb.Input(move_x=move_x, move_z=move_z, throttle=1000)]
        unanswered = [action for action in self.actions if action.id not in self.results]
        self.send(INPUTS, pb.Inputs(snapshot_tick=self.snapshot.tick, sequence=self.sequence,
                                    inputs=self.inputs, actions=unanswered))
        tick_seconds = 1 / self.welcome.rules.tick_rate
        self.next_tick_at = max(self.next_tick_at, time.monotonic() - tick_seconds) + tick_seconds
        while time.monotonic() < self.next_tick_at:
            self.receive(self.next_tick_at - time.monotonic())

    def walk_to(self, goal: Point, within: float) -> None:
        while (distance := math.dist(self.position(), goal)) > within:
            x, z = self.position()
            self.tick(round(1000 * (goal[0] - x) / distance),
                      round(1000 * (goal[1] - z) / distance))

    def take(self, egg: Any) -> Any:
        """Stands still through the hold, and returns the result that ends it."""
        action = pb.Action(id=len(self.actions) + 1, sequence=self.sequence + 1,
                           kind=pb.Action.TakeEgg, egg=egg.id)
        self.actions.append(action)
        while not (result := self.results.get(action.id)) or result.outcome == result.HOLDING:
            self.tick()
        return result

    def leave(self) -> None:
        """Without this the character would stand there, waiting for us to come back."""
        self.send(RELIABLE, pb.ClientMessage(leave=pb.Leave()))
        while not self.has_left:
            self.receive(0.1)


def is_clear(world: Any, start: Point, end: Point) -> bool:
    """Whether a straight walk keeps two studs from every obstacle and hazard."""
    boxes = [*world.hazards, *(obstacle.box for obstacle in world.obstacles)]
    steps = math.ceil(math.dist(start, end))
    way = ((start[0] + (end[0] - start[0]) * i / steps, start[1] + (end[1] - start[1]) * i / steps)
           for i in range(steps))
    return not any(box.min_x - 2 < x < box.max_x + 2 and box.min_z - 2 < z < box.max_z + 2
                   for x, z in way for box in boxes)


def steal(game: Game) -> bool:
    """False if no nest had an egg to take."""
    while not (game.welcome and game.snapshot):
        game.receive(0.1)
    world, home, reach = game.welcome.map, game.position(), game.welcome.rules.pickup_distance
    print(f"Joined room {game.welcome.room}.")

    small_nests = [(index, (nest.position.x, nest.position.z))
                   for index, nest in enumerate(world.nests) if not nest.guardian]
    for nest, place in sorted(small_nests, key=lambda entry: math.dist(home, entry[1])):
        egg = game.eggs[nest]
        if egg.state != pb.Egg.NEST or not is_clear(world, home, place):
            continue
        print(f"Walking to a nest in {world.biomes[world.nests[nest].biome].name}.")
        game.walk_to(place, within=reach / 2)
        result = game.take(egg)
        print(result.text or f"Took a {world.pets[egg.pet].name} egg. Running home.")
        game.walk_to(home, within=reach / 2)
        if result.outcome != result.DONE:
            continue
        while game.eggs[nest].id == egg.id and game.eggs[nest].state == pb.Egg.CARRIED:
            game.tick(move_x=-1)
        if game.eggs[nest].change == pb.Egg.DELIVERED:
            print(f"Delivered it: {egg.weight_grams / 1000:.1f} kg.")
            while not game.confirmed:
                game.tick()
            print(f"Confirmed and stored as item {game.confirmed.item.id}.")
            return True
        print("Lost it on the way.")
    return False


def parse_address(text: str) -> Any:
    host, _, port = text.rpartition(":")
    if not host or not port.isdecimal() or not 0 < int(port) < 65536:
        raise argparse.ArgumentTypeError(f"{text} is not an address such as 127.0.0.1:27450")
    try:
        return enet.Address(host.encode(), int(port))
    except OSError:
        raise argparse.ArgumentTypeError(f"cannot find the host {host}") from None


def play(address: Any) -> bool:
    """Starts again wherever it is sent. A client that keeps its secret would take that along."""
    for redirects in range(REDIRECTS_MAX + 1):
        game = Game(address, redirects)
        try:
            has_egg = steal(game)
            game.leave()
            return has_egg
        except Redirected as redirect:
            address = parse_address(str(redirect))
            print(f"Sent on to {address}.")
        finally:
            game.peer.disconnect_now(pb.Goodbye.LEFT)  # after a fault or Ctrl-C, the quick way out
    raise ConnectionError("the servers keep sending us on to one another")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__,
                                     formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("server", metavar="ADDR:PORT", type=parse_address)
    parser.add_argument("--version", action="version",
                        version=f"steal_egg, for protocol version {pb.PROTOCOL_VERSION}")
    try:
        has_egg = play(parser.parse_args().server)
    except (OSError, argparse.ArgumentTypeError) as error:
        sys.exit(f"steal_egg: {error}")
    except KeyboardInterrupt:
        sys.exit(1)
    if not has_egg:
        sys.exit("steal_egg: no small nest in a straight line from here has an egg; try again soon")


if __name__ == "__main__":
    main()
