"""Run as a cell: prints Python's version, then the well-known packages that are there."""

import importlib.util
import sys

KNOWN = (
    "numpy pandas polars pyarrow duckdb scipy sklearn statsmodels sympy matplotlib seaborn plotly "
    "PIL openpyxl docx pypdf yaml bs4 lxml requests httpx"
)

print(".".join(map(str, sys.version_info[:3])), *filter(importlib.util.find_spec, KNOWN.split()))
