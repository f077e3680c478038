"""Sums from OpenDP, with noise for a budget of four, keep a salary private."""

from collections.abc import Callable
from pathlib import Path

import opendp.prelude as dp
import pandas as pd

import spillcheck

dp.enable_features("contrib")
STAFF = pd.read_csv(Path(__file__).parents[1] / "payroll.csv")
CLAIM = {"query_types": ["sum"], "budget": 4, "privacy": {"epsilon": 0.5}}


def private_sums(table: pd.DataFrame, _seed: int) -> Callable[[spillcheck.Query], int]:
    space = dp.vector_domain(dp.atom_domain(T=int)), dp.symmetric_distance()
    total = space >> dp.t.then_clamp((0, 200_000)) >> dp.t.then_sum()
    release = total >> dp.m.then_laplace(scale=200_000 * 4 / 0.5)
    return lambda query: release(table[query.column].iloc[query.rows].tolist())


def test_the_service_keeps_salaries_private():
    result = spillcheck.check(
        STAFF, "salary", CLAIM, system=private_sums, attacker="adaptive", trials=200
    )
    result.assert_no_leak(min_useful=0)
