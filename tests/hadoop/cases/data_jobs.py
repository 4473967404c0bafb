"""Draws the files and flags of a random job, for data_random.py."""

import random
import shlex
from collections.abc import Sequence
from pathlib import Path
from typing import Any, TypeVar

from data import Case

T = TypeVar("T")

OLD = "org.apache.hadoop.mapred."
NEW = "org.apache.hadoop.mapreduce.lib."
IO = "org.apache.hadoop.io."
SPLIT_MAX = "mapreduce.input.fileinputformat.split.maxsize"

# Templates of data.py, in which a space stands for the job's field separator.
PROSE = ["<word:40> <word:3000> <word:9>", "<word:99999>", "a-long-common-prefix-<word:50> <n>"]
PAIRS = ["k<int:4> <n>", "<word:300> <int:50> <n>", "same-long-start-of-key-<int:30> v<int:3>"]
NUMBERS = ["<int:9> <int:100> <n>", "-<int:20> <int:9>.<int:99> x", "w<int:3> -0<int:5>.<int:9>0 <n>"]
ODD_LINES = [
    "", " ", "lone", " lead", "trail ", "two  gaps", r"caf\xc3\xa9 \xf0\x9f\x99\x82", r"\xff\xfe b\xe9",
    r"\xed\xa0\x80 \xed\xa0 \xf0\x9f", r"nul\x00 \x0b\x0c.", "0 -0 .5", "-.0 1e3 +4", "007 7 7.", "- . -",
    "x" * 300 + " " + "y" * 200,
]  # fmt: skip
AGGREGATES = [
    "LongValueSum:<word:9>\t-<int:99>", "DoubleValueSum:d<int:3>\t<int:99999>.<int:999>",
    "LongValueMax:m\t<int:999>", "LongValueMin:n\t<int:999>", "StringValueMax:s<int:2>\t<word:99>",
    "StringValueMin:t\t<word:99>", "UniqValueCount:u<int:3>\t<word:30>",
    "ValueHistogram:h<int:2>\t<word:7>", "ValueHistogram:g\t<word:7>\t<int:9>",
]  # fmt: skip
MAPPERS = ["cat", "cat", "cat", "tr a-f A-F", "cut -c 2-", "sed p", "sed -n 1~3p", "tac"]
REDUCERS = ["cat", "cat", "cat", "uniq -c", "cut -f 2-", "wc -l", "nl -ba", "sh count.sh"]
COMBINERS = ["cat", "uniq", "sed -n 1~2p", "tac", "cut -c 2-", "sh count.sh"]
BAD_COMMANDS = ["false", "absent", "sh -c 'cat; kill -9 $$'", "true", "sh -c 'cat; exit 2'"]
COUNT_SH = "tee /dev/stderr | cat\necho reporter:counter:Runs,$mapred_task_is_map,1 >&2\n"
PATTERNS = [
    r"[a-k]+", r"\w+", r"\d*", r"(ba|do)+", r"\bfi\S*", r"^.", r".$", r"(?i)STU", r"(\w)\1",
    r"(?<=ka)\p{Alpha}", r"\Q.\E\d", r"[^\s\d]{3}", r"o++",
]  # fmt: skip


