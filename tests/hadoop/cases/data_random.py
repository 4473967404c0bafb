#!/usr/bin/env python3
"""Runs random jobs on Hadoop 3.4.2 and on yarnlab, and compares all that data.py compares.

  data_random.py FIRST_SEED COUNT [--yarnlab PATH] [--keep DIR]

One seed gives one job: its files, its flags, and local mode or YARN. A job that differs is written
to DIR as a case, ready for `data.py record`. Many jobs share one JVM (harness/ManyJobs.java).
"""

import argparse
import base64
import dataclasses
import os
import re
import shutil
import subprocess
import sys
import tempfile
from collections import Counter
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import Any

import data
from data_jobs import random_case

MAINS = {
    "job": "org.apache.hadoop.examples.ExampleDriver",
    "sleep": "org.apache.hadoop.mapreduce.SleepJob",
    "streaming": "org.apache.hadoop.streaming.HadoopStreaming",
}
# Hadoop's spills and merges run on threads of their own, so a job may have to be asked again.
TRIES = 3
# The local runner holds on to every job that it has run.
JOBS_PER_JVM = 50


class Hadoop:
    """A JVM that runs jobs in its one working folder."""

    def __init__(self, root: Path) -> None:
        self.work = root / "work"
        self.work.mkdir()
        conf = data.prepare_hadoop(
            root,
            {
                "fs.file.impl": "ManyJobs$SortedFiles",
                "mapreduce.job.reduce.shuffle.consumer.plugin.class": "ManyJobs$OrderedShuffle",
            },
        )["yarn"]
        next(conf.glob("META-INF/services/*")).write_text("ManyJobs$Provider")
        self.log = root / "log"
        options = "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC -Xmx1g -Djava.security.manager=allow"
        settings = {"HADOOP_CONF_DIR": str(conf), "JAVA_OPTS": options, "LOG": "INFO"}
        with self.log.open("ab") as log:
            self.jvm = subprocess.Popen(
                [data.HADOOP, "java", "ManyJobs"],
                cwd=self.work,
                env=os.environ | settings | {"LC_ALL": "C.UTF-8"},
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=log,
            )

    def run(self, mode: str, command: list[str], work: Path) -> data.Outcome:
        assert self.jvm.stdin and self.jvm.stdout
        command = command[1:] if command[1] == "sleep" else command
        words = [mode, MAINS[command[0]], *command[1:]]
        self.log.write_bytes(b"")
        move_entries(work, self.work)
        self.jvm.stdin.write(b" ".join(base64.b64encode(word.encode()) for word in words) + b"\n")
        self.jvm.stdin.flush()
        # The JVM may print lines of its own.
        answers = (line for line in self.jvm.stdout if re.fullmatch(rb"-?\d+ \S*\n", line))
        if not (answer := next(answers, None)):
            raise data.CaseError(f"the JVM has ended: {self.log.read_text(errors='replace')[-600:]}")
        code, printed = answer.split(b" ")
        move_entries(self.work, work)
        stdout = base64.b64decode(printed).decode(errors="replace")
        return data.hadoop_outcome(int(code), stdout, self.log.read_text(errors="replace"))

    def close(self) -> None:
        self.jvm.kill()
        self.jvm.wait()


def move_entries(source: Path, target: Path) -> None:
    for entry in list(source.iterdir()):
        shutil.move(entry, target)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("first_seed", type=int)
    parser.add_argument("count", type=int)
    parser.add_argument("--yarnlab", default="target/release/yarnlab", type=os.path.abspath)
    parser.add_argument("--keep", type=Path, metavar="DIR")
    args = parser.parse_args()

    tally: Counter[str] = Counter()
    seeds = range(args.first_seed, args.first_seed + args.count)
    for first in range(0, len(seeds), JOBS_PER_JVM):
        with tempfile.TemporaryDirectory(prefix="yarnlab-hadoop-") as temp, closing(Hadoop(Path(temp))) as hadoop:
            for seed in seeds[first : first + JOBS_PER_JVM]:
                case, mode = random_case(seed)
                result, problems = compare(case, mode, hadoop, args.yarnlab)
                tally["differed" if problems else f"agreed ({result})"] += 1
                if problems:
                    print(f"seed {seed}, {mode}: {case.run[-1]}", *problems[:4], sep="\n  ", flush=True)
                    if args.keep:
                        keep(case, args.keep)
    print(", ".join(f"{count} {what}" for what, count in sorted(tally.items())))
    return 1 if tally["differed"] else 0


def compare(case: data.Case, mode: str, hadoop: Hadoop, yarnlab: str) -> tuple[str, list[str]]:
    """Hadoop's result, and how yarnlab differs."""
    try:
        ours = data.play(case, partial(data.run_yarnlab, yarnlab, mode, not case.prints))
        for _ in range(TRIES):
            theirs = data.observe(case, partial(hadoop.run, mode))
            if not (problems := list(data.differences(case, theirs, *ours))):
                break
    except data.CaseError as error:
        return "", [str(error)]
    return theirs["result"], problems


def keep(case: data.Case, folder: Path) -> None:
    fields = dataclasses.asdict(case)
    plain = ("about", "group", "run", "prints", "compare", "local_only")
    lines = [f"{name} = {toml(fields[name])}" for name in plain if fields[name]]
    lines += ["", "[files]", *(f"{toml(name)} = {toml(spec)}" for name, spec in case.files.items())]
    folder.mkdir(parents=True, exist_ok=True)
    (folder / case.path).write_text("\n".join(lines) + "\n", "utf-8")


def toml(value: Any) -> str:
    if isinstance(value, list):
        return "[" + ", ".join(map(toml, value)) + "]"
    if isinstance(value, dict):
        return "{ " + ", ".join(f"{key} = {toml(item)}" for key, item in value.items()) + " }"
    return data.toml_string(value)


if __name__ == "__main__":
    sys.exit(main())
