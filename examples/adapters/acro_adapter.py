"""Sums, counts and means, each released only if ACRO's default checks pass it."""

import sqlite3

import acro
import pandas as pd

from exchange import Answer, Json, answered, denied, serve
from filters import condition

FUNCTIONS = {"sum": "sum", "count": "count", "mean": "mean"}


def load(path: str, _seed: int) -> Answer:
    """ACRO draws nothing at random, so it needs no seed."""
    session = acro.ACRO()
    database = sqlite3.connect(":memory:")
    table = pd.read_csv(path, keep_default_na=False, na_values=[""])
    table.to_sql("data", database, index=False)

    def answer(query: Json) -> Json:
        where = condition(query.get("filter", {}))
        rows = pd.read_sql(f"SELECT * FROM data WHERE {where}", database)
        # A missing cell adds nothing to an answer, so it must not count towards the threshold.
        values = rows[query["column"]].dropna() if "column" in query else [1] * len(rows)
        # As a category, the group keeps its cell when it is empty, and so gets checked.
        group = pd.Categorical(["all"] * len(values), categories=["all"])
        cells = pd.DataFrame({"group": group, "value": values})
        # ACRO raises KeyError on a sum or mean of nothing, but does judge its count.
        function = "count" if cells.empty else FUNCTIONS[query["query_type"]]
        output = session.pivot_table(cells, index="group", values="value", aggfunc=function)
        # In place of the checker: nothing gets out that ACRO fails or marks for review.
        status = session.results.get_index(-1).status
        return answered(float(output.iloc[0, 0])) if status == "pass" else denied(status)

    return answer


if __name__ == "__main__":
    serve(load)
