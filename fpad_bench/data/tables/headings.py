"""What a heading says: the role of its column, and the unit."""

import re
from collections.abc import Sequence
from functools import lru_cache

_IN_SECONDS = "(in)?(s|secs?|seconds?)?"
_START, _END = "t?start|begin|onset", "t?end|stop|offset"
_UNITS = {
    "seconds": "s|secs?|seconds?|(hh)?mmss(ms)?|ssms(ec)?|pal|ntsc",
    "milliseconds": "ms|msecs?|millis(econds)?",
    "minutes": "mins?|minutes",
    "frames": "frames?(no|num|number|id|idx|index)?",
}
_ANY_UNIT = "|".join(_UNITS.values())
_STEMS = re.compile(f"{_START}|{_END}|video|media|duration|length|time(stamp)?|(?<!m)in")


def _other_forms(words: str) -> str:
    return f"(time|frame)?({words})(time(stamp)?)?(in)?({_ANY_UNIT})?"


# Patterns for `word_of` a heading. Where several match, the earliest comes first.
_HEADINGS = {
    "video": [
        "video",
        "video(id|name|file)",
        "episode(id)?",
        "vid|youtubeid|file(name)?",
        "(clip|recording|media)(id|name|file|filename)?|videofilename",
    ],
    "start": [
        f"t?start(time)?{_IN_SECONDS}",
        f"(begin(time)?|onset){_IN_SECONDS}",
        _other_forms(_START),
    ],
    "end": [
        f"t?end(time)?{_IN_SECONDS}",
        f"(stop(time)?|offset){_IN_SECONDS}",
        _other_forms("t?end|stop"),
        f"offset(in)?({_ANY_UNIT})",
    ],
    "range": ["segment|(time)?(range|span|interval)|time(stamp)?s?"],
    "label": [
        "label",
        "(label|class|action|activity|category)(name)?",
        "behaviou?r",
        "type",
        "(class|label)id",
    ],
    "score": ["score", "conf(idence)?|prob(ability)?"],
    "subset": ["subset", "split|set"],
    "duration": [f"videoduration{_IN_SECONDS}", f"duration{_IN_SECONDS}", "seconds"],
    "fps": ["rfps", "fps|framerate"],
    "frames": ["(num|total|duration)?frames?|framecount", "count"],
    "annotator": ["(annotator|coder|rater|labell?er|observer)(id|name)?"],
    "feature_frames": ["featureframes?"],
}


def word_of(heading: str) -> str:
    """A heading without letter case and punctuation."""
    return re.sub(r"[\W_]", "", heading.casefold())


@lru_cache(maxsize=4096)
def _roles_of(word: str) -> dict[str, int]:
    """The roles that a heading can have, each with the rank of its pattern."""
    ranks = {}
    for role, patterns in _HEADINGS.items():
        fitting = [rank for rank, pattern in enumerate(patterns) if re.fullmatch(pattern, word)]
        if fitting:
            ranks[role] = fitting[0]
    return ranks


@lru_cache(maxsize=4096)
def role_of(heading: str) -> str | None:
    """The role that a heading has by itself, if any."""
    return next(iter(_roles_of(word_of(heading))), None)


def candidates(header: Sequence[str]) -> dict[str, list[int]]:
    """For each role that the header names, the columns that could have it, likeliest first."""
    roles = [_roles_of(word_of(heading)) for heading in header]
    found: dict[str, list[int]] = {}
    for _, at, role in sorted((r, at, role) for at, d in enumerate(roles) for role, r in d.items()):
        found.setdefault(role, []).append(at)
    return found


def find_column(header: Sequence[str], wanted: str | int) -> int | None:
    """The column with that heading, spelt exactly or loosely, or with that number from 1."""
    wanted, words = str(wanted).strip(), [word_of(heading) for heading in header]
    if wanted in header:
        return header.index(wanted)
    if word_of(wanted) and word_of(wanted) in words:
        return words.index(word_of(wanted))
    numbers = [str(at + 1) for at in range(len(header))]
    return numbers.index(wanted) if wanted in numbers else None


def unit_of(heading: str) -> str | None:
    """The unit that a heading of times states, as in `start_frame` or `From (ms)`."""
    last_word = re.findall(r"[a-z]+", heading.casefold())[-1:]
    for text in (_STEMS.sub("", word_of(heading)), *last_word):
        for unit, pattern in _UNITS.items():
            if re.fullmatch(pattern, text):
                return unit
    return None
