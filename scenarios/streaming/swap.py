"""Makes the count the key, so that the shuffle sorts by it."""

import sys

for line in sys.stdin:
    page, count = line.split()
    print(f"{count}\t{page}")
