"""Puts emulated servos behind a pseudo-terminal, so that real serial code can drive them."""

import os
import select
import threading
import time
import tty
from contextlib import suppress
from pathlib import Path

from larynx_nav.sim.servos import ServoChain

STEP_S = 0.005


class ServoTerminal:
    """Runs the servos in real time on a thread, as real ones run whatever the computer is doing."""

    def __init__(self, chain: ServoChain, link: Path | None = None) -> None:
        self._chain, self._link = chain, link
        self._master, self._slave = os.openpty()
        tty.setraw(self._slave)
        os.set_blocking(self._master, False)
        self.path = os.ttyname(self._slave)
        if link:
            link.symlink_to(self.path)
        self._closing = threading.Event()
        self._thread = threading.Thread(target=self._serve, daemon=True)
        self._thread.start()

    def _serve(self) -> None:
        last_s = time.monotonic()
        while not self._closing.is_set():
            readable = select.select([self._master], [], [], STEP_S)[0]
            now_s = time.monotonic()
            # If this process stalls, the servos' own time stalls with it.
            self._chain.advance(min(now_s - last_s, 10 * STEP_S))
            last_s = now_s
            if readable:
                with suppress(BlockingIOError):
                    os.write(self._master, self._chain.answer(os.read(self._master, 4096)))

    def close(self) -> None:
        self._closing.set()
        self._thread.join()
        os.close(self._master)
        os.close(self._slave)
        if self._link:
            self._link.unlink(missing_ok=True)
