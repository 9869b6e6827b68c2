"""Run on the host with pairs of a module's path and its source: prints each one's cache file, as a name and hex."""

import importlib.util
import marshal
import os
import sys

UNCHECKED = (1).to_bytes(4, "little") + bytes(8)  # flags and hash: the source is never compared

for path, source in zip(sys.argv[1::2], sys.argv[2::2]):
    content = importlib.util.MAGIC_NUMBER + UNCHECKED + marshal.dumps(compile(source, path, "exec"))
    print(importlib.util.cache_from_source(os.path.basename(path)), content.hex())
