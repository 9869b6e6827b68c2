"""Runs the cells that the host sends, in one namespace.

Start-up time matters, so whatever a plain cell does not need is imported when
it is first used. Nothing here is a security boundary: a cell can change it all.
"""

from __future__ import annotations

import _ast
import atexit
import builtins
import gc
import io
import json
import os
import signal
import sys

import sluice_listen
from sluice_host import Host, ToolError, Tools, encode

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import CodeType, ModuleType
    from typing import Any

MAX_VALUE_BYTES = 16 << 20
COROUTINE = 0x80  # inspect.CO_COROUTINE


def compile_cell(source: str, filename: str) -> list[CodeType]:
    """Returns the cell's statements, then its final expression if it has one."""
    flags = _ast.PyCF_ALLOW_TOP_LEVEL_AWAIT
    tree: Any = compile(source, filename, "exec", flags | _ast.PyCF_ONLY_AST, dont_inherit=True)
    final = []
    if tree.body and isinstance(tree.body[-1], (_ast.Expr, _ast.Return)):
        value = tree.body.pop().value
        if value is not None:
            final = [compile(_ast.Expression(value), filename, "eval", flags, dont_inherit=True)]
    return [compile(tree, filename, "exec", flags, dont_inherit=True), *final]


def invoke(code: CodeType, names: dict[str, Any]) -> Any:
    """Runs code at top level. Only code that awaits runs inside the event loop."""
    value = eval(code, names)
    if code.co_flags & COROUTINE:
        import sluice_loop

        return sluice_loop.run(value)
    return value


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
        parts = compile_cell(source, filename)
        value: Any = None
        for code in parts:
            value = invoke(code, self.names)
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
        for value in [sys.stdout, sys.stderr, *self.names.values()]:
            if issubclass(type(value), io.IOBase):
                try:
                    value.flush()
                except (OSError, ValueError):  # closed, or the disk is full
                    continue


if __name__ == "__main__":
    gc.disable()  # until the first cell
    sluice_listen.hand_over()
    sys.argv = ["cell"]
    sys.path.insert(1, "")
    Kernel().serve()
