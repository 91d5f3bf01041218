"""`sayou drive serve` on loopback, and a relay to it that can be made to fail."""

from __future__ import annotations

import multiprocessing
import socket
import subprocess
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from select import select

from stress.home import SAYOU, Home, expect

_LOOPBACK = "127.0.0.1"


class Drive:
    """A drive's process. `wrapper` is a command to start it under."""

    def __init__(self, folder: Path, wrapper: Sequence[str] = ()) -> None:
        self.home = Home(folder / "home", folder / "outside")
        self.log = folder / "log"
        self.port = 0
        self._wrapper = wrapper

    def __enter__(self) -> Drive:
        self.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.kill()

    @property
    def url(self) -> str:
        return f"http://{_LOOPBACK}:{self.port}"

    def key(self, org: str, role: str = "writer") -> str:
        made = self.home.run(*f"drive key create --org {org} --user ada --role {role}".split())
        return made.split()[-1]

    def start(self) -> None:
        """Start the drive. A restart uses the same port, so that clients find it again."""
        serve = f"drive serve --host {_LOOPBACK} --port {self.port} --rate-limit 0".split()
        with open(self.log, "ab") as log:
            self.process = subprocess.Popen(
                [*self._wrapper, SAYOU, *serve],
                env=self.home.env,
                stdout=subprocess.PIPE,
                stderr=log,
            )
        assert self.process.stdout
        with self.process.stdout as announced:
            port = announced.readline().rpartition(b":")[2]
        expect(port, f"the drive did not start: {self.log.read_text(encoding='utf-8')}")
        self.port = int(port)

    def kill(self) -> None:
        self.process.kill()
        self.process.wait()


class Line:
    """Relays one connection at a time to a drive, and cuts it after `allowance` bytes."""

    def __init__(self, drive: Drive) -> None:
        self._drive = drive
        self._listener = socket.create_server((_LOOPBACK, 0))
        self.url = f"http://{_LOOPBACK}:{self._listener.getsockname()[1]}"
        self.allowance = multiprocessing.RawValue("q")
        self.mend()

    def mend(self) -> None:
        self.allowance.value = 2**62

    @contextmanager
    def running(self) -> Iterator[Line]:
        # The relay is a process, since the caller forks and a thread would not survive that.
        carrier = multiprocessing.get_context("fork").Process(target=self._serve)
        with self._listener:
            carrier.start()
            try:
                yield self
            finally:
                carrier.kill()
                carrier.join()

    def _serve(self) -> None:
        while True:
            with (
                suppress(OSError),
                self._listener.accept()[0] as near,
                socket.create_connection((_LOOPBACK, self._drive.port)) as far,
            ):
                self._carry(near, far)

    def _carry(self, near: socket.socket, far: socket.socket) -> None:
        while self.allowance.value:
            source = select([near, far], [], [])[0][0]
            if not (data := source.recv(min(self.allowance.value, 2**16))):
                return
            self.allowance.value -= len(data)
            (far if source is near else near).sendall(data)
