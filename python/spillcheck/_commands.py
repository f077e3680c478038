"""One function for each command."""

import os
from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any, Unpack

from ._frames import Frame, published_csv
from ._invocation import Policy, invocation
from ._objects import Assistant, AssistantSession, System, SystemSession
from ._options import (
    CheckOptions,
    ExposureOptions,
    HardenOptions,
    Names,
    StrPath,
    TablesOptions,
    check_names,
)
from ._results import Check, Exposure, Hardened, Tables
from ._server import Server

# pytest would print the arguments of these frames, and so the table.
__tracebackhide__ = True


def check(
    table: StrPath | Frame,
    secret: Names | None = None,
    policy: Policy | Sequence[Policy] | None = None,
    *,
    system: str | System | None = None,
    assistant: StrPath | Assistant | None = None,
    out: StrPath | None = None,
    **options: Unpack[CheckOptions],
) -> Check:
    """Plants a secret in `table`, attacks it, and gives a verdict on each policy.

    `table` is a frame or a file, with `secret`; or a scenario. A policy is a preset's name, a file,
    a dict or YAML. With `system` or `assistant`, it says what that claims. Only with `out` is
    anything kept on disk: the report, and evidence that holds real rows.
    """
    check_names("check", options, CheckOptions.__optional_keys__)
    if isinstance(system, bool) or isinstance(assistant, bool):
        raise TypeError("`system` and `assistant` take a function, or a string as the flags do")
    with invocation("check", out) as call:
        call.add_game(table, secret, policy)
        given: dict[str, object] = {"secret": secret, "system": system, "assistant": assistant}
        server = None
        if callable(system):
            server = Server(partial(SystemSession, system, call.read), call.folder)
            # One game at a time, so that an object may hold one table.
            given |= {"system": server.command, "jobs": 1}
        elif callable(assistant):
            server = Server(partial(AssistantSession, assistant, call.read), call.folder)
            given["assistant"] = server.command
        printed = call.run(options | given | ({} if out else {"no_evidence": True}), server)
        policies = printed.json["policies"]
        return Check(
            summary=printed.json,
            proved=all(each["proved"] for each in policies),
            useful_work_preserved=min(each["useful_work_preserved"] for each in policies),
            **call.result(printed),
        )


def harden(
    table: StrPath | Frame,
    secret: str | None = None,
    policy: Policy | None = None,
    *,
    out: StrPath | None = None,
    **options: Unpack[HardenOptions],
) -> Hardened:
    """Looks for the most useful variation of `policy` in which no leak is found."""
    check_names("harden", options, HardenOptions.__optional_keys__)
    with invocation("harden", out) as call:
        call.add_game(table, secret, policy)
        printed = call.run(options | {"secret": secret})
        best: dict[str, Any] = next(iter(printed.json["choices"]), {})
        files = {key: best[key] for key in ("policy", "views") if best.get(key)}
        texts = {key: Path(path).read_text(encoding="utf-8") for key, path in files.items()}
        return Hardened(
            summary=printed.json,
            policy=texts.get("policy"),
            views=texts.get("views"),
            proved=printed.json["proved"],
            useful_work_preserved=printed.json["useful_work_preserved"],
            **call.result(printed),
        )


def exposure(
    table: StrPath | Frame,
    secret: str,
    log: StrPath | Iterable[Mapping[str, Any]] | None = None,
    *,
    out: StrPath | None = None,
    **options: Unpack[ExposureOptions],
) -> Exposure:
    """Says whose secret follows from the answers in `log`, or from all that a `role` can read.

    `log` is a file, or its lines as dicts: `{"query": {...}, "value": 32}`.
    """
    check_names("exposure", options, ExposureOptions.__optional_keys__)
    with invocation("exposure", out) as call:
        call.add_table(table)
        if not isinstance(log, str | os.PathLike | None):
            log = call.write_lines("log.jsonl", log)
        printed = call.run(options | {"secret": secret, "log": log})
        summary = call.stored("summary.json")
        return Exposure(summary=summary, private=printed.json, **call.result(printed))


def tables(
    *published: StrPath | Frame | Mapping[str, Frame],
    out: StrPath | None = None,
    **options: Unpack[TablesOptions],
) -> Tables:
    """Works out what the hidden and rounded cells of published tables of counts must be.

    Each is a file, a frame, or a dict that names frames.
    """
    check_names("tables", options, TablesOptions.__optional_keys__)
    with invocation("tables", out) as call:
        for number, each in enumerate(published, 1):
            if isinstance(each, str | os.PathLike):
                call.add_table(each)
                continue
            named = each if isinstance(each, Mapping) else {f"table-{number}": each}
            for name, frame in named.items():
                call.add_table(call.write(f"{name}.csv", published_csv(frame)))
        printed = call.run(options)
        return Tables(summary=printed.json, cells=printed.json["cells"], **call.result(printed))
