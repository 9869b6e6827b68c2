"""Run on the host: prints the real interpreter, its version, and the folders that it needs."""

import sys

if sys.version_info < (3, 9):  # noqa: UP036 - this is the check that makes it so
    sys.exit("it is older than Python 3.9")
print(sys.executable, sys.version.replace("\n", " "), sys.prefix, sys.base_prefix, sep="\n")
