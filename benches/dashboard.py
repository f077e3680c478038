"""Times the check of the monthly pay dashboard, and with --harden the search for a fix."""

import argparse
import json
import tempfile
from pathlib import Path

from measure import machine, measure, parse_with_binary

SCENARIO = Path(__file__).resolve().parent.parent / "examples" / "pay-dashboard"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--harden", action="store_true")
    args = parse_with_binary(parser)
    print(machine())
    with tempfile.TemporaryDirectory() as scratch:
        common = [str(SCENARIO), "--seed", str(args.seed), "--json", "--out"]
        run = measure([args.binary, "check", *common, f"{scratch}/check"])
        exposed = json.loads(run.stdout)["policies"][0]["exposed"]
        listed = len(Path(scratch, "check", "exposed.csv").read_text().splitlines()) - 1
        print(f"check: {run.cpu_seconds:.1f} CPU s; {listed} listed; exposed {exposed}")
        if args.harden:
            run = measure([args.binary, "harden", "--stateless", *common, f"{scratch}/fix"])
            kept = [it["useful_work_preserved"] for it in json.loads(run.stdout)["choices"]]
            print(f"harden --stateless: {run.cpu_seconds:.1f} CPU s; useful work {kept}")


if __name__ == "__main__":
    main()
