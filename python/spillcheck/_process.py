"""Runs the command. A table reaches it through a pipe, and so is never on disk."""

import importlib.metadata
import json
import os
import selectors
import subprocess
import threading
from collections.abc import Sequence
from contextlib import nullcontext, suppress
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from typing import IO, Any

from ._errors import Error, InputError, Unfinished
from ._server import Server

# The exit codes that go with a verdict, under --fail-on-leak; and that of bad input.
VERDICTS, BAD_INPUT = (0, 1, 4), 2


@dataclass(frozen=True)
class Printed:
    json: dict[str, Any]
    text: str
    notes: list[str]


class Rows(bytearray):
    """A table's CSV. Tracebacks that list arguments, as pytest's do, show none of it."""

    def __repr__(self) -> str:
        return "<rows>"


@cache
def binary() -> str:
    """`SPILLCHECK_BINARY`, or else the command that came with this package."""
    if given := os.environ.get("SPILLCHECK_BINARY"):
        return given
    with suppress(importlib.metadata.PackageNotFoundError):
        for file in importlib.metadata.files("spillcheck") or []:
            if file.name == "spillcheck" and os.access(path := str(file.locate()), os.X_OK):
                return path
    raise Error("the `spillcheck` command is missing; install the wheel, or set SPILLCHECK_BINARY")


def run(arguments: Sequence[str], table: Rows, folder: Path, server: Server | None) -> Printed:
    """The command's temporary files go in `folder`, so that they are removed however it ends."""
    command, pipe = [binary(), *arguments], subprocess.PIPE
    environment = os.environ | {"TMPDIR": str(folder)} | (server.environment if server else {})
    with (
        selectors.DefaultSelector() as selector,
        server.listening(selector) if server else nullcontext(),
        subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=pipe, env=environment) as child,
    ):
        assert child.stdin and child.stdout and child.stderr
        feeder = threading.Thread(target=feed, args=(child.stdin, table))
        try:
            feeder.start()
            stdout, stderr = collect([child.stdout, child.stderr], selector)
        except BaseException:
            # On this signal it ends the programs that it started.
            child.terminate()
            child.wait()
            raise
        feeder.join()
    lines = stderr.replace(f"{folder}/given/", "").splitlines()
    notes = [line.removeprefix("note: ") for line in lines if line.startswith("note: ")]
    text = "\n".join(line for line in lines if not line.startswith("note: "))
    if child.returncode in VERDICTS:
        return Printed(json.loads(stdout), text, notes)
    error = text.removeprefix("error: ") or f"spillcheck ended with status {child.returncode}"
    if child.returncode == BAD_INPUT:
        raise InputError(error.partition("\n\nFor more information")[0])
    if server and server.failure:
        raise server.unfinished(error) from server.failure
    raise Unfinished(error)


def feed(stdin: IO[bytes], table: Rows) -> None:
    # A command that has stopped reading says why.
    with suppress(BrokenPipeError), stdin:
        stdin.write(table)


def collect(pipes: list[IO[bytes]], selector: selectors.BaseSelector) -> list[str]:
    """Reads each pipe to its end, and serves whatever else `selector` holds meanwhile."""
    read, open_pipes = {pipe: bytearray() for pipe in pipes}, set(pipes)

    def take(pipe: IO[bytes]) -> None:
        read[pipe] += (chunk := os.read(pipe.fileno(), 1 << 16))
        if not chunk:
            selector.unregister(pipe)
            open_pipes.remove(pipe)

    for pipe in pipes:
        selector.register(pipe, selectors.EVENT_READ, partial(take, pipe))
    while open_pipes:
        for key, _ in selector.select():
            key.data()
    return [text.decode() for text in read.values()]
