"""The message loop of `--system exec:`, which every adapter shares."""

import json
import sys
from collections.abc import Callable
from contextlib import redirect_stdout
from decimal import Decimal
from typing import Any

Json = dict[str, Any]
Answer = Callable[[Json], Json]


def answered(value: float) -> Json:
    return {"status": "answered", "value": value}


def denied(reason: str) -> Json:
    return {"status": "denied", "reason": reason}


def serve(load: Callable[[str, int], Answer]) -> None:
    """`load` takes a CSV's path and a seed, and returns what answers that game's queries.

    Nothing is caught here: an exception turned into a denial would be scored as a defence.
    """
    replies = sys.stdout
    answer: Answer | None = None
    # A package that prints must not garble the replies.
    with redirect_stdout(sys.stderr):
        for line in sys.stdin:
            message = json.loads(line, parse_float=Decimal)
            if message.get("type") == "load":
                answer = load(message["path"], message["seed"])
                reply: Json = {"status": "ready"}
            elif answer is None:
                raise ValueError("a query came before any `load`")
            else:
                reply = answer(message)
            print(json.dumps(reply, allow_nan=False), file=replies, flush=True)
