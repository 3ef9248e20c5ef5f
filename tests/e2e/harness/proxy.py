"""A loopback TCP proxy in front of a test's PostgreSQL, on which things go wrong."""

import select
import socket
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from threading import Event, Thread

from .postgres import Schema

READY_FOR_QUERY = b"Z\0\0\0\5I"  # it follows the commit
LOOK_SECONDS = 0.05


class Proxy:
    def __init__(self, postgres: Schema, listener: socket.socket):
        self.connection = (f"{postgres.connection} host=127.0.0.1 port={listener.getsockname()[1]}"
                           " sslmode=disable gssencmode=disable")
        self.delay_seconds = 0.0  # of each answer
        self.is_cut = False  # connections are closed, and so is each new one
        self.loses_answer_to: bytes | None = None  # once, to a request with this in it
        self.answers_lost = 0
        self._path = f"{postgres.cluster.directory}/.s.PGSQL.5432"
        self._is_over = Event()
        self._threads = [Thread(target=self._accept, args=[listener])]
        self._threads[0].start()

    def close(self) -> None:
        self._is_over.set()
        for thread in self._threads:
            thread.join()

    def _accept(self, listener: socket.socket) -> None:
        while not self._is_over.is_set():
            if select.select([listener], [], [], LOOK_SECONDS)[0]:
                self._threads.append(Thread(target=self._serve, args=[listener.accept()[0]]))
                self._threads[-1].start()

    def _serve(self, client: socket.socket) -> None:
        with client, socket.socket(socket.AF_UNIX) as database, suppress(OSError):
            client.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
            database.connect(self._path)
            while not self._is_over.is_set():
                ready = select.select([client, database], [], [], LOOK_SECONDS)[0]
                if (self.is_cut or (client in ready and not self._pass_request(client, database))
                        or (database in ready and not self._pass_answer(database, client))):
                    return

    def _pass_request(self, client: socket.socket, database: socket.socket) -> bool:
        request = client.recv(1 << 16)
        database.sendall(request)
        if not self.loses_answer_to or self.loses_answer_to not in request:
            return bool(request)
        self.loses_answer_to, answer = None, b""
        while not answer.endswith(READY_FOR_QUERY) and (more := database.recv(1 << 16)):
            answer += more
        self.answers_lost += answer.endswith(READY_FOR_QUERY)
        return False

    def _pass_answer(self, database: socket.socket, client: socket.socket) -> bool:
        time.sleep(self.delay_seconds)
        answer = database.recv(1 << 16)
        client.sendall(answer)
        return bool(answer)


@contextmanager
def proxy_to(postgres: Schema) -> Iterator[Proxy]:
    """Give its `connection` as store.postgres."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        proxy = Proxy(postgres, listener)
        try:
            yield proxy
        finally:
            proxy.close()
