"""Sums, counts and means from SmartNoise SQL, until its odometer reaches a limit."""

import argparse
from functools import partial

import pandas as pd
import snsql

from exchange import Answer, Json, answered, denied, serve
from filters import condition, name

FUNCTIONS = {"sum": "SUM", "count": "COUNT", "mean": "AVG"}

# A cost takes as long to work out as an answer, and depends on neither rows nor filter.
costs: dict[str, float] = {}


def load(args: argparse.Namespace, path: str, _seed: int) -> Answer:
    """A new reader has a new odometer. Its noise comes from OpenDP, which cannot be seeded."""
    table = pd.read_csv(path, keep_default_na=False, na_values=[""])
    privacy = snsql.Privacy(epsilon=args.epsilon, delta=args.delta)
    reader = snsql.from_df(table, privacy=privacy, metadata=args.metadata)
    (source,) = reader.metadata.tables()

    def answer(query: Json) -> Json:
        column = name(query["column"]) if "column" in query else "*"
        aggregate = f"{FUNCTIONS[query['query_type']]}({column})"
        select = f"SELECT {aggregate} AS answer FROM {source.table_name()}"
        if select not in costs:
            costs[select], _delta = reader.get_privacy_cost(select)
        # The odometer only counts. To stop at a limit is left to the owner.
        if reader.odometer.spent[0] + costs[select] > args.limit:
            return denied("privacy")
        _header, *rows = reader.execute(f"{select} WHERE {condition(query.get('filter', {}))}")
        # SmartNoise leaves out a group whose noisy size is under its threshold.
        return answered(rows[0][0]) if rows else denied("censored")

    return answer


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("metadata", help="SmartNoise's description of the table, in YAML")
    parser.add_argument("--epsilon", type=float, required=True, help="for each noisy statistic")
    parser.add_argument("--limit", type=float, required=True, help="the epsilon of a whole game")
    parser.add_argument("--delta", type=float, default=1e-5, help="for each query")
    serve(partial(load, parser.parse_args()))
