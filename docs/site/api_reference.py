"""A MkDocs hook that expands each list of names in api.md into those names' docstrings."""

import re
from pathlib import Path

from mkdocs.structure.pages import Page

STUB = Path(__file__).parents[2] / "fpad_bench" / "__init__.pyi"
NAMES = re.compile(r"^`\w+`(,\s`\w+`)*$", re.M)


def on_page_markdown(markdown: str, page: Page, **_: object) -> str:
    if page.file.src_uri != "api.md":
        return markdown
    imports = re.findall(r"from (\S+) import (\w+)", STUB.read_text())
    modules = {name: module for module, name in imports}

    def expand(names: re.Match[str]) -> str:
        return "\n\n".join(
            f"::: fpad_bench{modules[name]}.{name}" for name in re.findall(r"\w+", names[0])
        )

    return NAMES.sub(expand, markdown)
