"""Turns what json.dumps refuses into plain data."""

from __future__ import annotations

import dataclasses
import datetime
import decimal
import enum
import math
import os
import uuid
from collections import deque
from collections.abc import Mapping, Set, ValuesView
from typing import Any


def plain(value: Any, strict: bool, parents: tuple[int, ...] = ()) -> Any:
    """Strict is for a tool's arguments, where a description must not pass for a value."""
    if value is None or isinstance(value, (str, int)):
        return value
    if isinstance(value, float):
        if math.isfinite(value):
            return value
        name = "NaN" if math.isnan(value) else "Infinity" if value > 0 else "-Infinity"
        return describe(name, name, strict)
    if id(value) in parents:
        return describe("[Circular]", "a circular structure", strict)
    parents = (*parents, id(value))
    if isinstance(value, Mapping):
        return mapping([(plain(k, strict, parents), plain(v, strict, parents)) for k, v in value.items()])
    if isinstance(value, (list, tuple, Set, ValuesView, deque, range)):
        return [plain(item, strict, parents) for item in value]
    simpler = simplify(value)
    if simpler is not value:
        return plain(simpler, strict, parents)
    hint = " (missing await?)" if hasattr(type(value), "__await__") else ""
    return describe(repr(value) + hint, f"a {type(value).__name__}{hint}", strict)


def describe(text: str, what: str, strict: bool) -> str:
    if strict:
        raise TypeError(f"{what} cannot be passed to a tool: JSON has no form for it")
    return text


def mapping(entries: list[tuple[Any, Any]]) -> Any:
    """An object where the keys allow it, and otherwise the entries."""
    keys = {str(key) for key, _ in entries if not isinstance(key, (list, dict))}
    return dict(entries) if len(keys) == len(entries) else entries


def simplify(value: Any) -> Any:
    """Returns value itself when it knows nothing simpler."""
    if isinstance(value, enum.Enum):
        return value.value
    if isinstance(value, (datetime.date, datetime.time)):
        return value.isoformat()
    if isinstance(value, (decimal.Decimal, uuid.UUID, os.PathLike, datetime.timedelta)):
        return str(value)
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    if type(value).__module__.partition(".")[0] in ("numpy", "pandas"):
        return simplify_array(value)
    return value


def simplify_array(value: Any) -> Any:
    kind = type(value).__name__
    if kind == "NAType":
        return None
    if kind == "DataFrame":
        if any(value.index.names) or value.index.dtype.kind != "i":  # labels, not row numbers
            value = value.reset_index(allow_duplicates=True)
        return [pairs(value.columns, row) for row in value.itertuples(index=False, name=None)]
    if kind == "Series":
        return pairs(value.index, value)
    if kind in ("ndarray", "datetime64", "timedelta64") and value.dtype.kind in "mM":
        return value.astype(str).tolist()  # tolist alone gives bare nanoseconds
    if kind in ("longdouble", "float128"):
        return float(value)
    if kind in ("Period", "Interval", "clongdouble", "complex256"):
        return str(value)
    return value.tolist() if hasattr(value, "tolist") else value


def pairs(labels: Any, values: Any) -> Any:
    """Labels may repeat, and then a dict would drop values."""
    entries = list(zip(labels, values))  # noqa: B905 - strict needs Python 3.10
    return dict(entries) if labels.is_unique else entries
