#!/usr/bin/env python3
"""Explores sound jobs on clusters drawn by seed. Any finding is a fault of yarnlab.

    soak.py --yarnlab target/release/yarnlab --runs 1000000

Each cluster runs a real word count, whose answer is worked out here, under one of the three
schedulers, in YARN or uber mode, and often beside other jobs. Every kind of fault is drawn.
"""

import argparse
import csv
import json
import random
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path
from typing import Any

SCHEDULERS = ["fifo", "capacity", "fair"]
CAPACITY = "yarn.scheduler.capacity."
# Each is set in about a third of the clusters, to one of these values.
PROPERTIES: dict[str, list[Any]] = {
    "yarn.resourcemanager.scheduler.monitor.enable": [True],
    CAPACITY + "node-locality-delay": [-1, 2],
    "yarn.scheduler.fair.preemption": [True],
    "yarn.scheduler.fair.assignmultiple": [True],
    "yarn.scheduler.fair.locality.threshold.node": [0.5, 1],
    "yarn.resourcemanager.nodemanagers.heartbeat-interval-ms": [250, 3000],
    "yarn.nm.liveness-monitor.expiry-interval-ms": [20_000],
    "yarn.am.liveness-monitor.expiry-interval-ms": [15_000],
    "yarn.client.nodemanager-connect.max-wait-ms": [2000],
    "yarn.resourcemanager.am.max-attempts": [1, 4],
    "yarn.app.mapreduce.am.job.recovery.enable": [False],
    "dfs.namenode.heartbeat.recheck-interval": [1000],
    "dfs.replication": [1, 2],
    "mapreduce.am.max-attempts": [4],
    "mapreduce.fileoutputcommitter.algorithm.version": [1],
    "mapreduce.job.maxtaskfailures.per.tracker": [1],
    "mapreduce.job.reduce.slowstart.completedmaps": [0, 0.5, 1],
    "mapreduce.job.running.map.limit": [2],
    "mapreduce.map.failures.maxpercent": [30],
    "mapreduce.map.maxattempts": [2, 8],
    "mapreduce.reduce.memory.mb": [1500, 3072],
    "mapreduce.reduce.shuffle.connect.timeout": [5000],
    "mapreduce.task.timeout": [30_000],
    "yarnlab.shuffle.exact-pairs": [0],
    "yarnlab.task.retry-on-another-node": [False],
}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--yarnlab", default="yarnlab", metavar="PATH")
    parser.add_argument("--runs", type=int, default=1_000_000, metavar="N")
    parser.add_argument("--runs-each", type=int, default=1000, metavar="N", help="runs of each cluster")
    parser.add_argument("--first", type=int, default=0, metavar="SEED", help="the first cluster")
    parser.add_argument("--keep", type=Path, metavar="DIR", help="write the scenarios and findings here")
    parser.add_argument("--keep-going", action="store_true", help="go on to the next cluster after a finding")
    options = parser.parse_args()
    results: Counter[str] = Counter()
    fired: Counter[str] = Counter()
    with tempfile.TemporaryDirectory() as scratch:
        for seed in range(options.first, options.first - (-options.runs // options.runs_each)):
            folder = (options.keep or Path(scratch)) / str(seed)
            command = [options.yarnlab, "explore", write_scenario(seed, folder), "--runs", str(options.runs_each)]
            done = subprocess.run([*command, "--report", folder / "search", "--quiet"], check=False)
            if not (folder / "search/coverage.csv").exists():
                return done.returncode or 1
            results.update(row["result"] for row in rows(folder / "search/runs.csv"))
            for row in rows(folder / "search/coverage.csv"):
                fired[row["kind"]] += int(row["fired"])
            if done.returncode:
                print(f"cluster {seed}, after {results.total()} runs\n", flush=True)
                if not options.keep_going:
                    break
    print(json.dumps({"runs": results.total(), **results, "fired": fired}))
    return 1 if results["finding"] else 0


def rows(path: Path) -> list[dict[str, str]]:
    with path.open(newline="") as lines:
        return list(csv.DictReader(lines))


def write_scenario(seed: int, folder: Path) -> Path:
    draw = random.Random(seed)
    is_uber = seed % 4 == 3
    conf = {key: draw.choice(values) for key, values in PROPERTIES.items() if draw.random() < 0.3}
    conf["yarn.resourcemanager.scheduler.class"] = SCHEDULERS[seed % 3]
    conf |= {CAPACITY + "root.queues": "a,b", CAPACITY + "maximum-am-resource-percent": 0.3}
    for queue in "ab":
        conf |= {f"{CAPACITY}root.{queue}.capacity": 50, f"{CAPACITY}root.{queue}.user-limit-factor": 2}
    if is_uber:
        conf |= {"mapreduce.job.ubertask.enable": True, "mapreduce.reduce.memory.mb": 1024}

    words = write_input(draw, folder)
    count = {"name": "count", "program": "wordcount", "input": ["texts"], "queue": "a", "retries": draw.randrange(2)}
    count["reduces"] = 1 if is_uber else draw.randint(1, 4)
    if not is_uber and draw.random() < 0.5:
        count["input_size"] = draw.choice(["500MB", "2GB"])
    tables = [
        ("[conf]", conf),
        ("[cluster]", {"racks": draw.randint(1, 2)}),
        ("[[cluster.nodes]]", {"count": draw.randint(3, 8), "memory": draw.choice(["6GiB", "8GiB"])}),
        ("[explore]", {"max_faults": draw.choice([2, 4, 8])}),
        ("[[job]]", count),
        ("[[expect]]", {"job": "count", "output": "counts.txt", "compare": "lines"}),
        ("[[expect]]", {"job": "count", "counter": "MAP_OUTPUT_RECORDS", "equals": words}),
        ("[[expect]]", {"same_as": "fault-free"}),
    ]
    if draw.random() < 0.3:
        later = {"name": "grep", "program": "grep", "input": ["job:count"], "args": ["w1[0-9]"], "queue": "b"}
        tables.append(("[[job]]", later))
    if draw.random() < 0.4:
        beside = {"name": "etl", "queue": draw.choice("ab"), "user": "bob", "submit_at": f"{draw.randrange(10)}s"}
        sizes = {"input_size": f"{draw.randint(1, 3)}GB", "output_size": "200MB", "reduces": draw.choice([0, 3])}
        tables.append(("[[job]]", beside | sizes | ({"shuffle_size": "1GB"} if sizes["reduces"] else {})))
    lines = [f"seed = {seed}"]
    for header, table in tables:
        lines += [header, *(f"{json.dumps(key)} = {json.dumps(value)}" for key, value in table.items())]
    (folder / "soak.toml").write_text("\n".join(lines) + "\n")
    return folder / "soak.toml"


def write_input(draw: random.Random, folder: Path) -> int:
    """Writes the texts and their counts, and gives the number of words."""
    (folder / "texts").mkdir(parents=True, exist_ok=True)
    counts: Counter[str] = Counter()
    for number in range(draw.randint(1, 8)):
        lines = [[f"w{draw.randrange(40)}" for _ in range(5)] for _ in range(draw.randint(5, 20))]
        counts.update(word for line in lines for word in line)
        (folder / f"texts/{number}.txt").write_text("".join(" ".join(line) + "\n" for line in lines))
    (folder / "counts.txt").write_text("".join(f"{word}\t{count}\n" for word, count in counts.items()))
    return counts.total()


if __name__ == "__main__":
    sys.exit(main())