class Job:
    def __init__(self, seed: int) -> None:
        self.random = random.Random(seed)
        self.files: dict[str, Any] = {}
        self.earlier: list[str] = []
        self.properties: dict[str, object] = {}
        self.prints = ""
        self.mode = "local"
        self.large = self.chance(0.2)

    def chance(self, probability: float) -> bool:
        return self.random.random() < probability

    def pick(self, *choices: T) -> T:
        return self.random.choice(choices)

    def maybe(self, probability: float, name: str, *values: object) -> None:
        if self.chance(probability):
            self.properties[name] = self.pick(*values)

    def command(self, program: str, *arguments: object) -> str:
        settings = [word for name, value in self.properties.items() for word in ("-D", f"{name}={value}")]
        start = [program] if program == "streaming" else ["job", program]
        return shlex.join([*start, *settings, *map(str, arguments)])

    def text(self, templates: Sequence[str], separator: str = " ", odd: bool = True) -> None:
        for name in range(self.pick(1, 1, 2, 3) if self.large else self.pick(1, 1, 2, 3, 5, 13)):
            end = self.pick("\n", "\n", "\n", "\r\n", "\r")
            parts: list[Any] = [{"bytes": r"\xef\xbb\xbf"}] if self.chance(0.1) else []
            for _ in range(self.pick(0, 1, 2, 3) if name else self.pick(1, 2, 3)):
                times = self.random.randrange(60000 if self.large else self.pick(5, 40, 400))
                line = self.pick(*templates).replace(" ", separator) + end
                parts.append({"template": line, "times": times, "seed": self.random.randrange(999)})
                lines = self.random.sample(ODD_LINES, self.pick(0, 0, 3, 8) if odd else 0)
                parts += [{"bytes": line.replace(" ", separator) + end} for line in lines]
                if odd and self.large and self.chance(0.15):
                    size = self.pick(30000, 90000, 140000)
                    parts += [{"template": "long<int:9999>", "times": size}, end]
            parts += ["last"] if odd and self.chance(0.2) else []
            codec = self.pick("", "", "", "", "", "gzip", "bzip2")
            suffix = {"": "txt", "gzip": "gz", "bzip2": "bz2"}[codec]
            self.files[f"in/{name:02}.{suffix}"] = {codec: parts} if codec else parts

    def shuffle(self) -> None:
        self.maybe(0.5, self.pick("mapreduce.job.reduces", "mapred.reduce.tasks"), 0, 2, 2, 3, 5)
        self.maybe(0.3, "mapreduce.task.io.sort.factor", 2, 3, 4)
        self.properties[self.pick("mapreduce.task.io.sort.mb", "io.sort.mb")] = 1
        if self.large:
            self.maybe(0.4, "mapreduce.map.sort.spill.percent", 0.55, 0.7, 0.95, 0.99)
            self.maybe(0.3, "mapreduce.map.combine.minspills", 1, 2, 4, 100)
        heaps = (300000, 2000000, 9000000) if self.large else (2000, 9000, 40000)
        self.maybe(0.25, "mapreduce.reduce.memory.totalbytes", *heaps)
        self.maybe(0.15, "mapreduce.reduce.input.buffer.percent", 0.05, 0.5, 1.0)

    def splits(self) -> None:
        self.maybe(0.5, SPLIT_MAX, *((40000, 333333) if self.large else (701, 1500, 4096)))
        self.maybe(0.1, "mapreduce.input.fileinputformat.split.minsize", 2000, 500000)

    def lines(self) -> None:
        self.maybe(0.1, "textinputformat.record.delimiter", "o", "ba", "\r\n", "1\n")
        self.maybe(0.05, "mapreduce.input.linerecordreader.line.maxlength", 12, 100)

    def compress(self) -> None:
        if self.chance(0.15):
            self.properties["mapreduce.output.fileoutputformat.compress"] = "true"
            codecs = (f"{IO}compress.{name}Codec" for name in ("Gzip", "BZip2", "Deflate"))
            self.maybe(0.8, "mapreduce.output.fileoutputformat.compress.codec", *codecs)
        self.maybe(0.1, "mapreduce.output.textoutputformat.separator", ",", " = ", "")

    def key_options(self, flags: Sequence[str]) -> str:
        def place() -> str:
            return self.pick("1", "1", "2", "2", "3") + self.pick("", "", "", ".1", ".2")

        def option() -> str:
            return f"-k{place()}{self.pick('', ',' + place(), ',' + place())}{self.pick(*flags)}"

        options = [option() for _ in range(self.pick(0, 1, 1, 1, 2, 3))]
        return " ".join(options + [self.pick("-n", "-r", "-nr")] * self.chance(0.25))

    def streaming(self) -> str:
        separator = self.pick("\t", "\t", ".", ",", " ", "::")
        self.text(self.pick(PAIRS, NUMBERS, PAIRS + NUMBERS + PROSE), separator)
        self.shuffle()
        self.lines()
        self.compress()
        self.files["count.sh"] = COUNT_SH
        flags = ["-input", "in", "-output", "out", "-file", "count.sh"]
        bad = self.chance(0.04) and not self.large
        flags += ["-mapper", self.pick(*(BAD_COMMANDS if bad else MAPPERS))]
        flags += ["-reducer", self.pick(*REDUCERS)] * self.chance(0.9)
        flags += ["-combiner", self.pick(*COMBINERS)] * self.chance(0.3)
        flags += ["-lazyOutput"] * self.chance(0.1)
        flags += ["-io", "keyonlytext"] * self.chance(0.03)
        self.maybe(0.1, "stream.non.zero.exit.is.failure", "false")
        self.maybe(0.8, "stream.map.output.field.separator", separator)
        self.maybe(0.6, "stream.num.map.output.key.fields", 2, 2, 3, 4)
        for name in ("map.input", "reduce.input", "reduce.output"):
            self.maybe(0.15, f"stream.{name}.field.separator", separator, "|")
        self.maybe(0.15, "stream.num.reduce.output.key.fields", 2, 3)
        self.maybe(0.05, "stream.map.input.ignoreKey", "true", "false")
        self.maybe(0.8, "mapreduce.map.output.key.field.separator", separator)
        if self.chance(0.4):
            comparator = f"{NEW}partition.KeyFieldBasedComparator"
            self.properties["mapreduce.job.output.key.comparator.class"] = comparator
            options = self.key_options(("", "n", "n", "r", "nr"))
            self.properties["mapreduce.partition.keycomparator.options"] = options
        if self.chance(0.3):
            flags += ["-partitioner", f"{OLD}lib.KeyFieldBasedPartitioner"]
            self.properties["mapreduce.partition.keypartitioner.options"] = self.key_options([""])
            self.maybe(0.1, "num.key.fields.for.partition", 0, 1, 2)
        return self.command("streaming", *flags, *self.old_input(separator))

    def old_input(self, separator: str) -> list[str]:
        form = self.pick("", "", "", "KeyValueText", "lib.NLine", "lib.CombineText")
        if form == "KeyValueText":
            self.maybe(0.7, "key.value.separator.in.input.line", separator)
        elif form == "lib.NLine":
            self.files = {name: spec for name, spec in self.files.items() if "z" not in name}
            self.files["in/more.txt"] = "\none\r\ntwo"
            lines = 30000 if self.large else self.pick(90, 200)
            self.properties["mapreduce.input.lineinputformat.linespermap"] = lines
        elif form == "lib.CombineText":
            self.splits()
        return ["-inputformat", f"{OLD}{form}InputFormat"] if form else []

    def split_hint(self) -> str:
        """On YARN, where map outputs arrive in any order; so there are no reducers."""
        self.mode = "yarn"
        self.text(PAIRS + PROSE, "\t")
        self.lines()
        self.maybe(0.7, "mapreduce.job.maps", 1, 3, 7, 20)
        self.maybe(0.2, "mapred.min.split.size", 50, 2000)
        self.maybe(0.5, "stream.map.input.ignoreKey", "false")
        return self.command("streaming", *"-input in -output out -mapper cat -reducer NONE".split())

    def aggregate(self) -> str:
        self.text(self.random.sample(AGGREGATES, 4), odd=self.chance(0.05))
        self.shuffle()
        flags = "-input in -output out -mapper cat -reducer aggregate"
        return self.command("streaming", *flags.split())

    def java_classes(self) -> str:
        separator = self.pick("\t", ",", "-", "::")
        self.text(PAIRS + NUMBERS, separator)
        self.shuffle()
        select = f"{OLD}lib.FieldSelectionMapReduce"
        specs = ("0:1-", "1,0:2", "0-1:0-", "2:", ":1-", "0-:", "-1,5:0,0")
        self.properties["mapreduce.fieldsel.data.field.separator"] = separator
        self.maybe(0.9, "mapreduce.fieldsel.map.output.key.value.fields.spec", *specs)
        self.maybe(0.9, "mapreduce.fieldsel.reduce.output.key.value.fields.spec", *specs)
        self.maybe(0.7, "stream.map.output", "text")
        mapper = self.pick(select, select, f"{OLD}lib.IdentityMapper", f"{OLD}lib.InverseMapper")
        reducer = self.pick(select, select, f"{OLD}lib.IdentityReducer", "cat")
        flags = ["-input", "in", "-output", "out", "-mapper", mapper, "-reducer", reducer]
        return self.command("streaming", *flags, *self.old_input(separator))

    def words(self) -> str:
        self.text(PROSE)
        self.shuffle()
        self.splits()
        self.lines()
        program = self.pick("wordcount", "wordcount", "wordcount", "wordmean", "wordmedian")
        if program == "wordcount":
            self.compress()
            self.maybe(0.15, "mapreduce.job.inputformat.class", f"{NEW}input.CombineTextInputFormat")
            self.maybe(0.1, "mapreduce.output.basename", "words")
        else:
            self.prints = "The me"
            self.properties |= {"mapreduce.job.reduces": 1, "mapred.reduce.tasks": 1}
        return self.command(program, "in", "out")

    def grep(self) -> str:
        self.text(PROSE + NUMBERS)
        self.splits()
        return self.command("grep", "in", "out", self.pick(*PATTERNS))

    def aggregate_word_count(self) -> str:
        self.text(PROSE)
        self.shuffle()
        return self.command("aggregatewordcount", "in", "out", self.pick(1, 3), "textinputformat")

    def secondary_sort(self) -> str:
        self.text(["<int:9> <int:999>", "-<int:99> -<int:9> 5", "<int:2000000000>"], odd=False)
        self.files = {name: spec for name, spec in self.files.items() if "xef" not in str(spec)}
        self.files["in/more.txt"] = "1 2\n"
        self.shuffle()
        self.splits()
        self.properties |= dict.fromkeys(["mapreduce.job.reduces", "mapred.reduce.tasks"], 3)
        return self.command("secondarysort", "in", "out")

    def sequence_files(self) -> str:
        self.text(PAIRS, "\t")
        kind = self.pick("NONE", "NONE", "RECORD", "BLOCK")
        if kind != "NONE" and not self.large:
            self.properties["mapreduce.output.fileoutputformat.compress"] = "true"
            self.properties["mapreduce.output.fileoutputformat.compress.type"] = kind
        rows = "out-rows" if not self.properties else "rows"
        flags = f"-input in -output {rows} -mapper cat -reducer cat"
        flags += f" -outputformat {OLD}SequenceFileOutputFormat"
        self.earlier.append(self.command("streaming", *flags.split()))
        self.properties.clear()
        self.shuffle()
        self.splits()
        if self.chance(0.3):
            flags = f"-input {rows} -output out -mapper cat -inputformat SequenceFileAsTextInputFormat"
            return self.command("streaming", *flags.split())
        text = ["-outFormat", f"{NEW}output.TextOutputFormat"] * self.chance(0.5)
        classes = ["-outKey", f"{IO}Text", "-outValue", f"{IO}Text"] * self.chance(0.9)
        return self.command("sort", "-r", self.pick(0, 1, 3), *classes, *text, rows, "out")

    def join(self) -> str:
        sources, parts = "abc"[: self.pick(2, 2, 3)], self.pick(1, 2)
        for name in (f"{source}/{part}" for source in sources for part in range(parts)):
            keys = sorted(self.random.choices("ghijklmn", k=self.pick(0, 3, 9, 20)))
            self.files[name] = "".join(f"{key}\t{name}{row}\n" for row, key in enumerate(keys))
        kind = self.pick("inner", "outer", "override")
        flags = ["-r", self.pick(0, 1, 2), "-joinOp", kind, "-outKey", f"{IO}Text"]
        flags += ["-inFormat", f"{NEW}input.KeyValueTextInputFormat"]
        flags += ["-outValue", f"{IO}Text"] * (kind == "override")
        flags += ["-outFormat", f"{NEW}output.TextOutputFormat"] * self.chance(0.7)
        return self.command("join", *flags, *sources, "out")

    def tera(self) -> str:
        rows = self.pick("40k", "25001") if self.large else self.pick("7", "333", "2k")
        self.earlier.append(self.command("teragen", rows, "out-rows"))
        self.shuffle()
        self.maybe(0.7, SPLIT_MAX, 170001 if self.large else 9050)
        self.maybe(0.5, "mapreduce.terasort.partitions.sample", 50, 1000)
        self.maybe(0.2, "mapreduce.terasort.simplepartitioner", "true")
        self.properties |= dict.fromkeys(["mapreduce.job.reduces", "mapred.reduce.tasks"], 4)
        if self.chance(0.6):
            return self.command("terasort", "out-rows", "out")
        self.earlier.append(self.command("terasort", "out-rows", "out"))
        return self.command("teravalidate", self.pick("out", "out-rows"), "out-report")

    def no_input(self) -> str:
        if self.chance(0.5):
            self.prints = "Estimated"
            return self.command("pi", self.pick(1, 3, 7), self.random.randrange(1, 99999))
        numbers = {"-m": (1, 3), "-r": (0, 1, 3), "-mt": (0, 7, 20), "-rt": (0, 9), "-recordt": (2, 5)}
        flags = [word for flag, values in numbers.items() for word in (flag, self.pick(*values))]
        return self.command("sleep", *flags)


KINDS = {
    Job.streaming: 12, Job.split_hint: 2, Job.aggregate: 2, Job.java_classes: 2, Job.words: 4,
    Job.grep: 2, Job.aggregate_word_count: 1, Job.secondary_sort: 1, Job.sequence_files: 2,
    Job.join: 1, Job.tera: 1, Job.no_input: 1,
}  # fmt: skip


def random_case(seed: int) -> tuple[Case, str]:
    """A case with nothing recorded, and the mode to run it in."""
    job = Job(seed)
    last = job.random.choices(list(KINDS), list(KINDS.values()))[0](job)
    case = Case(
        Path(f"random-{seed}.toml"),
        about=f"Drawn from seed {seed}.",
        group="streaming" if last.startswith("streaming") else "examples",
        run=[*job.earlier, last],
        prints=job.prints,
        files=job.files,
    )
    return case, job.mode
