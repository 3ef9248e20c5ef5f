"""A client's end of a sealed connection, on dissononce, which shares no code with the server."""

from dissononce.cipher.chachapoly import ChaChaPolyCipher
from dissononce.dh.x25519.x25519 import X25519DH
from dissononce.hash.sha256 import SHA256Hash
from dissononce.processing.handshakepatterns.interactive.NX import NXHandshakePattern
from dissononce.processing.impl.cipherstate import CipherState
from dissononce.processing.impl.handshakestate import HandshakeState
from dissononce.processing.impl.symmetricstate import SymmetricState

from .build import pb


class Handshake:
    def __init__(self) -> None:
        symmetric = SymmetricState(CipherState(ChaChaPolyCipher()), SHA256Hash())
        self._state = HandshakeState(symmetric, X25519DH())
        self._state.initialize(NXHandshakePattern(), True, b"nestd")
        hello = bytearray()
        self._state.write_message(b"", hello)
        self.hello = bytes(hello)

    def finish(self, reply: bytes) -> "Seal":
        sending, receiving = self._state.read_message(reply, bytearray())
        return Seal(sending, receiving, self._state.rs.data.hex())


class Seal:
    def __init__(self, sending: CipherState, receiving: CipherState, server_key: str) -> None:
        self.server_key = server_key
        self._sending, self._receiving = sending, receiving
        self._next_to_send = [0, 0, 0]
        self._next_expected = [0, 0, 0]

    def wrap(self, channel: int, message: bytes) -> bytes:
        counter = self._next_to_send[channel]
        self._next_to_send[channel] += 1
        self._sending.set_nonce(channel << 56 | counter)
        box = self._sending.encrypt_with_ad(b"", message)
        return bytes(pb.Sealed(counter=counter, box=box).SerializeToString())

    def unwrap(self, channel: int, packet: bytes) -> bytes:
        """ENet keeps each channel in order, so a server's counters only ever rise."""
        sealed = pb.Sealed.FromString(packet)
        missed = sealed.counter - self._next_expected[channel]
        assert missed == 0 or (missed > 0 and channel != 0)
        self._next_expected[channel] = sealed.counter + 1
        self._receiving.set_nonce(channel << 56 | sealed.counter)
        return bytes(self._receiving.decrypt_with_ad(b"", sealed.box))
