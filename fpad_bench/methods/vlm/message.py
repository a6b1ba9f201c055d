"""What the model is shown: each activity's examples, a window's frames, and then the prompt."""

import base64
import io
from collections.abc import Sequence
from itertools import chain, count, islice, product
from string import Template, ascii_uppercase
from threading import Lock

import numpy as np
from PIL import Image

from fpad_bench.methods.vlm.server import Content
from fpad_bench.methods.vlm.windows import Window
from fpad_bench.metrics.segments import Floats
from fpad_bench.protocol.views import Clip

_JPEG_QUALITY = 85


class Stills:
    """A clip's frames as parts of a message. Each is decoded once, and only when it is needed."""

    def __init__(self, clip: Clip, size: int) -> None:
        self.duration, self._clip, self._size = clip.duration, clip, size
        self._kept: dict[bytes, Content] = {}
        self._decoding = Lock()

    def at(self, times: Floats) -> Content:
        with self._decoding:
            if (key := times.tobytes()) not in self._kept:
                # A width of 0 keeps the picture's shape.
                self._kept[key] = list(map(_image, self._clip.frames_at(times, (self._size, 0))))
            return self._kept[key]

    def spread(self, frames: int) -> Content:
        return self.at((np.arange(frames) + 0.5) / frames * self.duration)


def letter_names(labels: int) -> list[str]:
    """Names that say nothing of a class. Numbers could be taken for times."""
    letters = chain.from_iterable(product(ascii_uppercase, repeat=size) for size in count(1))
    return [f"Activity {''.join(one)}" for one in islice(letters, labels)]


def examples_part(
    names: Sequence[str], supports: Sequence[Sequence[Stills]], frames: int
) -> Content:
    """It goes first and is the same for all windows, so a server can cache it."""
    content: Content = []
    for name, clips in zip(names, supports, strict=True):
        for clip in clips:
            content += [_text(f'An example of "{name}", which lasts {clip.duration:.1f} s:')]
            content += clip.spread(frames)
    return content


def query_part(query: Stills, window: Window, names: Sequence[str], prompt: str) -> Content:
    """Each window is shown as a video of its own, which starts at 0."""
    content = [_text("The video to search, with the time before each frame:")]
    for time, frame in zip(window.times - window.start, query.at(window.times), strict=True):
        content += [_text(f"{_seconds(time)} s"), frame]
    listed = ", ".join(f'"{name}"' for name in names)
    length = _seconds(window.end - window.start)
    return [*content, _text(Template(prompt).safe_substitute(activities=listed, seconds=length))]


def _seconds(time: float) -> str:
    return str(round(float(time), 2))


def _text(text: str) -> dict:
    return {"type": "text", "text": text}


def _image(frame: np.ndarray) -> dict:
    Image.fromarray(frame).save(file := io.BytesIO(), "JPEG", quality=_JPEG_QUALITY)
    url = f"data:image/jpeg;base64,{base64.b64encode(file.getvalue()).decode()}"
    return {"type": "image_url", "image_url": {"url": url}}
