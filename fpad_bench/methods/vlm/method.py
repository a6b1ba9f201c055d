"""Asks a video language model, one window of the query at a time."""

from collections import Counter
from concurrent.futures import ThreadPoolExecutor, wait
from threading import Lock

from fpad_bench.backbones.prompts import prompts_for
from fpad_bench.common.errors import UserError
from fpad_bench.common.hashing import digest
from fpad_bench.common.progress import note
from fpad_bench.methods.method import Answer, Cost, Declaration, Method, Setup
from fpad_bench.methods.vlm.journal import Journal
from fpad_bench.methods.vlm.message import Stills, examples_part, letter_names, query_part
from fpad_bench.methods.vlm.reading import Reading, read_reply
from fpad_bench.methods.vlm.server import Reply, Server
from fpad_bench.methods.vlm.settings import VLMSettings
from fpad_bench.methods.vlm.windows import Window, joined, windows_of
from fpad_bench.protocol.views import Clip, Task

# A result shows these even where they are 0.
_ALWAYS_COUNTED = ("requests", "prompt tokens", "completion tokens", "unreadable replies")


class VLM(Method):
    Settings = VLMSettings
    # The result holds the lineage by itself. As a setting, to declare it would cost every answer.
    private_settings = ("base_url", "concurrency", "timeout", "retries", "pretrained_on")
    naming_settings = ("model",)
    inputs = ("video",)
    uses_text = True
    repeatable = False
    revision = 1
    description = "Shows a video language model timestamped frames, and reads its reply."
    citation = "This benchmark; see CITATION.cff"

    settings: VLMSettings

    @classmethod
    def declare(cls, settings: VLMSettings) -> Declaration:
        settings.check()
        lineage = settings.pretrained_on
        listed = (lineage,) if isinstance(lineage, str) else lineage
        return Declaration(settings.show != "examples", listed, f"vlm ({settings.model})")

    def __init__(self, settings: VLMSettings, setup: Setup) -> None:
        super().__init__(settings, setup)
        if setup.backbone:
            raise UserError("vlm reads the frames itself. Leave out --backbone.")
        self.episodes_at_once = settings.concurrency
        self._requests = ThreadPoolExecutor(settings.concurrency)
        self._opened: tuple[Server, Journal] | None = None
        self._opening = Lock()
        self._stopped_by: BaseException | None = None
        self._has_warned = False

    def encode_query(self, clip: Clip) -> Stills:
        return Stills(clip, self.settings.frame_size)

    encode_support = encode_query

    def cost(self, task: Task) -> Cost:
        windows = self._windows(task)
        examples = sum(map(len, task.supports)) if self._shows_examples(task) else 0
        frames = len(windows) * examples * self.settings.example_frames
        return Cost(len(windows), frames + sum(len(window.times) for window in windows))

    def detect(self, task: Task) -> Answer:
        windows, names = self._windows(task), self._names(task)
        asked = [self._requests.submit(self._ask, task, names, window) for window in windows]
        try:
            wait(asked)  # Even after an error, so that the replies under way are kept.
        except KeyboardInterrupt:
            self.interrupt()
            raise
        found, kept, usage = [], [], Counter[str]()
        for window, future in zip(windows, asked, strict=True):
            reply = future.result()
            reading = self._read(reply, names, window)
            found.append(reading.rows)
            usage.update(_counts(reply, reading))
            verdict = (
                "" if reading.is_readable else ", cut off" if reply.is_cut_off else ", unreadable"
            )
            kept.append(f"{window.start:g} to {window.end:g} s{verdict}: {reply.text}")
        return Answer(joined(windows, found), dict.fromkeys(_ALWAYS_COUNTED, 0) | +usage, kept)

    def interrupt(self) -> None:
        self._stopped_by = KeyboardInterrupt()

    def _windows(self, task: Task) -> list[Window]:
        return windows_of(task.query.duration, self.settings.fps, self.settings.window_frames)

    def _shows_examples(self, task: Task) -> bool:
        return self.settings.show != "names" and any(task.supports)

    def _names(self, task: Task) -> list[str]:
        if self.settings.show == "examples" and self._shows_examples(task):
            return letter_names(len(task.supports))
        given = list(task.class_names or ())
        words = [prompts_for(name)[0] for name in given]
        return words if len(set(words)) == len(words) and all(words) else given

    def _ask(self, task: Task, names: list[str], window: Window) -> Reply:
        """After one request has failed, no other is sent."""
        if self._stopped_by:
            raise self._stopped_by
        try:
            server, journal = self._open()
            settings, content = self.settings, []
            if self._shows_examples(task):
                content += examples_part(names, task.supports, settings.example_frames)
            content += query_part(task.query, window, names, settings.prompt)
            key = digest([task.seed, window.start, settings.model, repr(settings.request), content])
            if (reply := journal.earlier.get(key)) is None:
                journal.add(key, reply := server.ask(content))
            return reply
        except Exception as error:
            self._stopped_by = self._stopped_by or error
            raise

    def _open(self) -> tuple[Server, Journal]:
        """Not in `__init__`: a dry run needs no client, and --retrain deletes the file after it."""
        with self._opening:
            self._opened = self._opened or (Server(self.settings), Journal(self.setup.partial))
            return self._opened

    def _read(self, reply: Reply, names: list[str], window: Window) -> Reading:
        reading = Reading([], is_readable=False)
        if not reply.is_cut_off:
            length, step = window.end - window.start, 1 / self.settings.fps
            reading = read_reply(reply.text, names, length, step)
        if not (reading.is_readable or self._has_warned):
            self._has_warned = True
            fault = "was cut off (see `request`)" if reply.is_cut_off else "cannot be read"
            note(f'A reply {fault}, and counts as "nothing found": {reply.text[:200]!r}')
        return reading


def _counts(reply: Reply, reading: Reading) -> dict[str, int]:
    prompt, completion = reply.tokens or (0, 0)
    return {
        "requests": 1,
        "prompt tokens": prompt,
        "completion tokens": completion,
        "replies without a token count": int(reply.tokens is None),
        "unreadable replies": int(not reading.is_readable),
        "cut-off replies": int(reply.is_cut_off),
        "reversed segments": reading.reversed,
        "dropped segments": reading.dropped,
    }
