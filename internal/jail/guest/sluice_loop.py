"""The event loop that top-level await runs on. It lasts as long as the session does."""

from __future__ import annotations

import asyncio
import contextlib
import contextvars
import sys
import threading
import time
from collections.abc import Awaitable, Callable, Coroutine

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

GRACE_SECONDS = 2

loop = asyncio.new_event_loop()
plain_run = asyncio.run


def install() -> None:
    """Makes the loop current, and lets asyncio.run work beside top-level await."""
    global loop
    if loop.is_closed():
        loop = asyncio.new_event_loop()
    asyncio.set_event_loop(loop)
    vars(asyncio)["run"] = nested_run
    asyncio.BaseEventLoop.default_exception_handler = report_stray  # type: ignore[method-assign,assignment]


def nested_run(main: Coroutine[Any, Any, Any], **options: Any) -> Any:
    outer = asyncio._get_running_loop()
    task = outer and asyncio.current_task()
    if task:
        asyncio._leave_task(task.get_loop(), task)
    asyncio._set_running_loop(None)
    try:
        return plain_run(main, **options)
    finally:
        if threading.current_thread() is threading.main_thread():
            asyncio.set_event_loop(loop)  # asyncio.run leaves none
        asyncio._set_running_loop(outer)
        if task:
            asyncio._enter_task(task.get_loop(), task)


def run(awaitable: Awaitable[Any]) -> Any:
    """Keeps what the awaitable sets in context variables, such as decimal's precision: a task has only a copy."""
    context = contextvars.Context()

    async def task() -> Any:
        nonlocal context
        try:
            return await awaitable
        finally:
            context = contextvars.copy_context()

    install()
    try:
        return loop.run_until_complete(task())
    finally:
        for variable, value in context.items():
            variable.set(value)


def report_stray(_: asyncio.AbstractEventLoop, event: dict[str, Any]) -> None:
    """Stands in for asyncio's report of an error that nobody caught, which quotes the kernel's own lines."""
    import sluice_report

    error = event.get("exception")
    print(event["message"] + (": " + sluice_report.headline(error) if error else ""), file=sys.stderr)


def expect() -> tuple[asyncio.Future[Any], Callable[[Any], None]]:
    """Returns a future, and a function that settles it from any thread."""
    future: asyncio.Future[Any] = asyncio.get_running_loop().create_future()

    def settle(value: Any) -> None:
        if not future.done():
            future.set_result(value)

    def deliver(value: Any) -> None:
        with contextlib.suppress(RuntimeError):  # its loop has closed
            future.get_loop().call_soon_threadsafe(settle, value)

    return future, deliver


def linger(busy: Callable[[], bool]) -> None:
    """Gives tasks that nobody awaited time to finish their calls."""
    deadline = time.monotonic() + GRACE_SECONDS
    quiet = 0
    while asyncio.all_tasks(loop) and quiet < 2 and time.monotonic() < deadline:
        run(asyncio.sleep(0.002))
        quiet = 0 if busy() else quiet + 1
    if left := len(asyncio.all_tasks(loop)):
        tasks = f"{left} unfinished task{'s' * (left > 1)}"
        print(f"Cancelled at the cell's end: {tasks} (missing await?)", file=sys.stderr)


def cancel_all() -> None:
    if tasks := asyncio.all_tasks(loop):
        for task in tasks:
            task.cancel()
        run(asyncio.wait(tasks, timeout=0.25))
