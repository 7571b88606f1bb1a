"""The one thread that runs ONNX Runtime's CUDA sessions.

It captures a CUDA graph for each thread that calls it, and a capture fails if another thread uses
the GPU meanwhile. An executor will not do: it refuses work once the main thread has ended.
"""

import functools
import os
import threading
from collections.abc import Callable
from concurrent.futures import Future
from queue import SimpleQueue
from typing import Any, TypeVar

Result = TypeVar("Result")


def _do(work: Callable[[], Result], future: Future[Result]) -> None:
    try:
        future.set_result(work())
    except Exception as error:
        future.set_exception(error)


def _serve(jobs: SimpleQueue[Any]) -> None:
    while True:
        _do(*jobs.get())


@functools.cache
def _jobs() -> SimpleQueue[Any]:
    jobs: SimpleQueue[Any] = SimpleQueue()
    threading.Thread(target=_serve, args=(jobs,), daemon=True).start()
    return jobs


_starting = threading.Lock()
os.register_at_fork(after_in_child=_jobs.cache_clear)  # A child has the queue, but no thread.


def on_gpu_thread(work: Callable[[], Result]) -> Result:
    future: Future[Result] = Future()
    with _starting:
        _jobs().put((work, future))
    return future.result()
