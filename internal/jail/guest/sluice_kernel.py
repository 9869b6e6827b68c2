"""Runs the cells that the host sends, in one namespace.

Start-up time matters, so whatever a plain cell does not need is imported when
it is first used. Nothing here is a security boundary: a cell can change it all.
"""

from __future__ import annotations

import _ast
import _io
import atexit
import builtins
import gc
import json
import os
import signal
import sys
import warnings

import sluice_listen
from sluice_host import Host, ToolError, Tools, encode

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import CodeType, ModuleType
    from typing import Any

MAX_VALUE_BYTES = 16 << 20
COROUTINE = 0x80  # inspect.CO_COROUTINE
SOURCE_READERS = ("traceback", "inspect", "logging", "unittest")


def compile_cell(source: str, filename: str) -> list[CodeType]:
    """Returns the cell's statements, then its final expression if it has one."""
    flags = _ast.PyCF_ALLOW_TOP_LEVEL_AWAIT
    tree: Any = compile(source, filename, "exec", flags | _ast.PyCF_ONLY_AST, dont_inherit=True)
    if tree.body and is_main_guard(tree.body[-1]):
        tree.body += tree.body.pop().body
    final = []
    if tree.body and isinstance(tree.body[-1], (_ast.Expr, _ast.Return)):
        value = tree.body.pop().value
        if value is not None:
            final = [compile(_ast.Expression(value), filename, "eval", flags, dont_inherit=True)]
    return [compile(tree, filename, "exec", flags, dont_inherit=True), *final]


def is_main_guard(statement: Any) -> bool:
    """Recognizes `if __name__ == "__main__":`, whose last expression is the cell's."""
    if not isinstance(statement, _ast.If) or not isinstance(test := statement.test, _ast.Compare):
        return False
    sides = [getattr(test.left, "id", None), *(getattr(side, "value", None) for side in test.comparators)]
    return sides == ["__name__", "__main__"] and isinstance(test.ops[0], _ast.Eq)


def invoke(parts: list[CodeType], names: dict[str, Any]) -> Any:
    """Returns the last part's value. A cell runs inside the event loop only if it awaits, and then all of it does."""
    if not any(code.co_flags & COROUTINE for code in parts):
        return [eval(code, names) for code in parts][-1]
    import sluice_loop

    async def cell() -> Any:
        return [await eval(code, names) if code.co_flags & COROUTINE else eval(code, names) for code in parts][-1]

    return sluice_loop.run(cell())


def format_warning(message: object, category: type[Warning], filename: str, lineno: int, line: object = None) -> str:
    """Leaves out places that are not the cell's."""
    place = f"line {lineno}: " if filename.startswith("<cell ") else ""
    return f"{place}{category.__name__}: {message}\n"


def open_for_writing() -> set[int]:
    """Returns the descriptors of regular files. The mode of a link in /proc is its descriptor's."""
    links = {int(name): "/proc/self/fd/" + name for name in os.listdir("/proc/self/fd")}
    return {number for number, link in links.items() if os.path.isfile(link) and os.lstat(link).st_mode & 0o200}


