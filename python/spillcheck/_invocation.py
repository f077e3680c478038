"""One run of a command: its arguments, and a private temporary folder for what they name."""

import json
import os
import tempfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeAlias

from . import _frames
from ._errors import InputError
from ._frames import Frame
from ._objects import Reader, to_json
from ._options import Names, StrPath, flags
from ._process import Printed, Rows, run
from ._server import Server

__tracebackhide__ = True

Policy: TypeAlias = StrPath | Mapping[str, Any]


def is_yaml(policy: str) -> bool:
    """Whether it is a policy's own text, and not its name or its file."""
    return "\n" in policy or ": " in policy or policy.startswith("{")


class Invocation:
    def __init__(self, command: str, folder: Path, out: StrPath | None) -> None:
        self.command, self.folder = command, folder
        self.kept = None if out is None else Path(out)
        self.out = self.kept or folder / "out"
        self.inputs: list[str] = []
        self.table = Rows()
        self.policies = 0
        self.read: Reader = lambda path: path
        self.defaults: dict[str, object] = {}
        self.arguments: list[str] = []

    def add_table(self, table: StrPath | Frame) -> None:
        if isinstance(table, str | os.PathLike):
            self.inputs.append(os.fspath(table))
            return
        adapter = _frames.adapter(table)
        self.table, self.read = Rows(adapter.csv()), adapter.read
        # The link gives the pipe a name, for the report and for SQL.
        (link := self.place("data")).symlink_to("/dev/stdin")
        self.inputs.append(str(link))
        self.defaults |= _frames.DIALECT | _frames.LAYOUT
        self.arguments += flags({"text": adapter.text_columns()})

    def add_game(
        self, table: StrPath | Frame, secret: Names | None, policy: Policy | Sequence[Policy] | None
    ) -> None:
        self.add_table(table)
        if secret is None and self.table:
            raise InputError("say which column to protect, with `secret`")
        if policy is not None:
            self.add_policies(policy)

    def add_policies(self, given: Policy | Sequence[Policy]) -> None:
        policies = [given] if isinstance(given, str | os.PathLike | Mapping) else list(given)
        if not policies:
            raise InputError("the list of policies is empty")
        for policy in policies:
            if isinstance(policy, Mapping):
                policy = to_json({"version": 1, **policy}) + "\n"
            if isinstance(policy, str) and is_yaml(policy):
                self.policies += 1
                name = "custom.yaml" if self.policies == 1 else f"custom-{self.policies}.yaml"
                policy = self.write(name, policy.encode())
            self.arguments += flags({"policy": policy})

    def place(self, name: str) -> Path:
        (folder := self.folder / "given").mkdir(exist_ok=True)
        if "/" in name or os.path.lexists(folder / name):
            raise InputError(f"{name!r} holds a slash, or names two tables")
        return folder / name

    def write(self, name: str, content: bytes) -> Path:
        (path := self.place(name)).write_bytes(content)
        return path

    def write_lines(self, name: str, lines: Iterable[object]) -> Path:
        return self.write(name, "".join(to_json(line) + "\n" for line in lines).encode())

    def run(self, options: Mapping[str, object], server: Server | None = None) -> Printed:
        own = {"out": self.out, "json": True, "fail_on_leak": True}
        given = flags(self.defaults | dict(options) | own)
        arguments = [self.command, *given, *self.arguments, "--", *self.inputs]
        printed = run(arguments, self.table, self.folder, server)
        if server and server.failure and printed.json["verdict"] != "leak":
            raise server.unfinished(printed.text) from server.failure
        return printed

    def stored(self, name: str) -> dict[str, Any]:
        return dict(json.loads((self.out / name).read_bytes()))

    def result(self, printed: Printed) -> dict[str, Any]:
        """The fields of every `Result` but its summary."""
        # What names the temporary folder would name files that are gone.
        lines, prefix = printed.text.splitlines(), f"{self.out}/"
        if not self.kept:
            lines = [it.replace(prefix, "") if it.startswith("Choice") else it for it in lines]
            lines = [it for it in lines if str(self.out) not in it]
        text = "\n".join(lines).rstrip()
        report = (self.out / "report.html").read_text(encoding="utf-8")
        return {
            "verdict": printed.json["verdict"],
            "report": report.replace(f"{self.folder}/given/", ""),
            "text": text,
            "notes": printed.notes,
            "out": self.kept,
        }


@contextmanager
def invocation(command: str, out: StrPath | None) -> Iterator[Invocation]:
    with tempfile.TemporaryDirectory(prefix="spillcheck-") as folder:
        yield Invocation(command, Path(folder), out)
