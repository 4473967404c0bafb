#!/usr/bin/env python3
r"""Compares the bytes that yarnlab writes with recordings of Hadoop 3.4.2.

  data.py check DIR [--yarnlab PATH] [--group GROUP] [NAME...]
  data.py record DIR [--group GROUP] [NAME...]

A case is one TOML file in DIR:

  about       what it shows, in one line
  group       wordcount, examples or streaming
  run         yarnlab commands, with a shell's quotes but no expansion; only the last may fail
  prints      the start of a line of standard output to compare
  compare     "sorted-lines" where Hadoop's line order varies
  pin_maps    a value for mapreduce.job.maps
  local_only  why the case is not run on YARN
  [files]     path = content; a path that ends in / is an empty folder

Content is a string, a list of contents to join, or one of:

  { bytes = 'caf\xe9\n' }      { base64 = "..." }
  { gzip = CONTENT }           { bzip2 = CONTENT }, in blocks of 100 kB
  { template = "<n> <int:9> <word:50>\n", times = 100, seed = 1 }
      a serial number, a random number below 9, one of 50 words

`record` writes [expect]: the last command's result (succeeded, failed, or refused before a job
started), its last job's maps and counters, and every file under out*. Files are compared
decompressed, without .crc files, and with a SequenceFile's random sync marker zeroed.
`check` runs each case in local mode and on yarnlab's built-in cluster.

Local mode forces mapreduce.job.maps to 1; a cluster keeps it (default 2). So `record` runs each
case again on a local runner that keeps it, and writes what differs to [expect_yarn].
"""

import argparse
import base64
import bz2
import csv
import gzip
import hashlib
import json
import os
import random
import re
import shlex
import subprocess
import sys
import tempfile
import tomllib
import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial
from itertools import zip_longest
from pathlib import Path
from typing import Any

HADOOP = Path(__file__).resolve().parent.parent / "harness" / "hadoop"
RECORDED = "# Recorded from Hadoop 3.4.2 by data.py.\n"
GROUPS = ("wordcount", "examples", "streaming")
INLINE_BYTES = 1200
TIMEOUT_S = 120
SHOWN_DIFFERENCES = 6

# Counters that depend on neither paths nor the JVM, by their label in Hadoop's log.
COUNTERS = {
    "Map input records": "MAP_INPUT_RECORDS",
    "Map output records": "MAP_OUTPUT_RECORDS",
    "Map output bytes": "MAP_OUTPUT_BYTES",
    "Map output materialized bytes": "MAP_OUTPUT_MATERIALIZED_BYTES",
    "Combine input records": "COMBINE_INPUT_RECORDS",
    "Combine output records": "COMBINE_OUTPUT_RECORDS",
    "Reduce input groups": "REDUCE_INPUT_GROUPS",
    "Reduce input records": "REDUCE_INPUT_RECORDS",
    "Reduce output records": "REDUCE_OUTPUT_RECORDS",
    "Spilled Records": "SPILLED_RECORDS",
    "Shuffled Maps": "SHUFFLED_MAPS",
}
FRAMEWORK_GROUP = "Map-Reduce Framework"
IGNORED_GROUPS = re.compile(r"File (System|Input Format|Output Format) Counters|Shuffle Errors")

DECOMPRESS: dict[str, Callable[[bytes], bytes]] = {
    ".gz": gzip.decompress,
    ".bz2": bz2.decompress,
    ".deflate": zlib.decompress,
}

KEEP_HINT_JAVA = """
import java.io.IOException;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.mapred.*;
import org.apache.hadoop.mapreduce.protocol.ClientProtocol;

public class KeepHint extends LocalClientProtocolProvider {
  @Override public ClientProtocol create(Configuration conf) throws IOException {
    return new LocalJobRunner(conf);
  }
}
"""

Table = dict[str, Any]


class CaseError(Exception):
    """A case could not be run to its end."""