class Kernel:
    def __init__(self) -> None:
        self.host = Host()
        self.pid = os.getpid()
        self.running = False
        self.sources: dict[str, str] = {}
        self.bare_names: list[str] = []
        # As __main__, the cell's functions and classes can be pickled. The old module must outlive that.
        self.module: ModuleType = sys.modules["__main__"]
        sys.modules["__main__"] = type(sys)("__main__")
        self.names = vars(sys.modules["__main__"])
        self.names.update(json=json, __file__=os.path.abspath("cell.py"))
        atexit.register(self.names.clear)  # runs last, and closes what the cell left open
        self.tools = Tools(self.host, "")
        vars(builtins).update(
            tools=self.tools,
            ToolError=ToolError,
            search_tools=self.host.search,
            searchTools=self.host.search,
            describe_tool=self.host.describe,
            describeTool=self.host.describe,
        )

    def serve(self) -> None:
        while True:
            request = self.host.next_cell()
            signal.signal(signal.SIGINT, self.interrupt)
            self.offer(request["names"])
            done = self.run(request["code"])
            if os.getpid() != self.pid:  # a child of os.fork ran off the cell's end
                os._exit(0)
            self.flush()
            self.host.end_cell(done)
            if request["last"]:
                return

    def interrupt(self, *_: object) -> None:
        if self.running:
            raise KeyboardInterrupt

    def offer(self, names: list[str]) -> None:
        """Makes the tools that have no source bare names, where Python has no such name."""
        shared = vars(builtins)
        for name in self.bare_names:
            shared.pop(name, None)
        self.bare_names = [name for name in names if name not in shared]
        shared.update({name: self.tools[name] for name in self.bare_names})

    def run(self, source: str) -> bytes:
        """Returns the frame that ends the cell."""
        filename = f"<cell {len(self.sources) + 1}>"
        self.sources[filename] = source
        try:
            try:
                self.running = True
                value = self.evaluate(source, filename)
                data = b"" if value is None else encode(value, strict=False)
            finally:
                self.running = False
                if loop := self.loop():
                    loop.cancel_all()
        except BaseException as error:
            import sluice_report

            return encode({"op": "done", **sluice_report.failure(error, filename, self.sources)})
        if len(data) > MAX_VALUE_BYTES:
            return encode({"op": "done", "kind": "size", "message": "the cell's value is larger than 16 MiB"})
        return b'{"op":"done","value":%b}' % data if data else b'{"op":"done"}'

    def preload(self, source: str) -> None:
        if "asyncio" in source:
            import asyncio

            import sluice_loop

            self.names.setdefault("asyncio", asyncio)
            sluice_loop.install()
        if "linecache" in sys.modules or any(module in source for module in SOURCE_READERS):
            import linecache

            for name in self.sources.keys() - linecache.cache.keys():
                linecache.cache[name] = (0, None, [line + "\n" for line in self.sources[name].split("\n")], name)
        if sys.version_info >= (3, 14) and ("multiprocessing" in source or "ProcessPool" in source):
            import multiprocessing

            # The default start method imports the main file again, and a cell has none.
            multiprocessing.set_start_method("fork", force=True)

    def evaluate(self, source: str, filename: str) -> Any:
        try:
            self.preload(source)
        finally:
            if len(self.sources) == 1:
                gc.freeze()  # what exists so far lives to the end, so the collector need never visit it
                gc.enable()
        value = invoke(compile_cell(source, filename), self.names)
        if hasattr(type(value), "__await__") and not isinstance(value, (str, list)):
            import sluice_loop

            value = sluice_loop.run(value)
        if loop := self.loop():
            loop.linger(self.host.busy)
        if value is not None:
            vars(builtins)["_"] = value
        return value

    def loop(self) -> ModuleType | None:
        """Returns the event loop's module, if this process has used it."""
        return sys.modules.get("sluice_loop") if os.getpid() == self.pid else None

    def flush(self) -> None:
        """Files are collected while Python lives on, so those left open must be written out."""
        try:
            descriptors = open_for_writing()
        except OSError:  # the cell has used up its descriptors
            descriptors = set(range(1024))
        # Any object may hold a file, as a csv.writer does. The search is slow, and seldom needed.
        files = [item for item in gc.get_objects() if issubclass(type(item), _io._IOBase)] if descriptors else []
        for file in [sys.stdout, sys.stderr, *files]:
            try:
                if file is sys.stdout or file is sys.stderr or file.fileno() in descriptors:
                    file.flush()
            except Exception:  # closed, not a real file, or the disk is full
                continue


def main() -> None:
    gc.disable()  # until the first cell
    sluice_listen.hand_over()
    sys.argv = ["cell"]
    # After the standard library, so that a file named like one of its modules cannot break the kernel.
    sys.path.insert(next((i for i, path in enumerate(sys.path) if path.endswith("-packages")), len(sys.path)), "")
    warnings.formatwarning = format_warning
    Kernel().serve()
