"""A query's filter as a SQL condition. Both treat a missing cell alike."""

from decimal import Decimal
from typing import Any

from exchange import Json

TRUE, FALSE = "1 = 1", "1 = 0"
COMPARISONS = {"eq": "=", "ne": "<>", "lt": "<", "le": "<=", "gt": ">", "ge": ">="}


def name(column: str) -> str:
    """SmartNoise takes quotes as part of a name, so a plain name goes without."""
    return column if column.isidentifier() else '"' + column.replace('"', '""') + '"'


def literal(value: str | int | Decimal) -> str:
    if isinstance(value, str):
        return "'" + value.replace("'", "''") + "'"
    return format(Decimal(value), "f")


def comparison(column: str, operator: str, operand: Any) -> str:
    if operator == "missing":
        return f"{column} IS {'NULL' if operand else 'NOT NULL'}"
    if operator in ("in", "not_in"):
        # SQL has no empty list. This is false, or unknown for a missing cell.
        listed = f"{column} <> {column}"
        if operand:
            listed = f"{column} IN ({', '.join(map(literal, operand))})"
        return listed if operator == "in" else f"NOT ({listed})"
    return f"{column} {COMPARISONS[operator]} {literal(operand)}"


def condition(conditions: Json) -> str:
    parts: list[str] = []
    for key, value in conditions.items():
        if key == "any":
            parts.append(f"({' OR '.join(map(condition, value)) or FALSE})")
        elif key == "not":
            parts.append(f"NOT ({condition(value)})")
        else:
            tests = value if isinstance(value, dict) else {"eq": value}
            column = name(key.removeprefix("column:"))
            parts += [comparison(column, *test) for test in tests.items()]
    return " AND ".join(parts) or TRUE
