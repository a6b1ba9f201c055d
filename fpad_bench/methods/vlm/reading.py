"""Reading segments from a model's reply, in JSON or in prose."""

import json
import math
import re
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from fpad_bench.methods.vlm.windows import Row

#: The score of a segment for which the model states no confidence.
UNSTATED = 0.5

_CLOCK = r"\d{1,6}(?::\d\d?){0,2}(?:\.\d+)?"
_UNIT = r"(?:\s*(?:seconds?|secs?|s)\b)?"
_TIME = rf"(?<![\w.])(?<!\d[,:])({_CLOCK})(?![.,:]?\d){_UNIT}"
_NO_OTHER_UNIT = r"(?!\w|\s*(?:%|(?:times|frames?|min(?:ute)?s?|ms|milliseconds?)\b))"
_SPAN = re.compile(
    "|".join(
        [
            rf"{_TIME}\s*(?:-+>?|[–—~→]|to|until|through)\s*{_TIME}{_NO_OTHER_UNIT}",
            rf"between\s+{_TIME}\s+and\s+{_TIME}{_NO_OTHER_UNIT}",
            rf"(?:start|begin)\w*\W+(?:(?:at|time)\W+)?{_TIME}\W+(?:and\s+)?"
            rf"end\w*\W+(?:(?:at|time)\W+)?{_TIME}{_NO_OTHER_UNIT}",
            rf"[\[(]\s*{_TIME}\s*,\s*{_TIME}\s*[\])]",
        ]
    ),
    re.I,
)
_CONFIDENCE = re.compile(r"(?:confidence|score)\W+(?:of\s+)?(\d+(?:\.\d+)?%?)", re.I)
_CLAUSE_END = re.compile(r"[\n;}]|(?<=[.!?])\s+|\s+but\s+")
_DENIAL = re.compile(r"\b(?:no|not|none|nothing|never|neither)\b|n['\u2019]t\b", re.I)
_NOTHING_FOUND = re.compile(
    r"\[\s*\]|^\W*(?:no|null|n/a)\W*$|\b(?:none|nothing|neither)\b"
    r"|\bno (?:\w+ )?(?:activit|action|segment|instance|occurrence|match|event)"
    r"|(?:not|n['\u2019]t) (?:occur|appear|happen|present|found|shown|detected|contain)",
    re.I,
)
_THINKING = re.compile(r"\A.*</think>|<think>.*", re.S)
_KEYS = {
    "label": r"activity|label|class|action|event|name|(activity|class|action)_?name",
    "start": r"(start|begin)(_?(time|s|secs?|seconds))?|from",
    "end": r"(end|stop)(_?(time|s|secs?|seconds))?|to",
    "span": r"segments?|time(stamp)?s?|time_?range|span|intervals?|occurrences",
    "score": r"confidence|score|probability",
}


class Reading(NamedTuple):
    """`dropped` segments name no class that was offered, or lie outside the window."""

    rows: list[Row]
    is_readable: bool
    reversed: int = 0
    dropped: int = 0


class _Claim(NamedTuple):
    """A segment as the model wrote it. `label` is None where it names none."""

    label: Any
    start: Any
    end: Any
    score: Any


def read_reply(text: str, names: Sequence[str], length: float, step: float) -> Reading:
    """For a window of `length` seconds, whose frames are `step` apart."""
    text = _THINKING.sub("", text)
    claims = list(_json_claims(text, names))
    # Where several classes were offered, the words around the JSON may say which is meant.
    if not claims or (len(names) > 1 and all(claim.label is None for claim in claims)):
        claims = list(_prose_claims(text, names)) or claims
    best: dict[tuple[float, float, int], float] = {}
    swapped = dropped = 0
    for claim in claims:
        label, times = _label(claim.label, names), [_seconds(claim.start), _seconds(claim.end)]
        start, end = sorted(times)
        margin = step / 2 if start == end else 0  # One frame stands for the time around it.
        start, end = max(start - margin, 0), min(end + margin, length)
        if label is None or not (math.isfinite(sum(times)) and start < end):
            dropped += 1
            continue
        swapped += times[0] > times[1]
        best[start, end, label] = max(best.get((start, end, label), 0), _score(claim.score))
    rows = [Row(*segment, score) for segment, score in best.items()]
    is_readable = bool(rows if claims else _NOTHING_FOUND.search(text))
    return Reading(rows, is_readable, swapped, dropped)


def _json_claims(text: str, names: Sequence[str]) -> Iterator[_Claim]:
    """From each JSON value in the text, so that a code fence or a last comma does no harm."""
    decoder, end = json.JSONDecoder(), 0
    for opening in re.finditer(r"[\[{]", text):
        if opening.start() >= end:
            try:
                value, end = decoder.raw_decode(text, opening.start())
                yield from _claims_in(value, names)
            except (ValueError, RecursionError):
                continue