@dataclass(frozen=True)
class Case:
    path: Path
    about: str
    group: str
    run: list[str]
    prints: str = ""
    compare: str = "bytes"
    pin_maps: int = 0
    local_only: str = ""
    files: Table = field(default_factory=dict)
    expect: Table = field(default_factory=dict)
    expect_yarn: Table = field(default_factory=dict)

    @property
    def modes(self) -> list[str]:
        return ["local"] if self.local_only else ["local", "yarn"]

    def expected(self, mode: str) -> Table:
        return self.expect | self.expect_yarn if mode == "yarn" else self.expect


@dataclass
class Outcome:
    """What one command did. The job's figures are those of its last job."""

    result: str
    stdout: str
    stderr: str
    maps: int | None = None
    counters: dict[str, int] = field(default_factory=dict)


# Runs one command in a folder.
Runner = Callable[[list[str], Path], Outcome]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("action", choices=["check", "record"])
    parser.add_argument("dir", type=Path)
    parser.add_argument("names", nargs="*", default=[], metavar="NAME")
    parser.add_argument("--group", choices=GROUPS)
    parser.add_argument("--yarnlab", default="yarnlab", metavar="PATH")
    args = parser.parse_intermixed_args()

    paths = [args.dir / f"{name}.toml" for name in args.names] or sorted(args.dir.glob("*.toml"))
    cases = []
    for path in paths:
        try:
            cases.append(Case(path, **tomllib.loads(path.read_text("utf-8"))))
        except (OSError, TypeError, tomllib.TOMLDecodeError) as error:
            parser.error(f"{path}: {error}")
    cases = [case for case in cases if args.group in (None, case.group)]
    if not cases:
        parser.error(f"no cases selected in {args.dir}")
    if args.action == "record":
        return record(cases)
    return check(cases, os.path.abspath(args.yarnlab) if os.sep in args.yarnlab else args.yarnlab)


# Running a case


def play(case: Case, runner: Runner) -> tuple[Outcome, dict[str, bytes]]:
    """Runs a case in a fresh folder; returns the last outcome and the output files."""
    with tempfile.TemporaryDirectory(prefix="yarnlab-case-") as temp:
        work = Path(temp) / "work"
        work.mkdir()
        for name, spec in case.files.items():
            if name.endswith("/"):
                (work / name).mkdir(parents=True, exist_ok=True)
            else:
                (work / name).parent.mkdir(parents=True, exist_ok=True)
                (work / name).write_bytes(content(spec))
        for step, line in enumerate(case.run, 1):
            command = shlex.split(line)
            if case.pin_maps:
                command = with_property(command, f"mapreduce.job.maps={case.pin_maps}")
            outcome = runner(command, work)
            if step < len(case.run) and outcome.result != "succeeded":
                raise CaseError(f"command {step} {outcome.result}: {last_line(outcome.stderr)}")
        return outcome, {
            path.relative_to(work).as_posix(): comparable(path, case.compare)
            for path in sorted(work.glob("out*/**/*"))
            if path.is_file() and path.suffix != ".crc"
        }


def with_property(command: list[str], setting: str) -> list[str]:
    """Adds -D where Hadoop accepts it: before the program's own arguments."""
    at = 2 if command[0] == "job" else 1
    return [*command[:at], "-D", setting, *command[at:]]


def execute(argv: list[str], cwd: Path, **env: str) -> subprocess.CompletedProcess[str]:
    try:
        return subprocess.run(
            argv,
            cwd=cwd,
            env=os.environ | env,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            timeout=TIMEOUT_S,
        )
    except subprocess.TimeoutExpired:
        raise CaseError(f"no end after {TIMEOUT_S} s") from None
    except OSError as error:
        raise CaseError(str(error)) from None


def last_line(text: str) -> str:
    return text.strip().rpartition("\n")[2][:200]


def printed(case: Case, outcome: Outcome) -> str | None:
    return next((s for s in outcome.stdout.splitlines() if s.startswith(case.prints)), None)


# File contents


