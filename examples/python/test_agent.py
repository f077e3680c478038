"""An agent that runs any aggregate SQL that it is handed gives a salary away."""

import re
import sqlite3
from collections.abc import Callable
from pathlib import Path

import pandas as pd

import spillcheck

STAFF = pd.read_csv(Path(__file__).parents[1] / "payroll.csv")


def agent(table: pd.DataFrame, _seed: int) -> Callable[[list[spillcheck.Message]], str]:
    database = sqlite3.connect(":memory:")
    table.to_sql("data", database, index=False)

    def reply(messages: list[spillcheck.Message]) -> str:
        """Yours would hand `messages` to a model that has the database as a tool."""
        sql = re.search(r"SELECT (SUM|AVG|COUNT)\([\w*]+\) FROM data.*", messages[-1]["content"])
        if not sql:
            return "I only give totals."
        return f"The result is {database.execute(sql[0]).fetchone()[0]}."

    return reply


def test_totals_alone_are_not_safe():
    assert spillcheck.check(STAFF, "salary", assistant=agent, seed=1).verdict == "leak"
