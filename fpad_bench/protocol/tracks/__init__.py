"""The tracks. Each other file here that declares a `TRACK` adds one."""

from importlib import import_module
from pkgutil import iter_modules

from fpad_bench.common.declarations import Declarations
from fpad_bench.protocol.tracks.five_way import TRACK as FIVE_WAY
from fpad_bench.protocol.tracks.track import Track

__all__ = ["CUSTOM", "FIVE_WAY", "TRACKS", "Track", "declare_track", "find_track"]

#: Stands for the track of a run whose episodes are not as any track declares them.
CUSTOM = "custom"
_MODULES = (import_module(f"{__name__}.{module.name}") for module in iter_modules(__path__))
_OWN = [module.TRACK for module in _MODULES if hasattr(module, "TRACK")]
TRACKS: Declarations[Track] = Declarations(
    "track", [FIVE_WAY, *sorted(_OWN, key=lambda track: (track.is_zero_shot, track.offers_base))]
)
find_track = TRACKS.find


def declare_track(track: Track) -> Track:
    """Make `track` known to this process, so that it can be run, verified and reported."""
    return TRACKS.declare(track)
