"""A test client on ENet."""

import math
import time
from collections.abc import Callable
from typing import Any

import enet

from .build import pb
from .crowd import Crowd
from .sealing import Handshake, Seal
from .snapshots import Slots

RELIABLE, INPUTS, SNAPSHOTS = range(3)
Point = tuple[float, float]


class Client:
    """One connection. It keeps all that it is told, and sends an input a tick once welcomed."""

    def __init__(self, crowd: Crowd, port: int, channels: int = 3, source: str = "127.0.0.1",
                 to: str = "127.0.0.1", waits: bool = True) -> None:
        self.host = enet.Host(enet.Address(source.encode(), 0), 1, channels, 0, 0)
        self.peer = self.host.connect(enet.Address(to.encode(), port), channels)
        self._begin(crowd)
        if waits:
            crowd.until(lambda: self.has_connected, "the connection")

    def _begin(self, crowd: Crowd) -> None:
        self.crowd = crowd
        self.has_connected = False
        self.disconnect_data: int | None = None
        self.welcome: Any = None
        self.goodbye: Any = None
        self.updates: list[Any] = []
        self.results: dict[int, list[Any]] = {}  # by action id
        self.eggs: dict[int, Any] = {}  # by nest
        self.snapshots: list[Any] = []
        self.slots = Slots()
        self.items: dict[str, Any] = {}  # by id, as last reported stored
        self.progress: Any = None
        self.confirmations: list[Any] = []
        self.order_results: dict[int, Any] = {}  # by order id
        self.notices: list[str] = []
        self.party: Any = None
        self.chat: list[Any] = []  # what players have said, and its own refusals
        self.grants: list[Any] = []
        self.renames: list[tuple[int, str]] = []
        self.leaderboards: list[Any] = []
        self.seal: Seal | None = None

        self.steer: Callable[[], Any] = pb.Input  # makes each tick's input
        self.loses: Callable[[Any], bool] = lambda snapshot: False
        self._inputs: list[Any] = []
        self._actions: list[Any] = []
        self._next_input_at = 0.0
        self._orders_given = 0
        self._handshake: Handshake | None = None

        crowd.clients.append(self)

    # ---- The wire

    def fileno(self) -> int:
        return int(self.host.socket.fileno())

    def pack(self, channel: int, message: Any) -> bytes:
        """Takes a message or raw bytes, and seals it if the connection is sealed."""
        data = message if isinstance(message, bytes) else message.SerializeToString()
        return self.seal.wrap(channel, data) if self.seal else data

    def send(self, channel: int, message: Any) -> None:
        self.send_packet(channel, self.pack(channel, message))

    def send_packet(self, channel: int, data: bytes) -> None:
        flags = enet.PACKET_FLAG_RELIABLE if channel == RELIABLE else 0
        self.peer.send(channel, enet.Packet(data, flags))

    def serve(self) -> None:
        if self.welcome and self.is_connected and time.monotonic() >= self._next_input_at:
            self._send_input()
        self._serve_link()

    def _serve_link(self) -> None:
        while (event := self.host.service(0)).type != enet.EVENT_TYPE_NONE:
            if event.type == enet.EVENT_TYPE_CONNECT:
                self.has_connected = True
            elif event.type == enet.EVENT_TYPE_DISCONNECT:
                self.disconnect_data = event.data
            else:
                self._read_packet(event.channelID, event.packet.data)

    def _read_packet(self, channel: int, packet: bytes) -> None:
        data = self.seal.unwrap(channel, packet) if self.seal else packet
        if channel == SNAPSHOTS:
            self._read_snapshot(pb.Snapshot.FromString(data))
        else:
            self._read_message(pb.ServerMessage.FromString(data))

    def _send_input(self) -> None:
        tick_seconds = 1 / self.welcome.rules.tick_rate
        self._next_input_at = tick_seconds + max(self._next_input_at,
                                                 time.monotonic() - tick_seconds)
        self._inputs.append(self.steer())
        unanswered = [action for action in self._actions if not self.results[action.id]]
        self.send(INPUTS, pb.Inputs(snapshot_tick=self.tick, sequence=len(self._inputs),
                                    inputs=self._inputs[-8:], actions=unanswered[:8]))

    def _read_snapshot(self, snapshot: Any) -> None:
        # A room that waits after a restart repeats its first snapshot.
        is_repeat = len(self.snapshots) == 1 and snapshot.tick == self.tick and self.welcome.resumed
        if self.welcome and not is_repeat and not self.loses(snapshot):
            assert snapshot.tick > self.tick
            self.slots.read(snapshot)
            self.snapshots.append(snapshot)

    def _read_message(self, message: Any) -> None:
        if message.HasField("welcome"):
            self.welcome = message.welcome
            self._note_inventory(self.welcome.profile.progress, *self.welcome.profile.items)
        elif message.HasField("handshake"):
            assert self._handshake and not self.seal
            self.seal = self._handshake.finish(message.handshake.noise)
        elif message.HasField("goodbye"):
            self.goodbye = message.goodbye
        elif message.HasField("update"):
            self.updates.append(message.update)
        elif message.HasField("result"):
            self.results[message.result.id].append(message.result)
        elif message.HasField("confirmed"):
            self.confirmations.append(message.confirmed)
            self._note_inventory(message.confirmed.progress, message.confirmed.item)
        elif message.HasField("order_result"):
            result = self.order_results[message.order_result.id] = message.order_result
            if result.outcome == pb.ActionResult.DONE:
                self._note_inventory(result.progress, result.item)
        elif message.HasField("progress"):
            self.progress = message.progress
        elif message.HasField("gift"):
            self._note_inventory(message.gift.progress, message.gift.item)
        elif message.HasField("grant"):
            self.grants.append(message.grant)
        elif message.HasField("renamed"):
            self.renames.append((message.renamed.entity, message.renamed.name))
        elif message.HasField("notice"):
            self.notices.append(message.notice.text)
        elif message.HasField("party"):
            self.party = message.party
        elif message.HasField("chat"):
            self.chat.append(message.chat)
        elif message.HasField("leaderboard"):
            self.leaderboards.append(message.leaderboard)
        for event in [*message.welcome.state.events, *message.update.events]:
            if event.HasField("egg"):
                self.eggs[event.egg.nest] = event.egg

    def _note_inventory(self, progress: Any, *items: Any) -> None:
        self.progress = progress
        for item in items:
            if item.place == pb.Item.SOLD:
                self.items.pop(item.id, None)
            elif item.id:
                self.items[item.id] = item

    # ---- What it knows

    @property
    def is_connected(self) -> bool:
        return self.has_connected and self.disconnect_data is None

    @property
    def entity(self) -> int:
        return int(self.welcome.you)

    @property
    def player(self) -> int:
        """The profile's id, which outlasts the entity's."""
        return int(self.welcome.profile.id)

    @property
    def tick(self) -> int:
        return self.snapshots[-1].tick if self.snapshots else 0

    @property
    def position(self) -> Point:
        return self.snapshots[-1].self.x / 1024, self.snapshots[-1].self.z / 1024

    def state(self, kind: str) -> list[Any]:
        """The events of one kind, such as "egg", in the Welcome."""
        return [getattr(event, kind) for event in self.welcome.state.events if event.HasField(kind)]

    def events(self, kind: str) -> list[Any]:
        """The events of one kind since the Welcome."""
        return [getattr(event, kind) for update in self.updates for event in update.events
                if event.HasField(kind)]

    # ---- What it does

    def shake_hands(self) -> str:
        """Seals the connection, before joining. Returns the server's public key in hexadecimal."""
        self._handshake = Handshake()
        self.send(RELIABLE, pb.ClientMessage(handshake=pb.Handshake(noise=self._handshake.hello)))
        return self.crowd.until(lambda: self.seal, "the handshake").server_key

    def ask_to_join(self, **fields: Any) -> None:
        """Takes the fields of Join, such as `secret`, `token` and `ticket`."""
        join = pb.Join(**{"version": pb.PROTOCOL_VERSION, **fields})
        self.send(RELIABLE, pb.ClientMessage(join=join))

    def join(self, **fields: Any) -> None:
        self.ask_to_join(**fields)
        self.crowd.until(lambda: self.snapshots or not self.is_connected, "the first snapshot")
        assert self.welcome, f"refused: {self.goodbye}"

    def wait_ticks(self, count: int) -> None:
        last = self.tick + count
        self.crowd.until(lambda: self.tick >= last, f"tick {last}")

    def head_for(self, goal: Point) -> None:
        """In a straight line, easing off so as to stop within a stud of the goal."""
        def towards_goal() -> Any:
            x, z = goal[0] - self.position[0], goal[1] - self.position[1]
            distance = math.hypot(x, z) or 1
            seconds_away = distance / (self.snapshots[-1].self.speed / 1024)
            return pb.Input(move_x=round(1000 * x / distance), move_z=round(1000 * z / distance),
                            throttle=min(1000, round(5000 * seconds_away)))

        self.steer = towards_goal

    def walk_to(self, goal: Point) -> None:
        self.head_for(goal)
        self.crowd.until(lambda: math.dist(self.position, goal) < 1, f"the walk to {goal}")
        self.steer = pb.Input

    def walk_to_nest(self, nest: int) -> None:
        place = self.welcome.map.nests[nest].position
        self.walk_to((place.x, place.z))

    def act(self, kind: int, **fields: Any) -> int:
        """Begins an action with the next input, and returns its id."""
        action = pb.Action(id=len(self._actions) + 1, sequence=len(self._inputs) + 1, kind=kind,
                           **fields)
        self._actions.append(action)
        self.results[action.id] = []
        return int(action.id)

    def result_of(self, action: int) -> Any:
        """Waits for the result that ends the action."""
        return self.crowd.until(lambda: [result for result in self.results[action]
                                         if result.outcome != pb.ActionResult.HOLDING],
                                f"the result of action {action}")[0]

    def say(self, **body: Any) -> Any:
        """Takes `phrase` or `text`, and returns the next Chat. The client must be social."""
        count = len(self.chat)
        self.send(RELIABLE, pb.ClientMessage(say=pb.Say(**body)))
        return self.crowd.until(lambda: self.chat[count:], f"the answer to {body}")[0]

    def take(self, nest: int) -> None:
        result = self.result_of(self.act(pb.Action.TakeEgg, egg=self.eggs[nest].id))
        assert result.outcome == pb.ActionResult.DONE, result.text

    def deliver(self, nest: int) -> None:
        """Walks home with that nest's egg."""
        self.walk_to((self.welcome.map.safe_x - 4, self.position[1]))
        self.crowd.until(lambda: self.eggs[nest].change == pb.Egg.DELIVERED, "the delivery")

    def earn_egg(self, nest: int) -> Any:
        """Steals that nest's egg and brings it home. Returns the Item, once it is Confirmed."""
        item = f"{self.welcome.room_instance}-{self.eggs[nest].id}"
        self.walk_to_nest(nest)
        self.take(nest)
        self.deliver(nest)
        return self.crowd.until(lambda: self.items.get(item), f"the confirmation of {item}")

    def give_order(self, kind: int, **fields: Any) -> int:
        """Returns the order's id."""
        self._orders_given += 1
        order = pb.Order(id=self._orders_given, kind=kind, **fields)
        self.send(RELIABLE, pb.ClientMessage(order=order))
        return self._orders_given

    def order(self, kind: int, **fields: Any) -> Any:
        """Waits for the OrderResult."""
        order = self.give_order(kind, **fields)
        return self.crowd.until(lambda: self.order_results.get(order), f"order {order}")

    def leaderboard(self) -> list[Any]:
        """Asks for it, and returns its entries."""
        count = len(self.leaderboards)
        self.send(RELIABLE, pb.ClientMessage(leaderboard=pb.LeaderboardRequest()))
        self.crowd.until(lambda: self.leaderboards[count:], "the leaderboard")
        return list(self.leaderboards[-1].entries)

    def wait_for_end(self) -> int | None:
        """Returns ENet's disconnect data."""
        self.crowd.until(lambda: not self.is_connected, "the end of the connection")
        return self.disconnect_data

    def expect_goodbye(self, reason: int) -> str:
        """Returns the text for the player."""
        assert self.wait_for_end() == reason
        assert self.goodbye.reason == reason
        return str(self.goodbye.text)

    def leave(self) -> None:
        self.send(RELIABLE, pb.ClientMessage(leave=pb.Leave()))
        self.expect_goodbye(pb.Goodbye.LEFT)

    def unplug(self) -> None:
        """Ends the connection with no Leave."""
        self.peer.disconnect_now()
        self.crowd.clients.remove(self)
