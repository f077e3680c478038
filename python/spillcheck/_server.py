"""Serves a Python object to the command, through a socket that only this user can reach.

The object is called on the caller's own thread, as database connections and Ctrl-C need.
"""

import json
import os
import selectors
import shlex
import socket
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from pathlib import Path

from ._errors import Unfinished
from ._objects import Session, to_json

__tracebackhide__ = True


class Server:
    def __init__(self, start: Callable[[], Session], folder: Path) -> None:
        self.start = start
        self.failure: Exception | None = None
        """The first exception that the object raised."""
        self.address = folder / "socket"
        # Reports name the program, and should not say where it is installed.
        python = Path(sys.executable)
        self.environment = {"PATH": f"{python.parent}:{os.environ.get('PATH', os.defpath)}"}
        relay = [python.name, "-I", "-S", Path(__file__).with_name("_relay.py"), self.address]
        self.command = "exec:" + shlex.join(map(str, relay))

    def unfinished(self, printed: str) -> Unfinished:
        return Unfinished(
            f"your code raised an exception ({type(self.failure).__name__})\n{printed}"
        )

    @contextmanager
    def listening(self, selector: selectors.BaseSelector) -> Iterator[None]:
        """Each key's data is what to call once it can be read."""
        with ExitStack() as sockets:
            listener = sockets.enter_context(socket.socket(socket.AF_UNIX))
            try:
                listener.bind(str(self.address))
            except OSError as cause:
                raise Unfinished(f"no socket can be made in TMPDIR: {cause}") from cause
            listener.listen()

            def accept() -> None:
                connection = sockets.enter_context(listener.accept()[0])
                answer = partial(self.answer, selector, connection, self.start())
                selector.register(connection, selectors.EVENT_READ, answer)

            selector.register(listener, selectors.EVENT_READ, accept)
            yield

    def answer(
        self, selector: selectors.BaseSelector, connection: socket.socket, session: Session
    ) -> None:
        """After an exception it hangs up, which the command counts as an error."""
        # The relay sends one line and waits, so nothing is read ahead.
        with suppress(ConnectionError), connection.makefile("rb") as lines:
            if (reply := self.reply(session, lines.readline())) is not None:
                connection.sendall(reply)
                return
        selector.unregister(connection)
        connection.close()

    def reply(self, session: Session, line: bytes) -> bytes | None:
        try:
            return to_json(session(json.loads(line))).encode() + b"\n" if line else None
        except Exception as failure:
            self.failure = self.failure or failure
            return None
