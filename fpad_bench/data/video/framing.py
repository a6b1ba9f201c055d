"""From a decoded frame to the picture that a backbone takes: upright, scaled and cropped."""

from pathlib import Path
from typing import NamedTuple

import av
import numpy as np
from av.video.reformatter import VideoReformatter
from numpy.typing import NDArray
from PIL import Image

from fpad_bench.common.errors import UserError

Frames = NDArray[np.uint8]


class Framing(NamedTuple):
    """Scale to `height` × `width`, then keep the middle `side` × `side`.

    Without a width the shape is kept, and `height` is that of the shorter edge. Without a side
    nothing is cut off.
    """

    height: int
    width: int = 0
    side: int = 0

    @property
    def shape(self) -> tuple[int, int]:
        """A frame's rows and columns; the columns are 0 where they depend on the video."""
        return (self.side, self.side) if self.side else (self.height, self.width)


class Framer:
    """Frames all pictures of a video alike, as its `first` one says that they are shown."""

    def __init__(
        self,
        path: Path,
        first: av.VideoFrame,
        pixel_aspect: float,
        framing: Framing,
        resample: int | None,
    ) -> None:
        self._path, self._resample, self._scaler = path, resample, VideoReformatter()
        # The display matrix holds any mirroring as well as the turn.
        matrix = first.side_data.get("DISPLAYMATRIX")
        a, b, _, c, d = np.frombuffer(bytes(matrix), np.int32)[:5] if matrix else (1, 0, 0, 0, 1)
        self._is_sideways = abs(b) > abs(a)
        down, across = (b, c) if self._is_sideways else (d, a)
        self._flips = tuple(slice(None, None, -1 if sign < 0 else 1) for sign in (down, across))

        height, width, side = framing
        if not width:
            wide, high = first.width * pixel_aspect, first.height
            edges = (wide, high) if self._is_sideways else (high, wide)
            scaled = [edge * framing.height / min(edges) for edge in edges]
            # The decoder's sizes are rounded, and an image processor's rounded down.
            height, width = (round(one) if resample is None else int(one + 1e-9) for one in scaled)
        self._height, self._width = (width, height) if self._is_sideways else (height, width)
        self.shape = (side, side) if side else (height, width)
        starts = ((edge - side) // 2 for edge in (height, width))
        self._crop = tuple(slice(start, start + side) for start in starts) if side else ()

    def __call__(self, frame: av.VideoFrame) -> Frames:
        if self._resample is None:
            scaled = self._rgb(frame, self._width, self._height)
        else:
            whole = Image.fromarray(self._rgb(frame, frame.width, frame.height))
            scaled = np.asarray(whole.resize((self._width, self._height), self._resample))
        upright = (scaled.swapaxes(0, 1) if self._is_sideways else scaled)[self._flips]
        return upright[self._crop]

    def _rgb(self, frame: av.VideoFrame, width: int, height: int) -> Frames:
        try:
            rgb = self._scaler.reformat(
                frame, width, height, "rgb24", interpolation="AREA", threads=1
            )
        except av.FFmpegError as error:
            raise UserError(
                f"{self._path}: its colours cannot be turned into RGB ({frame.format.name}, "
                f"colour space {frame.colorspace}). Re-encode it."
            ) from error
        return rgb.to_ndarray().astype(np.uint8, copy=False)
