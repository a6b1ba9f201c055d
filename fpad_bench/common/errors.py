"""The one error that users are meant to see."""

from collections.abc import Iterable


class UserError(Exception):
    """A mistake that the user can mend. The message names the file, the place and the mend."""


def examples(items: Iterable[object], most: int = 5) -> str:
    """A few of the items for a message, and how many are left out."""
    texts = [str(item) for item in items]
    rest = f" and {len(texts) - most:,} more" if len(texts) > most else ""
    return ", ".join(texts[:most]) + rest