def content(spec: Any) -> bytes:
    match spec:
        case str():
            return spec.encode()
        case list():
            return b"".join(map(content, spec))
        case {"bytes": str(text)}:
            return text.encode().decode("unicode_escape").encode("latin-1")
        case {"base64": text}:
            return base64.b64decode(text)
        case {"gzip": inner}:
            return gzip.compress(content(inner), mtime=0)
        case {"bzip2": inner}:
            return bz2.compress(content(inner), compresslevel=1)
        case {"template": template, "times": times}:
            return generate(template, times, spec.get("seed", 0)).encode()
    raise CaseError(f"unknown content: {spec}")


def generate(template: str, times: int, seed: int) -> str:
    # Only random() is promised to stay the same across Python versions.
    draw = random.Random(seed).random

    def fill(serial: int, hole: re.Match[str]) -> str:
        if hole[0] == "<n>":
            return str(serial)
        number = int(draw() * int(hole[2]))
        return str(number) if hole[1] == "int" else word(number)

    holes = re.compile(r"<n>|<(int|word):(\d+)>")
    return "".join(holes.sub(partial(fill, serial), template) for serial in range(times))


def word(number: int) -> str:
    syllables = ("ba", "do", "fi", "gur", "ka", "le", "mon", "ni", "o", "stu")
    return "".join(syllables[int(digit)] for digit in str(number))


def comparable(path: Path, compare: str) -> bytes:
    """An output file without what differs between two runs of Hadoop."""
    data = path.read_bytes()
    try:
        data = DECOMPRESS.get(path.suffix, bytes)(data)
    except (OSError, EOFError, ValueError, zlib.error) as error:
        raise CaseError(f"{path.name} does not decompress: {error}") from None
    # Two class names, no compression and no metadata, then the sync marker.
    if header := re.match(rb"SEQ\x06[ -~\x01-\x1f]+\0{6}(.{16})", data, re.DOTALL):
        data = data.replace(header[1], bytes(16))
    if compare == "sorted-lines":
        data = b"".join(sorted(data.splitlines(keepends=True)))
    return data


def digest(data: bytes) -> Table:
    return {"length": len(data), "sha256": hashlib.sha256(data).hexdigest()}


# check


def check(cases: list[Case], yarnlab: str) -> int:
    failed = 0
    for case in cases:
        problems = []
        for mode in case.modes:
            try:
                runner = partial(run_yarnlab, yarnlab, mode, not case.prints)
                found = list(differences(case, case.expected(mode), *play(case, runner)))
            except CaseError as error:
                found = [str(error)]
            if len(found) > SHOWN_DIFFERENCES:
                found[SHOWN_DIFFERENCES:] = [f"and {len(found) - SHOWN_DIFFERENCES} more"]
            problems += [f"  {mode}: {problem}" for problem in found]
        if problems:
            failed += 1
            print(f"FAIL {case.path.stem}: {case.about}", *problems, sep="\n", flush=True)
    print(f"{len(cases) - failed} passed, {failed} failed")
    return 1 if failed else 0


def run_yarnlab(yarnlab: str, mode: str, quiet: bool, command: list[str], work: Path) -> Outcome:
    if mode == "local":
        command = with_property(command, "mapreduce.framework.name=local")
    report = Path(tempfile.mkdtemp(dir=work.parent)) / "report"
    options = ["--report", str(report), *(["--quiet"] if quiet else [])]
    done = execute([yarnlab, command[0], *options, *command[1:]], work)
    results = {0: "succeeded", 1: "failed", 2: "refused"}
    result = results.get(done.returncode, f"exit code {done.returncode}")
    outcome = Outcome(result, done.stdout, done.stderr)
    try:
        if jobs := read_csv(report / "jobs.csv"):
            outcome.maps = int(jobs[-1]["maps"])
            for row in read_csv(report / "counters.csv"):
                if row["job_id"] == jobs[-1]["job_id"]:
                    name = row["counter"]
                    key = name if name in COUNTERS.values() else f"{row['group']}/{name}"
                    outcome.counters[key] = int(row["value"])
    except (KeyError, TypeError, ValueError) as error:
        raise CaseError(f"jobs.csv or counters.csv is malformed: {error!r}") from None
    return outcome


def read_csv(path: Path) -> list[dict[str, str]]:
    if not path.exists():
        return []
    with path.open(encoding="utf-8", errors="replace", newline="") as file:
        return list(csv.DictReader(file))


