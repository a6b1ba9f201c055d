"""Single words: base forms, joined words, misspellings, and how telling a word is."""

import math
import re
from collections import defaultdict
from functools import cache

from rapidfuzz import process
from rapidfuzz.distance import OSA, Indel

from fpad_bench.overlap.matcher.wordnet import wordnet

FUNCTION_WORDS = frozenset(
    """a an the some any one oneself and of on in at to into onto with without from for by through
    over off out up down as so that it its is be being your their his her my person people someone
    somebody something somewhere""".split()  # noqa: SIM905
)
# After the first kind of filler comes a thing; after the second, a thing or a deed.
HANDLING = frozenset({"play", "use"})
FILLERS = HANDLING | {"do", "get", "go", "perform", "practic", "practis"}
_AMBIGUOUS = 6
_SHORTEST_MISSPELLING = 6


def sense_count(lemma: str, parts_of_speech: str = "nv") -> int:
    return sum(len(wordnet().offsets(lemma, pos)) for pos in parts_of_speech)


@cache
def base_form(word: str, pos: str) -> str | None:
    """Of several, the one with most senses: "swinging" is from "swing", not "swinge"."""
    forms = wordnet().base_forms(word, pos)
    if f"{word[:-3]}e" in forms and re.fullmatch(r"[^aeiou]*[aeiou][^aeiouwxy]ing", word):
        return f"{word[:-3]}e"  # "Taping" is from "tape", for "tap" would double its p.
    return max(forms, key=lambda form: sense_count(form, pos), default=None)


@cache
def is_known(word: str) -> bool:
    return any(base_form(word, pos) for pos in "nvar")


@cache
def is_gerund(word: str) -> bool:
    if not word.endswith("ing"):
        return False
    verb = base_form(word, "v")
    return verb != word if verb else len(word) > 6 and not word.endswith("thing")


@cache
def stem(word: str) -> str:
    """What a word's inflections share. Unlike Porter's stems, "recorder" stays off "record"."""
    if word.endswith("ed") and sense_count(word, "a"):
        return word  # Mixed martial arts involve no mixing.
    if is_gerund(word):
        base = base_form(word, "v") or re.sub(r"([^aeioulsf])\1$", r"\1", word[:-3])
    else:
        base = base_form(word, "n") or base_form(word, "v") or word.removesuffix("s")
    if base.endswith("s") and base_form(word, "n") == word and sense_count(word[:-1]):
        base = base if base.endswith("ss") else base[:-1]
    return without_final_e(base)


def without_final_e(stem: str) -> str:
    """Short words keep it, since "tape" is not "tap"."""
    return stem.removesuffix("e") if len(stem) > 5 else stem


def root_noun(gerund: str) -> str | None:
    """For a verb that WordNet lacks, the noun that it is made from: "trampolining"."""
    return next(
        (noun for noun in (stem(gerund), f"{stem(gerund)}e") if sense_count(noun, "n")), None
    )


def telling(word: str) -> float:
    """1 for a word with one sense or none, falling towards 0 as the senses multiply."""
    return 1 / (1 + math.log(max(_senses(word), 1)) / 2)


def is_ambiguous(word: str) -> bool:
    """Whether it has too many senses to stand for one activity without context, as "bridge" has."""
    return _senses(word) >= _AMBIGUOUS


@cache
def _senses(word: str) -> int:
    return sum(sense_count(base_form(word, pos) or "", pos) for pos in "nv")


@cache
def halves(word: str) -> tuple[str, str] | None:
    """The two words that were written as one: "shotput", "jetskiing", "haircut"."""

    def commonness(half: str) -> int:
        return sum(sense_count(base_form(half, pos) or "", pos) for pos in "nva")

    cuts = [(word[:at], word[at:]) for at in range(3, len(word) - 1)]
    cuts = [cut for cut in cuts if len(cut[1]) > 2 or cut[1] == "up"]
    cuts = [cut for cut in cuts if is_known(cut[0]) and is_known(cut[1]) and cut[1] != "ing"]
    return max(cuts, key=lambda cut: min(map(commonness, cut)), default=None)


def misspells(word: str, other: str) -> bool:
    """One slip apart, or two that change only vowels and doubled letters."""
    if len(word) < _SHORTEST_MISSPELLING or word[0] != other[0]:
        return False
    slips = OSA.distance(word, other, score_cutoff=2)
    return slips == 1 or (slips == 2 and _consonants(word) == _consonants(other))


def misspells_short(word: str, other: str) -> bool:
    """A short word has many neighbours, so only one vowel or doubled letter may differ."""
    is_near = len(word) == 5 and word[0] == other[0] and OSA.distance(word, other) == 1
    return is_near and _consonants(word) == _consonants(other)


def is_slip(word: str, other: str) -> bool:
    """A vowel or a doubled letter left out, which may well make another word: "dying hair"."""
    return Indel.distance(word, other) == 1 and _consonants(word) == _consonants(other)


@cache
def respellings(word: str) -> tuple[str, ...]:
    """The WordNet words that an unknown word may misspell, likeliest first."""
    if is_known(word) or len(word) < _SHORTEST_MISSPELLING:
        return ()
    candidates = _spellings(word[0], word.endswith("ing"))
    near = process.extract(word, candidates, scorer=OSA.distance, score_cutoff=2, limit=None)
    return tuple(
        found
        for found, _, _ in sorted(near, key=lambda hit: (hit[1], telling(hit[0]), hit[0]))
        if misspells(word, found) or misspells(word, found + "s")
    )


@cache
def apostrophe_lemmas() -> dict[str, str]:
    """WordNet entries such as "jack-o'-lantern", by their letters."""
    marked = (lemma for lemma in wordnet().lemmas_known() if "'" in lemma)
    return {re.sub(r"'s(?![a-z])|[\W_]", "", lemma): lemma for lemma in marked}


def _consonants(word: str) -> str:
    return re.sub(r"[aeiou]|(.)(?=\1)", "", word)


@cache
def _spellings(letter: str, gerunds: bool) -> list[str]:
    lemmas = _lemmas_by_letter()[letter]
    if not gerunds:
        return lemmas
    verbs = [lemma for lemma in lemmas if wordnet().offsets(lemma, "v")]
    forms = [verb.removesuffix("e") + "ing" for verb in verbs]
    return sorted({*forms, *(word for word in lemmas if word.endswith("ing"))})


@cache
def _lemmas_by_letter() -> dict[str, list[str]]:
    lemmas = defaultdict(list)
    for lemma in filter(str.isalpha, wordnet().lemmas_known()):
        lemmas[lemma[0]].append(lemma)
    return lemmas
