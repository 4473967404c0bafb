"""Keeps the `first` value of each key, which is a bug, or the `least`, which no order can change."""

import sys
from itertools import groupby

for key, pairs in groupby((line.split() for line in sys.stdin), key=lambda pair: pair[0]):
    values = [int(value) for _, value in pairs]
    print(key, values[0] if sys.argv[1] == "first" else min(values), sep="\t")
