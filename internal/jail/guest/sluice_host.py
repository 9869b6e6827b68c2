"""The connection to the host, one JSON object a line, and the tools that it leads to."""

from __future__ import annotations

import _thread
import itertools
import json
import os
from _queue import SimpleQueue

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Coroutine, Generator
    from typing import Any

DESCRIPTOR = 3


class ToolError(Exception):
    """A call failed or was refused."""

    __module__ = "builtins"  # where a cell finds it

    def __init__(self, message: str, tool: str = "", status: int | None = None) -> None:
        super().__init__(message)
        self.tool = tool
        self.status = status


def encode(value: object, strict: bool = True) -> bytes:
    """Returns JSON. What has no JSON form is an error if strict, and otherwise described."""
    try:
        json.dumps(value, sort_keys=True)  # fails for keys of mixed types, which could become the same text
        text = json.dumps(value, ensure_ascii=False, allow_nan=False, separators=(",", ":"))
    except (TypeError, ValueError):
        import sluice_values

        text = json.dumps(sluice_values.plain(value, strict), ensure_ascii=False, separators=(",", ":"))
    return text.encode("utf-8", "backslashreplace")


def decode(line: bytes) -> Any:
    try:
        return json.loads(line.decode("utf-8", "replace"))
    except (RecursionError, ValueError) as error:  # too deep, or too long a number, for Python
        head = line[: line.index(b",")]  # the id comes first
        return {**json.loads(head + b"}"), "error": f"Python cannot read the result: {error}"}


def unwrap(reply: dict[str, Any]) -> Any:
    if "error" in reply:
        raise ToolError(reply["error"], reply.get("tool", ""), reply.get("status"))
    return reply.get("result")


class Ready:
    """Lets an answer that is already there be awaited, as tool calls are."""

    def __await__(self) -> Generator[None, None, Ready]:
        yield from ()
        return self


class Hits(Ready, list[object]):
    pass


class Text(Ready, str):
    pass


class Host:
    def __init__(self) -> None:
        os.set_inheritable(DESCRIPTOR, False)
        self.pid = os.getpid()
        self.ids = itertools.count(1)
        self.open = False
        self.writing = _thread.allocate_lock()
        self.waiting: dict[int, Callable[[dict[str, Any]], None]] = {}
        self.cells: SimpleQueue[dict[str, Any]] = SimpleQueue()
        _thread.start_new_thread(self.read, ())

    def read(self) -> None:
        start: list[bytes] = []
        try:
            while chunk := os.read(DESCRIPTOR, 1 << 16):
                *lines, rest = chunk.split(b"\n")
                for line in lines:
                    self.dispatch(decode(b"".join([*start, line])))
                    start = []
                start.append(rest)
        finally:
            os._exit(1)  # nothing could reach this process any more

    def dispatch(self, frame: dict[str, Any]) -> None:
        if "code" in frame:
            self.cells.put(frame)
        elif deliver := self.waiting.get(frame["id"]):
            deliver(frame)
            self.waiting.pop(frame["id"], None)  # only now, so that busy covers the delivery

    def write(self, frame: bytes) -> None:
        with self.writing:
            rest = memoryview(frame + b"\n")
            while rest:
                rest = rest[os.write(DESCRIPTOR, rest) :]

    def next_cell(self) -> dict[str, Any]:
        request = self.cells.get()
        self.open = True
        return request

    def end_cell(self, done: bytes) -> None:
        self.open = False
        for call in list(self.waiting):
            self.dispatch({"id": call, "error": "the cell that made this call has ended"})
        self.write(done)

    def busy(self) -> bool:
        return bool(self.waiting)

    def send(self, frame: dict[str, Any], deliver: Callable[[dict[str, Any]], None]) -> None:
        if os.getpid() != self.pid:
            raise ToolError("a child process calls tools with the command: tool NAME JSON")
        if not self.open:
            raise ToolError("the cell has ended")
        call = next(self.ids)
        data = encode({"id": call, **frame})
        self.waiting[call] = deliver
        self.write(data)

    def ask(self, op: str, name: str) -> Any:
        replies: SimpleQueue[dict[str, Any]] = SimpleQueue()
        self.send({"op": op, "name": str(name)}, replies.put)
        return unwrap(replies.get())

    def search(self, words: str) -> Hits:
        return Hits(self.ask("search", words))

    def describe(self, name: str) -> Text:
        return Text(self.ask("describe", name))

    async def call(self, name: str, positional: tuple[object, ...], named: dict[str, object]) -> Any:
        import sluice_loop

        if len(positional) == 1 and isinstance(given := positional[0], dict):
            if twice := given.keys() & named.keys():
                raise TypeError(f"{name} got {twice.pop()!r} twice")
            positional, named = (), {**given, **named}
        reply, deliver = sluice_loop.expect()
        self.send({"op": "call", "name": name, "args": named, "positional": positional}, deliver)
        try:
            return unwrap(await reply)
        except ToolError as error:
            error.__traceback__ = None  # from Python 3.11, a traceback that the cell prints then ends at its own line
            raise


class Tools:
    """A dotted name so far. Only the host knows whether it is a tool's."""

    def __init__(self, host: Host, path: str) -> None:
        self.__host = host
        self.__path = path

    def __getitem__(self, name: str) -> Tools:
        if not isinstance(name, str):
            raise TypeError(f"{self!r} is not data: call it, and await the call")
        return Tools(self.__host, f"{self.__path}.{name}" if self.__path else name)

    def __getattr__(self, name: str) -> Tools:
        if name.startswith(("__", "_Tools__")):
            raise AttributeError(name)
        return self[name]

    def __call__(self, /, *positional: object, **named: object) -> Coroutine[Any, Any, Any]:
        call: Any = self.__host.call(self.__path, positional, named)
        call.__qualname__ = repr(self)  # for Python's "never awaited" warning
        return call  # type: ignore[no-any-return]

    def __dir__(self) -> list[str]:
        return list(self.__host.ask("members", self.__path) or ())

    def __iter__(self) -> Any:
        return iter(dir(self))

    def __repr__(self) -> str:
        return f"tools.{self.__path}".rstrip(".")
