"""The tracks. Each other file here that declares a `TRACK` adds one."""

from importlib import import_module
from pkgutil import iter_modules

from fpad_bench.common.errors import UserError
from fpad_bench.protocol.tracks.five_way import TRACK as FIVE_WAY
from fpad_bench.protocol.tracks.track import Track

__all__ = ["CUSTOM", "FIVE_WAY", "TRACKS", "Track", "find_track"]

#: Stands for the track of a run whose episodes are not as any track declares them.
CUSTOM = "custom"
_MODULES = (import_module(f"{__name__}.{module.name}") for module in iter_modules(__path__))
TRACKS: dict[str, Track] = {FIVE_WAY.name: FIVE_WAY} | {
    module.TRACK.name: module.TRACK for module in _MODULES if hasattr(module, "TRACK")
}


def find_track(name: str) -> Track:
    if track := TRACKS.get(name.strip().lower().replace("_", "-")):
        return track
    raise UserError(f"There is no track {name!r}. Use {', '.join(TRACKS)}.")
