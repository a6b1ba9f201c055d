"""Writing frames as a video file."""

from collections.abc import Iterable
from pathlib import Path

import av

from fpad_bench.common.files import atomic_path
from fpad_bench.data.video.frames import Frames


def write_video(path: Path, frames: Iterable[Frames], fps: int) -> None:
    """H.264 at high quality, with a key frame every 64 so that seeking is quick."""
    with atomic_path(path) as scratch, av.open(str(scratch.absolute()), "w") as container:
        options = {"crf": "12", "preset": "ultrafast", "g": "64", "threads": "1"}
        stream = container.add_stream("libx264", fps, options)
        assert isinstance(stream, av.VideoStream)
        for index, frame in enumerate(frames):
            if index == 0:
                stream.codec_context.height, stream.codec_context.width = frame.shape[:2]
            container.mux(stream.encode(av.VideoFrame.from_ndarray(frame, "rgb24")))
        container.mux(stream.encode())
