"""Emits each page that was served, for Streaming's `aggregate` reducer to sum."""

import sys

for line in sys.stdin:
    match line.split():
        case [_time, "GET", page, "200"]:
            print(f"LongValueSum:{page}\t1")
        case [_time, _method, _page, _status]:
            pass
        case _:
            print("reporter:counter:Log,MALFORMED,1", file=sys.stderr)
