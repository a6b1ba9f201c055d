"""Methods that fail in the ways that a sweep must survive."""

import os
import time
from pathlib import Path

from filelock import FileLock

from fpad_bench.methods.method import Method, MethodSettings
from fpad_bench.methods.sliding_window import SlidingWindow


class Silent(Method):
    def detect(self, task):
        return []


class Fragile(Method):
    class Settings(MethodSettings):
        fault: str = "none"
        spans: tuple[int, ...] = (4,)

    test_settings = ("fault",)

    def detect(self, task):
        print("a method may print", end="")
        if self.settings.fault == "raise":
            raise RuntimeError("out of luck")
        if self.settings.fault == "tell gpu":
            raise RuntimeError(os.environ["CUDA_VISIBLE_DEVICES"])
        if self.settings.fault == "die":
            os._exit(9)
        return [(0, end, 0, 1) for end in self.settings.spans]


class Stalling(SlidingWindow):
    """The first run to find the file `stall` renames it, names its parent process, and hangs."""

    def detect(self, task):
        try:
            Path("stall").rename("stalling")
        except FileNotFoundError:
            return super().detect(task)
        with FileLock("alive.lock"):
            Path("stalling").write_text(str(os.getppid()))
            Path("stalling").rename("parent")
            time.sleep(300)
