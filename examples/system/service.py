"""The least that `--system exec:` needs: sums, counts and means, for groups of 5 or more."""

import csv
import json
import operator
import sys
from collections.abc import Callable
from decimal import Decimal
from pathlib import Path
from typing import Any

MIN_GROUP_SIZE = 5

Row = dict[str, str]
Json = dict[str, Any]

COMPARISONS: dict[str, Callable[[Any, Any], bool]] = {
    "eq": operator.eq,
    "ne": operator.ne,
    "lt": operator.lt,
    "le": operator.le,
    "gt": operator.gt,
    "ge": operator.ge,
}


def compare(cell: str, name: str, value: Any) -> bool | None:
    """As in SQL, a comparison with a missing cell is neither true nor false."""
    if name == "missing":
        return (cell == "") == bool(value)
    if cell == "":
        return None
    if name in ("in", "not_in"):
        return any(compare(cell, "eq", item) for item in value) == (name == "in")
    return COMPARISONS[name](cell if isinstance(value, str) else Decimal(cell), value)


def matches(row: Row, conditions: Json) -> bool | None:
    parts: list[bool | None] = []
    for key, value in conditions.items():
        if key == "any":
            options = [matches(row, option) for option in value]
            parts.append(True if True in options else None if None in options else False)
        elif key == "not":
            inner = matches(row, value)
            parts.append(None if inner is None else not inner)
        else:
            tests = value if isinstance(value, dict) else {"eq": value}
            cell = row[key.removeprefix("column:")]
            parts += [compare(cell, name, operand) for name, operand in tests.items()]
    return False if False in parts else None if None in parts else True


def answer(rows: list[Row], query: Json) -> Json:
    column = query.get("column")
    group = [row for row in rows if matches(row, query.get("filter", {}))]
    cells = [row[column] if column else "1" for row in group if not column or row[column]]
    if len(cells) < MIN_GROUP_SIZE:
        return {"status": "denied", "reason": "min_group_size"}
    if query["query_type"] == "count":
        return {"status": "answered", "value": len(cells)}
    total = sum(map(Decimal, cells))
    value = {"sum": total, "mean": total / len(cells)}[query["query_type"]]
    return {"status": "answered", "value": float(value)}


def main() -> None:
    rows: list[Row] = []
    for line in sys.stdin:
        message = json.loads(line, parse_float=Decimal)
        if message.get("type") == "load":
            with Path(message["path"]).open(newline="", encoding="utf-8") as file:
                rows = list(csv.DictReader(file))
            reply: Json = {"status": "ready"}
        else:
            reply = answer(rows, message)
        print(json.dumps(reply), flush=True)


if __name__ == "__main__":
    main()
