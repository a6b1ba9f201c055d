"""The settings of `vlm`. Their defaults are in baselines/vlm.toml."""

from contextlib import suppress
from typing import Annotated, Any, Literal
from urllib.parse import urlsplit

import msgspec

from fpad_bench.common.errors import UserError
from fpad_bench.methods.configs import Count, Positive, Whole
from fpad_bench.methods.method import MethodSettings

# The method fills these in, or could not read the response that they ask for.
_OWN_FIELDS = {"model", "messages", "stream", "n"}


class VLMSettings(MethodSettings):
    base_url: str
    model: str
    pretrained_on: str | Annotated[tuple[str, ...], msgspec.Meta(min_length=1)]
    show: Literal["examples", "names", "both"]
    fps: Annotated[float, msgspec.Meta(gt=0, le=100)]
    window_frames: Count
    example_frames: Count
    frame_size: Annotated[int, msgspec.Meta(ge=16, le=4096)]
    request: dict[str, Any]
    prompt: str
    concurrency: Annotated[int, msgspec.Meta(ge=1, le=512)]
    timeout: Annotated[Positive, msgspec.Meta(le=86_400)]
    retries: Whole

    def check(self) -> None:
        """No message may hold the address."""
        if not self.base_url.strip():
            raise UserError(
                "vlm has no default server. Name the one that may get your frames, with "
                "--set base_url=URL. OPENAI_BASE_URL is not read."
            )
        if not _is_address(self.base_url):
            raise UserError("base_url must look like http://HOST:PORT/v1 or https://HOST/v1.")
        if not self.model.strip():
            raise UserError("vlm needs the model's name on the server: --set model=NAME.")
        if own := sorted(_OWN_FIELDS & self.request.keys()):
            raise UserError(f"The setting `request` cannot hold {', '.join(own)}.")


def _is_address(text: str) -> bool:
    with suppress(ValueError):
        url = urlsplit(text)
        is_one_word = text.isprintable() and " " not in text
        return (
            url.scheme in ("http", "https") and bool(url.hostname) and is_one_word and url.port != 0
        )
    return False
