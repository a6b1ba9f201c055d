"""The sentences that stand for a class name. None holds knowledge of a particular class."""

import re

_TEMPLATES = ("{}", "a video of {}", "a person doing {}")


def prompts_for(name: str) -> list[str]:
    words = re.sub(r"(?<=[a-z])(?=[A-Z])|[_\s]+", " ", name).strip().lower()
    return [template.format(words) for template in _TEMPLATES]
