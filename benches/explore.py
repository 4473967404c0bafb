#!/usr/bin/env python3
"""Times `yarnlab explore` on a real word count of six maps and four reducers on six nodes.

    explore.py --yarnlab target/release/yarnlab

The time is that of the whole command, with its tables. Each figure is the median of three.
"""

import argparse
import random
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

SCENARIO = """
[cluster]
racks = 2
nodes = [{ count = 6 }]

[[job]]
name = "count"
program = "wordcount"
input = ["texts"]
reduces = 4
"""
MAPS, VOCABULARY, WORDS_A_LINE = 6, 5000, 10


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--yarnlab", default="yarnlab", metavar="PATH")
    parser.add_argument("--runs", type=int, default=10_000, metavar="N")
    parser.add_argument("--words", type=int, default=20_000, metavar="N", help="in each map's text")
    parser.add_argument("--keep", type=Path, metavar="DIR", help="write the scenario here")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = options.keep or Path(scratch)
        write_texts(folder / "texts", options.words)
        (folder / "count.toml").write_text(SCENARIO)
        command = [options.yarnlab, "explore", folder / "count.toml", "--report", folder / "search", "--quiet"]
        for threads in (1, 2):
            flags = ["--runs", str(options.runs), "--threads", str(threads)]
            took = statistics.median(seconds([*command, *flags]) for _ in range(3))
            print(f"threads {threads}: {options.runs / took:,.0f} runs a second")


def write_texts(folder: Path, words: int) -> None:
    """Words by Zipf's law."""
    folder.mkdir(parents=True, exist_ok=True)
    ranks, draw = range(1, VOCABULARY + 1), random.Random(0)
    for number in range(MAPS):
        text = [f"word{rank}" for rank in draw.choices(ranks, [1 / rank for rank in ranks], k=words)]
        lines = (" ".join(text[start : start + WORDS_A_LINE]) + "\n" for start in range(0, words, WORDS_A_LINE))
        (folder / f"{number}.txt").write_text("".join(lines))


def seconds(command: list[str | Path]) -> float:
    began = time.perf_counter()
    subprocess.run(command, check=True)
    return time.perf_counter() - began


if __name__ == "__main__":
    main()
