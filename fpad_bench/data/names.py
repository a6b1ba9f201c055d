"""When two video ids, class names or subset names mean the same."""

import re
import unicodedata
from collections.abc import Container
from functools import lru_cache

VIDEO_SUFFIXES = (".mp4", ".avi", ".mkv", ".webm", ".mov", ".m4v", ".mpg", ".mpeg")
# Stored episodes hold ids with these suffixes, so only look-ups pass over them.
_RARE_SUFFIX = re.compile(r"\.(mts|m2ts|ts|wmv|flv|3gp|ogv|vob|mxf|y4m)$", re.IGNORECASE)
_PREFIXED_YOUTUBE_ID = re.compile(r"v_[A-Za-z0-9_-]{11}")
_INVISIBLE = re.compile(r"[\x00\u200b\ufeff]")
_SUBSETS = {"train": "training", "val": "validation", "valid": "validation", "testing": "test"}
SUBSET_ROLES = ("training", "validation", "test")


def canonical_id(name: str) -> str:
    """Without a video suffix or ActivityNet's `v_`.

    YouTube ids have 11 characters, and some, such as v_UmAH95xls, begin with `v_` themselves.
    """
    name = unicodedata.normalize("NFC", name).strip()  # macOS decomposes accents in file names.
    if name.lower().endswith(VIDEO_SUFFIXES):
        name = name.rpartition(".")[0]
    return name[2:] if _PREFIXED_YOUTUBE_ID.fullmatch(name) else name


def bare_id(video_id: str) -> str:
    """Without a suffix that `canonical_id` keeps, such as a camcorder's."""
    return _RARE_SUFFIX.sub("", video_id)


def find_id(video_id: str, known: Container[str]) -> str | None:
    """How `known` spells the id: as it is, with or without `v_`, or without its suffix."""
    spellings = (video_id, f"v_{video_id}", video_id.removeprefix("v_"), bare_id(video_id))
    return next((spelling for spelling in spellings if spelling in known), None)


def is_file_name(name: str) -> bool:
    """Whether the name stays inside a folder that it is joined to, on every platform."""
    return name not in ("", ".", "..") and not re.search(r"[/\\\x00-\x1f]|^[A-Za-z]:", name)


def label_key(label: str) -> str:
    """Equal for spellings that differ in case, spacing or a full stop, and for 7, 07 and 7.0."""
    visible = _INVISIBLE.sub("", unicodedata.normalize("NFKC", label))
    key = " ".join(visible.casefold().split()).removesuffix(".")
    whole_number = re.fullmatch(r"(\d+)(?:[.,]0*)?", key)
    return (whole_number[1].lstrip("0") or "0") if whole_number else key


@lru_cache
def subset_role(subset: str) -> str:
    """One spelling each for training, validation and test; other names stay."""
    subset = label_key(subset)
    return _SUBSETS.get(subset, subset)
