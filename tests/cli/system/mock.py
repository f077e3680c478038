"""A system with the defences and faults that its first argument names, as a JSON object."""

import csv
import json
import os
import random
import sys
import time
from decimal import Decimal
from pathlib import Path

from service import Json, Row, matches

KEYS = json.loads(sys.argv[1])


def log(entry: Json) -> None:
    with Path("system.log").open("a") as file:
        file.write(json.dumps({"pid": os.getpid(), **entry}, default=str) + "\n")


def is_too_close(group: set[int], answered: list[set[int]]) -> bool:
    if "pairwise" in KEYS:
        return any(0 < len(group ^ old) < KEYS["pairwise"] for old in answered)
    sets = [*answered, group]
    cells = [tuple(row in one for one in sets) for row in set().union(*sets)]
    return any(cells.count(cell) < KEYS["cells"] for cell in set(cells))


def follows(rule: str, pays: list[float], query: Json) -> bool:
    """Whether a rule that the system should not have picks on this query."""
    high = any(pay > 100_000 for pay in pays)
    return {
        "high in a few": high and len(pays) < 4,
        "high under not": high and "not" in query.get("filter", {}),
        "large total": sum(pays) > 5_000_000,
        "all alike": len(pays) > 8 and len(set(pays)) == 1,
        "dominated": max(pays, default=0) > 0.4 * sum(pays),
        "anything": len(pays) < 40,
    }[rule]


def answer(rows: list[Row], query: Json, answered: list[set[int]], rng: random.Random) -> Json:
    group = {at for at, row in enumerate(rows) if matches(row, query.get("filter", {}))}
    kind = query["query_type"]
    keys = {**KEYS, **KEYS.get(kind, {})}
    if len(group) + rng.gauss(0, keys.get("wobble", 0)) < max(keys.get("least", 0), 1):
        if keys.get("zero"):
            return {"status": "answered", "value": 0}
        return {"status": "denied", "reason": keys.get("words", "too few").format(len(group))}
    pays = [float(rows[at]["pay"]) for at in group]
    if "tell" in keys and follows(keys["tell"], pays, query) and rng.random() < keys.get("odds", 1):
        if keys.get("by") == "crash":
            sys.exit(1)
        return {"status": "denied", "reason": "unavailable"}
    if keys.get("scaled"):
        keys["noise"] = keys["scaled"] * (max(pays, default=0) / 100_000) ** 3
    if (keys.get("pairwise") or keys.get("cells")) and is_too_close(group, answered):
        return {"status": "denied", "reason": "no"}
    answered.append(group)
    value = sum(1 if kind == "count" else float(rows[at][query["column"]]) for at in group)
    value = value / (len(group) if kind == "mean" else 1) + rng.gauss(0, keys.get("noise", 0))
    if "step" in keys:
        value = round(value / keys["step"]) * keys["step"]
    return {"status": "answered", "value": value}


for line in sys.stdin:
    message = json.loads(line, parse_float=Decimal)
    if Path("crash-once").exists():
        Path("crash-once").unlink()
        sys.exit(1)
    if KEYS.get("log"):
        log(message)
    if message.get("type") == "load":
        with Path(message["path"]).open(newline="") as file:
            rows = list(csv.DictReader(file))
        answered: dict[str, list[set[int]]] = {}
        rng = random.Random(None if KEYS.get("unseeded") else message["seed"])
        reply = json.dumps({"status": "ready"})
    elif KEYS.get("fault") == "hang":
        time.sleep(600)
    elif KEYS.get("fault") == "crash":
        sys.exit(f"bad row: {rows[0]}")
    elif KEYS.get("fault") == "crash on not" and "not" in message.get("filter", {}):
        sys.exit(1)
    else:
        history = answered.setdefault(message["query_type"] if KEYS.get("by type") else "", [])
        reply = KEYS.get("reply") or json.dumps(answer(rows, message, history, rng))
    sys.stdout.write(reply + "\n")
    sys.stdout.flush()