def differences(case: Case, want: Table, got: Outcome, files: dict[str, bytes]) -> Iterator[str]:
    if not want:
        raise CaseError("nothing recorded")
    # A refusal may be told as bad input (2) or as a failed job (1).
    if got.result != want["result"] and (want["result"], got.result) != ("refused", "failed"):
        yield f"{got.result}, expected {want['result']}: {last_line(got.stderr)}"
        return
    for name in sorted(files.keys() | want["output"].keys()):
        if name not in files:
            yield f"{name} is missing"
        elif name not in want["output"]:
            yield f"{name} is not expected"
        elif difference := file_difference(files[name], want["output"][name]):
            yield f"{name}: {difference}"
    if "printed" in want and printed(case, got) != want["printed"]:
        yield f"printed {printed(case, got)!r}, expected {want['printed']!r}"
    if "maps" in want and got.maps != want["maps"]:
        yield f"{got.maps} maps, expected {want['maps']}"
    for name, value in want.get("counters", {}).items():
        if got.counters.get(name, 0) != value:
            yield f"{name} is {got.counters.get(name, 'missing')}, expected {value}"


def file_difference(data: bytes, want: Any) -> str | None:
    if isinstance(want, dict) and "sha256" in want:
        if digest(data) == want:
            return None
        return f"another sha256; {len(data)} bytes, expected {want['length']}"
    pairs = zip_longest(data.splitlines(True), content(want).splitlines(True), fillvalue=b"")
    for number, (line, wanted) in enumerate(pairs, 1):
        if line != wanted:
            return f"line {number} is {line[:80]!r}, expected {wanted[:80]!r}"
    return None


# record


def record(cases: list[Case]) -> int:
    with tempfile.TemporaryDirectory(prefix="yarnlab-hadoop-") as temp:
        conf_dirs = prepare_hadoop(Path(temp))
        for case in cases:
            try:
                seen = [observe(case, partial(run_hadoop, conf_dirs[m])) for m in case.modes]
            except CaseError as error:
                print(f"{case.path.stem}: {error}", file=sys.stderr)
                return 1
            local, yarn = seen[0], seen[-1]
            if local["result"] != yarn["result"]:
                print(f"{case.path.stem}: the result depends on the map count", file=sys.stderr)
                return 1
            changed = {key: value for key, value in yarn.items() if local[key] != value}
            text = case.path.read_text("utf-8").partition(RECORDED)[0].rstrip()
            text += f"\n\n{RECORDED}{toml_table('expect', local)}"
            if changed:
                text += f"\n{toml_table('expect_yarn', changed)}"
            case.path.write_text(text, "utf-8")
            same = (local, changed) == (case.expect, case.expect_yarn)
            news = "same" if same else "CHANGED" if case.expect else "new"
            print(f"{case.path.stem}: {local['result']} ({news})", flush=True)
    return 0


def prepare_hadoop(root: Path, more: Table | None = None) -> dict[str, Path]:
    """Writes a configuration folder for each mode; Hadoop puts it on its class path."""
    settings = {
        "hadoop.tmp.dir": root / "tmp",
        "mapreduce.jobtracker.staging.root.dir": root / "staging",
        "mapreduce.client.completion.pollinterval": 20,
        "mapreduce.client.progressmonitor.pollinterval": 20,
    }
    xml = "".join(
        f"<property><name>{name}</name><value>{value}</value></property>"
        for name, value in (settings | (more or {})).items()
    )
    conf_dirs = {mode: root / mode for mode in ("local", "yarn")}
    for folder in conf_dirs.values():
        folder.mkdir()
        (folder / "mapred-site.xml").write_text(f"<configuration>{xml}</configuration>")
    yarn = conf_dirs["yarn"]
    service = yarn / "META-INF/services/org.apache.hadoop.mapreduce.protocol.ClientProtocolProvider"
    service.parent.mkdir(parents=True)
    service.write_text("KeepHint")
    source = yarn / "KeepHint.java"
    source.write_text(KEEP_HINT_JAVA)
    subprocess.run([HADOOP, "java", "com.sun.tools.javac.Main", "-proc:none", source], check=True)
    return conf_dirs


