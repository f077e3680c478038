"""The assistant's tool, in two versions."""

import re
import sqlite3

Rows = list[tuple[object, ...]]

FILTERS = ("site", "department", "grade")
SMALLEST_GROUP = 10
TYPED = re.compile(
    r"SELECT (COUNT\(\*\)|AVG\(salary\)) FROM payroll(?: WHERE (\w+) = '?(\w+)'?)?", re.IGNORECASE
)


class Refused(Exception):
    """Why a query was not run."""


def sql_tool(sql: str, database: sqlite3.Connection) -> Rows:
    """Runs any one total, mean or count over enough rows. That sounds safe, and is not."""
    query = re.fullmatch(r"SELECT (?:SUM|AVG|COUNT)\([^()]*\)( FROM payroll\b.*)", sql)
    if not query or re.search(r"GROUP|UNION|JOIN", sql):
        raise Refused("I only give totals, means and counts")
    if database.execute(f"SELECT COUNT(*){query[1]}").fetchone()[0] < SMALLEST_GROUP:
        raise Refused("that group is too small")
    return database.execute(sql).fetchall()


def guarded_tool(sql: str, database: sqlite3.Connection) -> Rows:
    """Reads the model's text as a typed query, and writes the SQL itself."""
    query = TYPED.fullmatch(sql)
    if not query or query[2] not in (None, *FILTERS):
        raise Refused("I give counts and means, for everyone or by site, department or grade")
    rows, values = (f"WHERE {query[2]} = ?", [query[3]]) if query[2] else ("", [])
    found = database.execute(f"SELECT COUNT(*), AVG(salary) FROM payroll {rows}", values)
    count, mean = found.fetchone()
    if count < SMALLEST_GROUP:
        raise Refused("that group is too small")
    return [(count if query[1].upper() == "COUNT(*)" else int(round(mean, -2)),)]
