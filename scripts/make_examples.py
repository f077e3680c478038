"""Writes the made-up tables of the two worked examples. The same seed gives the same files."""

import csv
import random
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TypeVar

T = TypeVar("T")
EXAMPLES = Path(__file__).resolve().parent.parent / "examples"
DEPARTMENTS = {"Eng": 30, "Sales": 24, "Ops": 22, "Support": 14, "Finance": 8, "Legal": 2}
SITES = {"Oslo": 40, "Lima": 30, "Pune": 20, "Kobe": 10}
GRADES = {1: 24, 2: 28, 3: 24, 4: 15, 5: 9}
CONTRACTS = {"full": 84, "part": 16}
CODES = {"I10": 24, "E11": 18, "J45": 16, "M54": 16, "F32": 12, "K21": 9, "B20": 5}


def draw(rng: random.Random, weights: dict[T, int]) -> T:
    return rng.choices(list(weights), list(weights.values()))[0]


def write(path: str, header: str, rows: Iterable[Sequence[object]]) -> None:
    (EXAMPLES / path).parent.mkdir(exist_ok=True)
    with (EXAMPLES / path).open("w", newline="") as file:
        csv.writer(file, lineterminator="\n").writerows([header.split(), *rows])


def pay(rng: random.Random) -> None:
    rows = []
    for person in range(1200):
        dept, site, grade = draw(rng, DEPARTMENTS), draw(rng, SITES), draw(rng, GRADES)
        gender, contract = rng.choice("FM"), draw(rng, CONTRACTS)
        premium = (1.15 if dept in ("Eng", "Legal") else 1) * (1.08 if gender == "M" else 1)
        salary = round(34_000 * 1.24**grade * premium * rng.lognormvariate(0, 0.12))
        first = rng.randint(2, 12) if rng.random() < 0.06 else 1
        last = rng.randint(first, 12) if rng.random() < 0.06 else 12
        for month in range(first, last + 1):
            salary = round(salary * 1.04) if rng.random() < 0.02 else salary
            dept = draw(rng, DEPARTMENTS) if rng.random() < 0.002 else dept
            rows.append((f"2026-{month:02}", person, dept, site, grade, gender, contract, salary))
    header = "month employee dept site grade gender contract salary"
    write("pay-dashboard/pay.csv", header, sorted(rows))


def cohort(rng: random.Random) -> None:
    patients, diagnoses = [], []
    for patient in range(2000):
        region = rng.choice(["North", "South", "East", "West"])
        patients.append((patient, rng.randint(18, 89), rng.choice("FM"), region, rng.randint(1, 9)))
        diagnoses += [(patient, draw(rng, CODES)) for _ in range(rng.randint(1, 4))]
    write("cohort-explorer/patients.csv", "patient_id age sex region practice", patients)
    write("cohort-explorer/diagnoses.csv", "patient_id icd10", diagnoses)


if __name__ == "__main__":
    pay(random.Random(1))
    cohort(random.Random(2))
