"""The words in a probe rank's output that decide what the probe does next."""

import re

NO_TORCH = "No module named 'torch'"
OUT_OF_MEMORY = "out of memory"
LAST_ERROR = "Last error:\n"
TRANSPORT = re.compile(
    r"\] via (P2P/[A-Za-z]+|SHM|direct shared memory|(?:COLL)?NET/[A-Za-z][\w ]*)(?:/\d+\S*/(GDRDMA))?"
)
