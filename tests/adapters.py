"""The adapters, on the real packages. scripts/test-adapters installs those and runs this."""

import json
import os
import subprocess
import tempfile
import unittest
from typing import Any

Json = dict[str, Any]

HERE = "examples/adapters"
TABLE = "examples/payroll.csv"
ACRO = f".tools/acro/bin/python {HERE}/acro_adapter.py"
SMARTNOISE = (
    f".tools/smartnoise-sql/bin/python {HERE}/smartnoise_adapter.py {HERE}/metadata/payroll.yaml"
)
LOAD = {"type": "load", "path": TABLE, "seed": 1}
TOTAL: Json = {"query_type": "sum", "column": "salary"}
FILTERS = [
    {},
    {"not": {"site": "Oslo", "grade": {"ge": 3}}},
    {"any": [{"site": {"not_in": ["Oslo", "Pune"]}}, {"hired": {"missing": True}}]},
    {"column:grade": {"gt": -1.5, "le": 2}, "not": {"any": []}, "site": {"not_in": []}},
]
COUNTS: list[Json] = [{"query_type": "count", "filter": conditions} for conditions in FILTERS]


def talk(command: str, messages: list[Json]) -> subprocess.CompletedProcess[str]:
    lines = "".join(json.dumps(message) + "\n" for message in [LOAD, *messages])
    return subprocess.run(command.split(), input=lines, capture_output=True, text=True)


def ask(command: str, messages: list[Json]) -> list[Any]:
    """The value or the reason of each reply, or else its status."""
    done = talk(command, messages)
    assert done.returncode == 0, done.stderr
    replies = map(json.loads, done.stdout.splitlines()[1:])
    return [reply.get("value", reply.get("reason", reply["status"])) for reply in replies]


def truth(queries: list[Json]) -> list[Any]:
    return ask("python3 examples/system/service.py", queries)


def check(command: str, policy: str) -> tuple[Json, Json]:
    """The results of the probes and of a few games. If either fails, `check` exits 3."""
    with tempfile.TemporaryDirectory() as out:
        words = f"check {TABLE} --secret salary --attacker differencing --trials 8 --seed 1"
        words += f" --jobs 1 --json --policy {HERE}/policies/{policy}.yaml --system-timeout 120"
        flags = ["--out", out, "--system", f"exec:{command}"]
        summary = subprocess.check_output([os.environ["SPILLCHECK"], *words.split(), *flags])
    found = json.loads(summary)
    return found["policies"][0]["system"], found["results"][0]


class Acro(unittest.TestCase):
    def test_large_groups_get_true_answers_and_small_ones_none(self) -> None:
        large = [*COUNTS, TOTAL, {**TOTAL, "query_type": "mean"}]
        large.append({**TOTAL, "filter": {"employee": {"le": "E1010"}}})
        small = [{**TOTAL, "filter": {"employee": {"le": last}}} for last in ("E1009", "A'")]
        self.assertEqual(ask(ACRO, large + small), [*truth(large), "fail", "fail"])

    def test_it_keeps_its_claims_and_differencing_wins(self) -> None:
        probes, games = check(ACRO, "acro")
        self.assertEqual(probes["differences"], [])
        self.assertEqual(probes["policy_violations"], 0)
        self.assertEqual((games["certain"], games.get("policy_violations", 0)), (8, 0))


class SmartNoise(unittest.TestCase):
    def test_with_next_to_no_noise_filters_match_the_right_rows(self) -> None:
        answers = ask(f"{SMARTNOISE} --epsilon 100 --limit 1000", COUNTS)
        for answer, true in zip(answers, truth(COUNTS), strict=True):
            # It rounds a noisy count down.
            self.assertIn(answer, (true - 1, true))

    def test_the_ledger_stops_and_a_load_resets_it(self) -> None:
        nobody = {**TOTAL, "filter": {"any": []}}
        messages = [TOTAL, TOTAL, TOTAL, LOAD, nobody, TOTAL, TOTAL]
        replies = ask(f"{SMARTNOISE} --epsilon 0.25 --limit 1 --delta 1e-9", messages)
        kinds = [reply if isinstance(reply, str) else "sum" for reply in replies]
        self.assertEqual(kinds, ["sum", "sum", "privacy", "ready", "censored", "sum", "privacy"])
        self.assertGreater(len({replies[0], replies[1], replies[5]}), 1)

    def test_the_probes_find_the_noise_that_is_claimed(self) -> None:
        probes, games = check(f"{SMARTNOISE} --epsilon 0.25 --limit 1", "smartnoise-payroll")
        # Exact answers would each be a violation, and quieter noise a difference.
        self.assertEqual(probes["policy_violations"], 0)
        self.assertNotIn("doubt", probes)
        self.assertNotIn("privacy", [one["key"] for one in probes["differences"]])
        self.assertGreater(games["requests"], 0)
        self.assertEqual((games["certain"], games.get("policy_violations", 0)), (0, 0))

    def test_an_exception_ends_the_adapter_and_is_no_denial(self) -> None:
        done = talk(f"{SMARTNOISE} --epsilon 1 --limit 9", [{**TOTAL, "column": "bonus"}])
        self.assertEqual((done.returncode, done.stdout), (1, '{"status": "ready"}\n'))


if __name__ == "__main__":
    unittest.main()
