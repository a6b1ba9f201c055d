"""A class name, cut into words and WordNet compounds."""

import re
import unicodedata
from typing import NamedTuple

from fpad_bench.overlap.matcher.words import (
    FILLERS,
    FUNCTION_WORDS,
    apostrophe_lemmas,
    base_form,
    halves,
    is_gerund,
    is_known,
    respellings,
    root_noun,
    sense_count,
    stem,
)

_MAX_ALTERNATIVES = 4
_CAMEL_JOINT = re.compile(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})")
_BRACKETS = re.compile(r"[(\[](.*?)[)\]]")
_PARTICLES = frozenset({"up", "ups", "on", "in", "off", "out", "down"})


class Token(NamedTuple):
    """`words` as written, and `lemma`, the form to look up in WordNet."""

    words: tuple[str, ...]
    lemma: str


class Wording(NamedTuple):
    """One way to read a name, with the words of its brackets; "(not ...)" is `excluded`."""

    tokens: list[Token]
    qualifiers: list[Token]
    excluded: list[str]


def wordings(name: str) -> list[Wording]:
    asides = [words_of(aside) for aside in _BRACKETS.findall(name)]
    qualifiers = [token for words in asides if words[:1] != ["not"] for token in _join(words)]
    excluded = [word for words in asides if words[:1] == ["not"] for word in words[1:]]
    found = []
    for words in _alternatives(words_of(_BRACKETS.sub(" ", name)) or words_of(name)):
        found.append(_join(words))
        # "Riding horse" is a kind of horse, but also just what it says.
        found.append(_join(words, keep_verbs=True))
    unique = [tokens for at, tokens in enumerate(found) if tokens and tokens not in found[:at]]
    return [Wording(tokens, qualifiers, excluded) for tokens in unique]


def words_of(text: str) -> list[str]:
    text = "".join(c for c in unicodedata.normalize("NFKD", text) if not unicodedata.combining(c))
    text = _CAMEL_JOINT.sub(" ", text).casefold().replace("/", " or ").replace("&", " and ")
    return re.findall(r"[^\W_]+", re.sub(r"['\u2019](s\b)?", "", text))


def _alternatives(words: list[str]) -> list[list[str]]:
    """The name "catching or throwing frisbee" is catching frisbee, and throwing frisbee."""
    found = [words]
    for words in found:
        if "or" in words[1:-1] and len(found) < 2 * _MAX_ALTERNATIVES - 1:
            at = words.index("or", 1)
            left, right = words[:at], words[at + 1 :]
            if len(left) > 1 and is_gerund(left[0]) and is_gerund(right[0]):
                found += [left, right]
            else:
                found += [left + right[1:], left[:-1] + right]
    return [words for words in found if "or" not in words[1:-1]] or found[:1]


def _join(words: list[str], keep_verbs: bool = False) -> list[Token]:
    """Longest WordNet entries first, after unknown joined words have been taken apart."""
    tokens = []
    at = 0
    while at < len(words):
        is_verb = is_gerund(words[at]) and (keep_verbs or stem(words[at]) in FILLERS)
        longest = 1 if is_verb else min(4, len(words) - at)
        spans = (tuple(words[at : at + size]) for size in range(longest, 1, -1))
        entries = (Token(span, _entry(span)) for span in spans)
        token = next((entry for entry in entries if entry.lemma), None)
        tokens.append(token or _single(words[at]))
        at += len(token.words) if token else 1
    return tokens


def _single(word: str) -> Token:
    if is_known(word) or (is_gerund(word) and root_noun(word)):
        return Token((word,), word)
    parts = halves(word)
    if parts and (lemma := _entry(parts)):
        return Token(parts, lemma)
    is_joined = parts and min(map(len, parts)) > 3
    guesses = () if is_joined else respellings(word)
    return Token(parts or (word,), guesses[0] if guesses else word)


def _entry(words: tuple[str, ...]) -> str:
    """The noun or verb that these words spell together, or nothing."""
    if len(words) == 2 and is_gerund(words[0]) and words[1] in _PARTICLES:
        verb = f"{base_form(words[0], 'v')}_{words[1]}"
        return verb if sense_count(verb, "v") else ""
    if words[0] in FUNCTION_WORDS or words[-1] in FUNCTION_WORDS - _PARTICLES:
        return ""
    for joined in (joint.join(words) for joint in ("_", "-", "")):
        if base_form(joined, "n") or (is_gerund(words[-1]) and base_form(joined, "v")):
            return joined
    return apostrophe_lemmas().get(joined) or apostrophe_lemmas().get(joined.removesuffix("s"), "")
