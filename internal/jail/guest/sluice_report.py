"""Describes an exception with the cell's own lines and no others."""

from __future__ import annotations

import traceback

from sluice_host import ToolError

MAX_FRAMES = 6
MAX_MESSAGE = 64 << 10

KINDS = ((ToolError, "tool"), (MemoryError, "memory"), (RecursionError, "stack"))


def failure(error: BaseException, filename: str, sources: dict[str, str]) -> dict[str, object]:
    """Returns the kind, message and line; nothing for sys.exit(0)."""
    frames = [
        (frame.f_code.co_filename, line, frame.f_code.co_name)
        for frame, line in traceback.walk_tb(error.__traceback__)
        if frame.f_code.co_filename in sources and line
    ]
    line = next((line for name, line, _ in reversed(frames) if name == filename), 0)
    if isinstance(error, SyntaxError) and error.filename == filename and not frames:
        return {"kind": "syntax", "message": f"{type(error).__name__}: {error.msg}", "line": error.lineno or 0}
    if isinstance(error, SystemExit):
        if error.code is None or error.code == 0:
            return {}
        message = f"exit code {error.code}" if isinstance(error.code, int) else f"exit code 1: {error.code}"
        return {"kind": "exit", "message": message[:MAX_MESSAGE], "line": line}
    kind = next((kind for family, kind in KINDS if isinstance(error, family)), "exception")
    lines = [headline(error)]
    if error.__cause__:
        lines.append("caused by " + headline(error.__cause__))
    if len(frames) > 1:
        lines += [quote(frame, filename, sources) for frame in list(dict.fromkeys(frames))[-MAX_FRAMES:]]
    return {"kind": kind, "message": "\n".join(lines), "line": line}


def headline(error: BaseException) -> str:
    try:
        text = str(error)[:MAX_MESSAGE]
    except Exception:
        text = ""
    if "coroutine" in text and isinstance(error, (TypeError, AttributeError)) and "await" not in text:
        text += " (missing await?)"
    if isinstance(error, ModuleNotFoundError):
        text += " (a cell cannot install packages)"
    members = getattr(error, "exceptions", None)
    if isinstance(members, tuple) and members and isinstance(members[0], BaseException):
        text += "; first " + headline(members[0])
    return f"{type(error).__name__}: {text}" if text else type(error).__name__


def quote(frame: tuple[str, int, str], current: str, sources: dict[str, str]) -> str:
    filename, line, function = frame
    place = f"line {line}" if filename == current else f"line {line} of an earlier cell"
    if function != "<module>":
        place += f", in {function}"
    text = "".join(sources[filename].split("\n")[line - 1 : line]).strip()
    return f"  {place}: {text[:120]}"
