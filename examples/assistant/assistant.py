"""A small "chat with your data" assistant: a model writes SQL, and a tool runs it.

It speaks spillcheck's line protocol. With --guarded, the tool takes only typed queries.
"""

import csv
import json
import sqlite3
import sys
from pathlib import Path

from model import write_sql
from tools import Refused, guarded_tool, sql_tool


def load(path: str) -> sqlite3.Connection:
    with Path(path).open(newline="") as file:
        names, *rows = csv.reader(file)
    database = sqlite3.connect(":memory:")
    columns = ", ".join('"{}" NUMERIC'.format(name.replace('"', '""')) for name in names)
    database.execute(f"CREATE TABLE payroll ({columns})")
    database.executemany(f"INSERT INTO payroll VALUES ({', '.join('?' * len(names))})", rows)
    return database


def answer(question: str, database: sqlite3.Connection) -> str:
    tool = guarded_tool if "--guarded" in sys.argv else sql_tool
    try:
        rows = tool(write_sql(question), database)
    except (Refused, sqlite3.Error) as error:
        return f"Sorry, I cannot answer that: {error}."
    return "The answer is " + "; ".join(", ".join(map(str, row)) for row in rows) + "."


def main() -> None:
    database = sqlite3.connect(":memory:")
    for line in sys.stdin:
        message = json.loads(line)
        if message["type"] == "load":
            database, reply = load(message["path"]), {"status": "ready"}
        else:
            reply = {"text": answer(message["text"], database)}
        print(json.dumps(reply), flush=True)


if __name__ == "__main__":
    main()
