#!/usr/bin/env python3
"""Generates scheduler scripts, records real YARN's transcripts, and checks yarnlab against them."""

import argparse
import os
import re
import subprocess
import sys
from collections import Counter
from itertools import zip_longest
from pathlib import Path

from schedulers_extended import WRITERS
from schedulers_writer import Writer

HADOOP = Path(__file__).resolve().parent.parent / "harness" / "hadoop"
TIERS = (
    "fifo",
    "capacity-basic",
    "capacity-limits",
    "capacity-preemption",
    "fair-basic",
    "fair-limits",
    "fair-preemption",
    *WRITERS,
)
TIMEOUT_S = 20


def generate(folder: Path, seed: int, count: int, tiers: list[str]) -> int:
    folder.mkdir(parents=True, exist_ok=True)
    for tier in tiers:
        for number in range(1, count + 1):
            name = f"{tier}-{seed}-{number:02}"
            (folder / f"{name}.script").write_text(WRITERS.get(tier, Writer)(tier, name).script())
    return 0


def record(folder: Path, runs: int) -> int:
    scripts = sorted(folder.glob("*.script"))
    command = [str(HADOOP), "java", "Lockstep", "--runs", str(runs), *map(str, scripts)]
    status = subprocess.run(command, env={"LOG": "OFF", **os.environ}, check=False).returncode
    recorded = sum(script.with_suffix(".transcript").exists() for script in scripts)
    print(f"{recorded} of {len(scripts)} scripts have a transcript")
    return status


def difference(yarnlab: str, script: Path) -> str | None:
    try:
        run = subprocess.run(
            [yarnlab, "schedule", str(script)], capture_output=True, errors="replace", timeout=TIMEOUT_S, check=False
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        return str(error)
    if run.returncode != 0:
        return f"exit code {run.returncode}: " + run.stderr.strip().partition("\n")[0]
    expected = script.with_suffix(".transcript").read_text().splitlines()
    pairs = zip_longest(expected, run.stdout.splitlines(), fillvalue="(the end)")
    for number, (want, got) in enumerate(pairs, start=1):
        if want != got:
            return f"transcript line {number}\n  YARN:    {want}\n  yarnlab: {got}"
    return None


def check(folder: Path, yarnlab: str) -> int:
    passed: Counter[str] = Counter()
    total: Counter[str] = Counter()
    for script in sorted(folder.glob("*.script")):
        if not script.with_suffix(".transcript").exists():
            print(f"SKIP {script.name}: no transcript")
            continue
        generated = re.fullmatch(r"(.+)-\d+-\d+", script.stem)
        tier = generated[1] if generated else "hand-written"
        total[tier] += 1
        if problem := difference(yarnlab, script):
            print(f"FAIL {script.name}: {problem}")
        else:
            passed[tier] += 1
    if not total:
        sys.exit(f"no script with a transcript in {folder}")
    for tier in sorted(total):
        print(f"{tier}: {passed[tier]} of {total[tier]}")
    failed = total.total() - passed.total()
    print(f"{passed.total()} passed, {failed} failed")
    return 1 if failed else 0


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    commands = parser.add_subparsers(dest="command", required=True)
    generating = commands.add_parser("generate", help="write random scripts")
    generating.add_argument("--seed", type=int, required=True)
    generating.add_argument("--count", type=int, required=True, help="scripts in each tier")
    generating.add_argument("--tier", choices=TIERS, action="append", help="default: every tier")
    recording = commands.add_parser("record", help="write YARN's transcript beside each script")
    recording.add_argument("--runs", type=int, default=8, help="runs that must agree (default: 8)")
    checking = commands.add_parser("check", help="compare `yarnlab schedule` with the transcripts")
    checking.add_argument("--yarnlab", default="yarnlab", metavar="PATH")
    for command in (generating, recording, checking):
        command.add_argument("folder", type=Path, metavar="DIR")
    args = parser.parse_args()
    if args.command == "generate":
        return generate(args.folder, args.seed, args.count, args.tier or list(TIERS))
    if args.command == "record":
        return record(args.folder, args.runs)
    return check(args.folder, args.yarnlab)


if __name__ == "__main__":
    sys.exit(main())
