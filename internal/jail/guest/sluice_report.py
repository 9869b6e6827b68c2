"""Describes an exception with the cell's own lines and no others."""

from __future__ import annotations

import os
import re
import traceback

from sluice_host import ToolError

MAX_FRAMES = 6
MAX_MESSAGE = 64 << 10
MAX_STDERR = 1000
ATTACHMENTS = "/sandbox/attachments/"

KINDS = ((ToolError, "tool"), (MemoryError, "memory"), (RecursionError, "stack"))


def failure(error: BaseException, filename: str, sources: dict[str, str]) -> dict[str, object]:
    """Returns the kind, message and line; nothing for sys.exit(0)."""
    if isinstance(error.__cause__, StopIteration) and error.args == ("coroutine raised StopIteration",):
        error = error.__cause__  # only this one knows the line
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
        message = f"exit code {error.code:d}" if isinstance(error.code, int) else f"exit code 1: {error.code}"
        return {"kind": "exit", "message": message[:MAX_MESSAGE], "line": line}
    kind = next((kind for family, kind in KINDS if isinstance(error, family)), "exception")
    lines = [headline(error)]
    cause = error.__cause__ if error.__suppress_context__ else caught_by_cell(error.__context__, sources)
    if isinstance(cause, Exception) and (text := headline(cause)) not in lines:
        lines.append(("caused by " if error.__cause__ else "while handling ") + text)
    if len(frames) > 1:
        lines += [quote(frame, filename, sources) for frame in list(dict.fromkeys(frames))[-MAX_FRAMES:]]
    return {"kind": kind, "message": "\n".join(lines), "line": line}


def caught_by_cell(error: BaseException | None, sources: dict[str, str]) -> BaseException | None:
    """What a library caught on its way is its own business."""
    catcher = error.__traceback__ if error else None
    return error if catcher and catcher.tb_frame.f_code.co_filename in sources else None


def headline(error: BaseException) -> str:
    try:
        text = str(error)[:MAX_MESSAGE]
    except Exception:
        text = ""
    if extra := hint(error, text):
        text += f" ({extra})"
    members = getattr(error, "exceptions", None)
    if isinstance(members, tuple) and members and isinstance(members[0], BaseException):
        text += "; first " + headline(members[0])
    return f"{type(error).__name__}: {text}" if text else type(error).__name__


def hint(error: BaseException, text: str) -> str:
    """Returns what the error's own text leaves the reader to find out with another cell."""
    if isinstance(error, (TypeError, AttributeError)) and re.search(r"\bcoroutine\b", text) and "await" not in text:
        return "missing await?"
    if isinstance(error, ModuleNotFoundError):
        return "tools needs no import" if error.name == "tools" else "a cell cannot install packages"
    if isinstance(error, FileNotFoundError) and isinstance(error.filename, str):
        name = os.path.basename(error.filename)
        return f"did you mean attachments/{name}?" if os.path.isfile(ATTACHMENTS + name) else ""
    if type(error).__name__ == "CalledProcessError" and (said := getattr(error, "stderr", None)):
        said = said.decode(errors="replace") if isinstance(said, bytes) else str(said)
        return "stderr: " + said.strip()[-MAX_STDERR:]
    return ""


def quote(frame: tuple[str, int, str], current: str, sources: dict[str, str]) -> str:
    filename, line, function = frame
    place = f"line {line}" if filename == current else f"line {line} of an earlier cell"
    if function != "<module>":
        place += f", in {function}"
    text = "".join(sources[filename].split("\n")[line - 1 : line]).strip()
    return f"  {place}: {text[:120]}"
