"""What a child process costs, for every benchmark here."""

import argparse
import os
import platform
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

RELEASE_BINARY = Path(__file__).resolve().parent.parent / "target/release/spillcheck"

Command = Sequence[str | Path]


@dataclass(frozen=True)
class Run:
    wall_seconds: float
    cpu_seconds: float
    peak_mib: float
    stdout: str


def parse_with_binary(parser: argparse.ArgumentParser) -> argparse.Namespace:
    """Adds `--binary` and `--seed` to a benchmark's own flags, and parses them all."""
    parser.add_argument("--binary", type=Path, default=RELEASE_BINARY)
    parser.add_argument("--seed", type=int, default=1)
    args = parser.parse_args()
    if not args.binary.is_file():
        parser.error(f"{args.binary} is missing; run `cargo build --release`")
    return args


def measure(command: Command) -> Run:
    """Runs a command to its end. A failure ends the benchmark, so that it never passes for speed.

    Linux starts a child's peak memory at its parent's, so keep the calling process small.
    """
    with tempfile.TemporaryFile("w+") as stdout, tempfile.TemporaryFile("w+") as stderr:
        start = time.perf_counter()
        child = subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=stdout, stderr=stderr)
        _, status, usage = os.wait4(child.pid, 0)
        wall = time.perf_counter() - start
        child.returncode = os.waitstatus_to_exitcode(status)
        stdout.seek(0)
        stderr.seek(0)
        if child.returncode != 0:
            sys.exit(f"{command[0]} exited with {child.returncode}:\n{stderr.read()}")
        # macOS counts bytes, and Linux KiB.
        peak = usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
        return Run(wall, usage.ru_utime + usage.ru_stime, peak, stdout.read())


def median(runs: Sequence[Run]) -> Run:
    """The middle run by CPU time, so that all of its figures belong together."""
    return sorted(runs, key=lambda run: run.cpu_seconds)[len(runs) // 2]


def machine() -> str:
    cpuinfo = Path("/proc/cpuinfo")
    lines = cpuinfo.read_text().splitlines() if cpuinfo.exists() else []
    models = (line.partition(":")[2].strip() for line in lines if line.startswith("model name"))
    return (
        f"{next(models, platform.machine())}, {os.cpu_count()} cores, {platform.system()}, "
        f"load average {os.getloadavg()[0]:.1f}"
    )
