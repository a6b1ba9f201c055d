"""Whether the matcher can read a name, so that finding no overlap means something."""

from collections.abc import Sequence
from functools import cache

from fpad_bench.overlap.matcher.mentions import mentions
from fpad_bench.overlap.matcher.phrases import index
from fpad_bench.overlap.matcher.senses import senses_of
from fpad_bench.overlap.matcher.sentences import is_minor, key_of, said_words
from fpad_bench.overlap.matcher.words import base_form

_LEAST_UNDERSTOOD = 0.7


@cache
def is_understood(name: str) -> bool:
    """The lexicon holds the name, or over 2 in 3 of its words are English and it is no code."""
    if any(mention.extent == "whole" for mention in mentions(name)):
        return True
    words = [word for word in said_words(name) if not is_minor(word)]
    if any(character.isdigit() for character in name) and len(words) <= 2 and not mentions(name):
        return False
    words = [word for word in words if word.isalpha()]
    return 3 * sum(map(_is_english, words)) > 2 * len(words)


def is_english_list(names: Sequence[str]) -> bool:
    """In a German list, "Hut" and "Tag" are no English words, though WordNet has them."""
    return sum(map(is_understood, names)) >= _LEAST_UNDERSTOOD * len(names)


def _is_english(word: str) -> bool:
    """WordNet's abbreviations and proper names spell many foreign words: "les", "un", "mit"."""
    if word in index().words or key_of(word) in index().by_key:
        return True
    forms = ((base_form(word, pos), pos) for pos in "nvar")
    senses = ((form, sense) for form, pos in forms for sense in senses_of(form, pos))
    return len(word) > 2 and any(form in sense.synset.lemma_names() for form, sense in senses)
