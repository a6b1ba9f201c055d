"""A MkDocs hook that brings in the files outside docs/ that the pages link to.

Pages link by their paths in the repository, so that they also work as plain Markdown.
"""

import posixpath
import re
import shutil
from pathlib import Path

from mkdocs.config.defaults import MkDocsConfig
from mkdocs.structure.files import File, Files
from mkdocs.structure.pages import Page

from fpad_bench.common.project import LEADERBOARD_IN_MANUAL, REPOSITORY

ROOT = Path(__file__).resolve().parents[2]
DOCS, LEADERBOARD = ROOT / "docs", ROOT / "reports" / "leaderboard"
LINK = re.compile(r"(?<=\]\()(?!\w+:)[^)#\s]+")


def on_config(config: MkDocsConfig) -> None:
    config.repo_url = REPOSITORY or None
    config.repo_name = "The code"


def on_files(files: Files, config: MkDocsConfig) -> None:
    unread = list(files.documentation_pages())
    while unread:
        page = unread.pop()
        for link in LINK.findall(page.content_string):
            path = _target(page, link)
            if path.is_file() and not files.get_file_from_path(_place(path)):
                files.append(file := File.generated(config, _place(path), abs_src_path=str(path)))
                unread += [file] if file.is_documentation_page() else []


def on_page_markdown(markdown: str, page: Page, **_: object) -> str:
    def relink(link: re.Match[str]) -> str:
        path = _target(page.file, link[0])
        if not path.is_file():
            return link[0]  # MkDocs reports it.
        return posixpath.relpath(_place(path), posixpath.dirname(page.file.src_uri) or ".")

    return LINK.sub(relink, markdown)


def on_post_build(config: MkDocsConfig) -> None:
    # Copied whole, or MkDocs would turn its Markdown tables into pages.
    copy = Path(config.site_dir, LEADERBOARD_IN_MANUAL)
    shutil.copytree(LEADERBOARD, copy, dirs_exist_ok=True)
    page = (copy / "index.html").read_text("utf-8")
    way_back = '<a href="../index.html">Manual</a>'
    (copy / "index.html").write_text(page.replace("<!-- manual -->", way_back), "utf-8")


def _target(page: File, link: str) -> Path:
    return (Path(str(page.abs_src_path)).parent / link).resolve()


def _place(path: Path) -> str:
    """A file's path in the site."""
    if path == ROOT / "README.md":
        return "index.md"
    if path.is_relative_to(LEADERBOARD) and path.suffix != ".md":
        return f"{LEADERBOARD_IN_MANUAL}/{path.relative_to(LEADERBOARD).as_posix()}"
    return path.relative_to(DOCS if path.is_relative_to(DOCS) else ROOT).as_posix()
