#!/usr/bin/python3
"""Join a nestd server, steal an egg from a small nest and bring it home.

It seals its connection, and joins as a new guest each time. It trusts the key that a server first
shows, and keeps that in $XDG_STATE_HOME/steal_egg (~/.local/state/steal_egg).

This needs python3-enet, python3-protobuf, python3-dissononce and the generated nest_pb2.py. From
the top of the source tree:

    protoc -Iproto --python_out=client/python nest.proto
    client/python/steal_egg.py 127.0.0.1:27450
"""

import argparse
import math
import os
import sys
import time
from pathlib import Path
from typing import Any

try:
    import enet
    import nest_pb2 as pb
    from dissononce.exceptions.decrypt import DecryptFailedException
    from dissononce.extras.meta.protocol.factory import NoiseProtocolFactory
except ImportError as error:
    sys.exit(f"steal_egg: {error}\n\n{__doc__}")

RELIABLE, INPUTS, SNAPSHOTS = range(3)
SILENCE_SECONDS = 3
REDIRECTS_MAX = 8
Point = tuple[float, float]


class Redirected(Exception):
    """The server is one of a fleet, and names another to join instead."""


class Seal:
    """Encrypts and authenticates a connection, once a Noise handshake has given it keys."""

    def __init__(self) -> None:
        noise = NoiseProtocolFactory().get_noise_protocol("Noise_NX_25519_ChaChaPoly_SHA256")
        self.handshake = noise.create_handshakestate()
        self.handshake.initialize(noise.pattern, True, b"nestd")
        self.hello = bytearray()
        self.handshake.write_message(b"", self.hello)
        self.up: Any = None
        self.down: Any = None
        self.next_up, self.next_down = [0, 0, 0], [0, 0, 0]  # counters, by channel

    def finish(self, reply: bytes) -> str:
        """Returns the key that the server has proved to be its own."""
        self.up, self.down = self.handshake.read_message(reply, bytearray())
        return str(self.handshake.rs.data.hex())

    def wrap(self, channel: int, message: Any) -> Any:
        counter = self.next_up[channel]
        self.next_up[channel] += 1
        self.up.set_nonce(channel << 56 | counter)
        return pb.Sealed(counter=counter,
                         box=self.up.encrypt_with_ad(b"", message.SerializeToString()))

    def unwrap(self, channel: int, packet: bytes) -> bytes:
        """Snapshots may be lost, but nothing may come twice."""
        sealed, expected = pb.Sealed.FromString(packet), self.next_down[channel]
        if sealed.counter < expected or (sealed.counter > expected and channel == RELIABLE):
            raise ConnectionError("a packet was replayed or removed on its way here")
        self.next_down[channel] = sealed.counter + 1
        self.down.set_nonce(channel << 56 | sealed.counter)
        return bytes(self.down.decrypt_with_ad(b"", sealed.box))


def check_remembered_key(address: Any, key: str) -> None:
    state = Path(os.environ.get("XDG_STATE_HOME") or Path.home() / ".local/state")
    path = state / "steal_egg" / str(address)
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(key + "\n")
    if path.read_text().strip() != key:
        raise ConnectionError(f"{address} has another key than before; if it should, delete {path}")


class Game:
    """The connection, and what the server has said so far. See docs/protocol.md."""

    def __init__(self, address: Any, key: str | None, redirects: int) -> None:
        """After a redirect, `key` is the one that the last server vouched for."""
        self.address, self.key, self.redirects = address, key, redirects
        self.seal = Seal()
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
        if self.seal.up:
            message = self.seal.wrap(channel, message)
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
            hello = pb.Handshake(noise=bytes(self.seal.hello))
            self.send(RELIABLE, pb.ClientMessage(handshake=hello))
        elif event.type == enet.EVENT_TYPE_DISCONNECT:
            if event.data != pb.Goodbye.LEFT:
                raise ConnectionError(f"the connection ended (Goodbye.Reason {event.data})")
            self.has_left = True
        elif not self.seal.down:
            self.join(pb.ServerMessage.FromString(event.packet.data))
        elif event.channelID == SNAPSHOTS:
            self.snapshot = pb.Snapshot.FromString(self.seal.unwrap(SNAPSHOTS, event.packet.data))
        else:
            self.read(pb.ServerMessage.FromString(self.seal.unwrap(RELIABLE, event.packet.data)))

    def join(self, answer: Any) -> None:
        """A secret or a token would go in this Join, so the key is checked first."""
        if not answer.HasField("handshake"):
            raise ConnectionError(f"the server says: {answer.goodbye.text}")
        key = self.seal.finish(answer.handshake.noise)
        if self.key is None:
            check_remembered_key(self.address, key)
        elif key != self.key:
            raise ConnectionError(f"{self.address} is not the server that we were sent to")
        join = pb.Join(version=pb.PROTOCOL_VERSION, name="Python", redirects=self.redirects)
        self.send(RELIABLE, pb.ClientMessage(join=join))

    def read(self, message: Any) -> None:
        if message.goodbye.HasField("redirect"):
            raise Redirected(message.goodbye.redirect.to)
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

    def hang_up(self) -> None:
        """After a fault or Ctrl-C, the quick way out. Only a sealed Leave counts as one."""
        if self.welcome and not self.has_left:
            self.send(RELIABLE, pb.ClientMessage(leave=pb.Leave()))
            self.host.flush()
        self.peer.disconnect_now(pb.Goodbye.LEFT)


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
    key = None
    for redirects in range(REDIRECTS_MAX + 1):
        game = Game(address, key, redirects)
        try:
            has_egg = steal(game)
            game.leave()
            return has_egg
        except Redirected as redirect:
            (server,) = redirect.args
            address, key = parse_address(server.address), server.public_key.hex()
            print(f"Sent on to {address}.")
        finally:
            game.hang_up()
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
    except DecryptFailedException:
        sys.exit("steal_egg: a packet was forged on its way here")
    except KeyboardInterrupt:
        sys.exit(1)
    if not has_egg:
        sys.exit("steal_egg: no small nest in a straight line from here has an egg; try again soon")


if __name__ == "__main__":
    main()