def _claims_in(
    value: Any, names: Sequence[str], label: Any = None, score: Any = None
) -> Iterator[_Claim]:
    """Times without a label are left to the prose, where a label may stand before them."""
    if isinstance(value, dict):
        fields = {_field(key): one for key, one in value.items()}
        label, score = fields.get("label", label), fields.get("score", score)
        if "start" in fields and "end" in fields:
            if fields["start"] is not None or fields["end"] is not None:
                yield _Claim(label, fields["start"], fields["end"], score)
        elif "span" in fields:
            yield from _claims_in(fields["span"], names, label, score)
        elif "label" not in fields:  # As in {"Activity A": [[12, 18]]}, or {"results": [...]}.
            for key, one in value.items():
                is_named = _label(key, names) is not None
                yield from _claims_in(one, names, key if is_named else label, score)
    elif isinstance(value, list):
        are_times = [math.isfinite(_seconds(one)) for one in value]
        if are_times == [True, True]:
            if label is not None:
                yield _Claim(label, value[0], value[1], score)
        elif are_times in ([False, True, True], [False, True, True, True]):
            yield _Claim(*[*value, score][:4])
        else:
            for one in value:
                yield from _claims_in(one, names, label, score)
    elif isinstance(value, str) and label is not None and (span := _SPAN.fullmatch(value)):
        yield _Claim(label, *_ends(span), score)


def _prose_claims(text: str, names: Sequence[str]) -> Iterator[_Claim]:
    mention, heading, previous = _mention_pattern(names), None, None
    for clause in _CLAUSE_END.split(text):
        spans, mentions = list(_SPAN.finditer(clause)), list(mention.finditer(clause))
        if _DENIAL.search(mention.sub("", clause)):
            heading = previous = None
            continue
        if mentions:
            previous = mentions[-1][0]
            heading = previous if len(mentions) == 1 and not spans else None
        # "A at 1-3, B at 5-8", or "1-3: A, 5-8: B".
        names_lead = bool(mentions and spans) and mentions[0].start() < spans[0].start()
        for span, following in zip(spans, [*spans[1:], None], strict=False):
            if re.search(r"frames?\W*$", clause[: span.start()], re.I):
                continue
            before = [one[0] for one in mentions if one.start() < span.start()][-1:]
            after = [one[0] for one in mentions if one.start() > span.start()][:1]
            goes_on = re.search(r"\b(?:again|also)\b", clause, re.I)
            labels = before if names_lead else after or before
            label = labels[0] if labels else previous if goes_on else heading
            stated = _CONFIDENCE.search(clause[span.end() : following and following.start()])
            yield _Claim(label, *_ends(span), stated and stated[1])


def _mention_pattern(names: Sequence[str]) -> re.Pattern[str]:
    """The longest name first, so that "cliff diving" is not read as "diving"."""
    spelt = [r"[\s_-]*".join(map(re.escape, name.split())) for name in sorted(names, key=len)[::-1]]
    # A letter alone is a name only where it cannot be the word "A".
    spelt += [rf"(?-i:{letter})(?=[\s*\"']*[:,)])" for letter in map(_letter, names) if letter]
    return re.compile(rf"(?<!\w)(?:{'|'.join(spelt)})(?!\w)", re.I)


def _letter(name: str) -> str | None:
    return found[1] if (found := re.fullmatch(r"Activity ([A-Z]+)", name)) else None


def _label(written: Any, names: Sequence[str]) -> int | None:
    if written is None:
        return 0 if len(names) == 1 else None
    if written in names:
        return names.index(written)
    plain = _plain(str(written))
    fits = [
        at for at, name in enumerate(names) if plain in map(_plain, (name, _letter(name) or name))
    ]
    return fits[0] if len(fits) == 1 else None


def _plain(name: str) -> str:
    return re.sub(r"[\s_\"'*.-]", "", name).casefold()


def _field(key: str) -> str | None:
    return next((name for name, keys in _KEYS.items() if re.fullmatch(keys, key, re.I)), None)


def _ends(span: re.Match[str]) -> tuple[str, str]:
    start, end = filter(None, span.groups())
    return start, end


def _seconds(written: Any) -> float:
    """From 12.5, "12.5 s" or "00:12.5"; NaN for anything else."""
    if isinstance(written, float):
        return written
    if not (found := re.fullmatch(rf"(-?)({_CLOCK}){_UNIT}", str(written).strip())):
        return math.nan
    seconds = sum(float(part) * 60**place for place, part in enumerate(found[2].split(":")[::-1]))
    return -seconds if found[1] else seconds


def _score(written: Any) -> float:
    """A number above 1 is a percentage."""
    if not (found := re.fullmatch(r"(\d*\.?\d+(?:e-\d+)?)\s*(%?)", str(written).strip())):
        return UNSTATED
    value = float(found[1])
    return min(value / 100, 1) if found[2] or value > 1 else value
