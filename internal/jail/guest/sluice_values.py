"""Turns what json.dumps refuses into plain data."""

from __future__ import annotations

import dataclasses
import datetime
import decimal
import enum
import json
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
    if type(value).__name__ == "NaTType":
        return describe("NaT", "NaT", strict)
    simpler = simplify(value, strict)
    if simpler is not value:
        return plain(simpler, strict, parents)
    hint = " (missing await?)" if hasattr(type(value), "__await__") else ""
    return describe(repr(value) + hint, f"a value of type {type(value).__name__}{hint}", strict)


def describe(text: str, what: str, strict: bool) -> str:
    if strict:
        raise TypeError(f"{what} cannot be passed to a tool: JSON has no form for it")
    return text


def mapping(entries: list[tuple[Any, Any]]) -> Any:
    """An object where the keys allow it, and otherwise the entries."""
    fields = {
        key if isinstance(key, str) else json.dumps(key): value
        for key, value in entries
        if not isinstance(key, (list, dict))
    }
    return fields if len(fields) == len(entries) else entries


def simplify(value: Any, strict: bool) -> Any:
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
        return simplify_array(value, strict)
    return value


def simplify_array(value: Any, strict: bool) -> Any:
    kind = type(value).__name__
    if kind == "NAType":
        return None
    if kind == "DataFrame":
        if is_labelled(value.index, strict):
            value = value.reset_index(allow_duplicates=True)
        return [pairs(value.columns, row) for row in value.itertuples(index=False, name=None)]
    if kind == "Series":
        return pairs(value.index, value)
    if kind in ("ndarray", "datetime64", "timedelta64") and value.dtype.kind in "mM":
        return value.astype(str).tolist()  # tolist alone gives bare nanoseconds
    if kind in ("longdouble", "float128"):
        return float(value)
    if kind in ("Period", "Interval", "clongdouble", "complex256") or "dtype" in kind.lower():
        return str(value)
    return value.tolist() if hasattr(value, "tolist") else value


def is_labelled(index: Any, strict: bool) -> bool:
    """Other integers than 0, 1, 2... may be years, or what a filter left. A reader gets them, and a tool does not."""
    if any(index.names) or index.dtype.kind != "i":
        return True
    return not strict and index.tolist() != list(range(len(index)))


def pairs(labels: Any, values: Any) -> Any:
    """Labels may repeat, and then a dict would drop values."""
    entries = list(zip(labels, values))  # noqa: B905 - strict needs Python 3.10
    return dict(entries) if labels.is_unique else entries
