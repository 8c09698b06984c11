"""Progress goes to whoever listens. Nobody does unless asked, so the library prints nothing."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

type Listener = Callable[[str, int, int], None]

listener: ContextVar[Listener | None] = ContextVar("listener", default=None)


def report(task: str, done: int = 0, total: int = 0) -> None:
    if listen := listener.get():
        listen(task, done, total)


@contextmanager
def stage(name: str, seconds: dict[str, float]) -> Iterator[None]:
    """Announce a stage of the work, and add its duration to `seconds`."""
    report(name)
    started = time.perf_counter()
    yield
    seconds[name] = seconds.get(name, 0.0) + time.perf_counter() - started