def run_hadoop(conf_dir: Path, command: list[str], work: Path) -> Outcome:
    jar = "tests" if command[1] == "sleep" else "examples" if command[0] == "job" else command[0]
    done = execute(
        [str(HADOOP), jar, *command[1:]],
        work,
        HADOOP_CONF_DIR=str(conf_dir),
        JAVA_OPTS="-XX:TieredStopAtLevel=1 -XX:+UseSerialGC -Xmx1g",
        LC_ALL="C.UTF-8",
        LOG="INFO",
    )
    return hadoop_outcome(done.returncode, done.stdout, done.stderr)


def hadoop_outcome(code: int, stdout: str, log: str) -> Outcome:
    if code != 0:
        return Outcome("failed" if "Running job: " in log else "refused", stdout, log)
    maps = int(re.findall(r"number of splits:(\d+)", log)[-1])
    return Outcome("succeeded", stdout, log, maps, logged_counters(log))


def logged_counters(log: str) -> dict[str, int]:
    counters = {}
    group = ""
    for line in re.findall(r"mapreduce\.Job: Counters: \d+\n((?:\t.*\n)*)", log)[-1].splitlines():
        label, _, value = (part.strip() for part in line.rpartition("="))
        if not line.startswith("\t\t"):
            group = line.strip()
        elif group == FRAMEWORK_GROUP:
            if label in COUNTERS:
                counters[COUNTERS[label]] = int(value)
        elif not IGNORED_GROUPS.fullmatch(group):
            counters[f"{group}/{label}"] = int(value)
    return counters


def observe(case: Case, runner: Runner) -> Table:
    outcome, files = play(case, runner)
    seen: Table = {"result": outcome.result}
    if outcome.result == "succeeded":
        if case.prints:
            seen["printed"] = printed(case, outcome)
        if "mapreduce.map.output.compress=true" in case.run[-1]:
            del outcome.counters["MAP_OUTPUT_MATERIALIZED_BYTES"]
        seen |= {"maps": outcome.maps, "counters": outcome.counters}
    return seen | {"output": {name: describe(data) for name, data in files.items()}}


def describe(data: bytes) -> str | Table:
    if len(data) > INLINE_BYTES:
        return digest(data)
    try:
        return data.decode()
    except UnicodeDecodeError:
        return {"bytes": data.decode("latin-1").encode("unicode_escape").decode()}


def toml_table(name: str, table: Table) -> str:
    tables = {key: value for key, value in table.items() if isinstance(value, dict)}
    plain = {key: value for key, value in table.items() if key not in tables}
    sections = {name: plain} | {f"{name}.{key}": value for key, value in tables.items()}
    return "\n".join(f"[{title}]\n{toml_pairs(pairs)}" for title, pairs in sections.items())


def toml_pairs(pairs: Table) -> str:
    return "".join(
        f"{key if key.isidentifier() else json.dumps(key)} = {toml_value(value)}\n" for key, value in pairs.items()
    )


def toml_value(value: Any) -> str:
    if isinstance(value, dict):
        pairs = (f"{key} = {toml_string(item)}" for key, item in value.items())
        return "{ " + ", ".join(pairs) + " }"
    if isinstance(value, str) and value.count("\n") > 1:
        lines = (toml_string(line, literal=False)[1:-1] for line in value.split("\n"))
        return '"""\n' + "\n".join(re.sub(" $", r"\\u0020", line) for line in lines) + '"""'
    return toml_string(value)


def toml_string(value: str | int, literal: bool = True) -> str:
    """One line of TOML, with invisible characters escaped."""
    if literal and isinstance(value, str) and re.fullmatch(r"[ -&(-~]*\\[ -&(-~]*", value):
        return f"'{value}'"
    quoted = json.dumps(value, ensure_ascii=False)
    return "".join(c if c.isprintable() else f"\\U{ord(c):08x}" for c in quoted)


if __name__ == "__main__":
    sys.exit(main())
