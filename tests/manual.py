"""Reads the manual's code blocks, and follows a page as its reader would."""

import re
import shlex
from contextlib import redirect_stdout
from io import StringIO
from pathlib import Path

ROOT = Path(__file__).parents[1]
BLOCK = r"^```(\w*)\n((?:(?!```).*\n)*)```\n"


def blocks(page, language=r"\w*"):
    every = re.findall(BLOCK, (ROOT / page).read_text(), re.M)
    return [code for kind, code in every if re.fullmatch(language, kind)]


def commands(page):
    return _commands_in("".join(blocks(page)))


def _commands_in(code):
    lines = re.findall(r"(?:^|bin/)fpad-bench (.*)", code.replace("\\\n", ""), re.M)
    return [shlex.split(re.sub(r" \[(--.*?)\]", r" \1", line), comments=True) for line in lines]


def steps(page):
    """Each command's words or Python block's code, with the `text` block right after it, or ""."""
    pattern = BLOCK + r"(?:\n```text\n((?:(?!```).*\n)*)```\n)?"
    for language, code, shown in re.findall(pattern, (ROOT / page).read_text(), re.M):
        if language == "python":
            yield code, shown
        elif language == "sh" and (found := _commands_in(code)):
            yield from ((words, "") for words in found[:-1])
            yield found[-1], shown


def assert_shows(shown, printed, figures=True):
    """The shown lines are printed in their order. `...` is any text, and spacing is free."""
    lines = (" ".join(line.split()) for line in printed.splitlines())
    for line in filter(None, (" ".join(line.split()) for line in shown.splitlines())):
        pattern = ".*".join(map(re.escape, line.split("...")))
        if not figures:
            pattern = re.sub(r"\d+", r"\\d+", pattern)
        found = line == "..." or any(re.fullmatch(pattern, one) for one in lines)
        assert found, f"The manual shows\n{line}\nbut the step printed\n{printed}"


def follow(cli, page, change=lambda step: step, figures=True):
    """Runs a page's steps, and compares their output. Gives how many outputs it compared.

    `change` gives the step to run in place of each, or None to skip it. Without `figures`, any
    numbers will do.
    """
    compared = 0
    for step, shown in steps(page):
        if not (step := change(step)):
            continue
        if isinstance(step, str):
            with redirect_stdout(StringIO()) as out:
                exec(step, {})
            printed = out.getvalue()
        else:
            status, out, err = cli(*step)
            assert status == 0, err
            printed = err + out + err  # Notes come before the answer, or after it.
        assert_shows(shown, printed, figures)
        compared += bool(shown)
    return compared


def only_with_output(page):
    """A `change` that skips the steps whose output the page does not show."""
    chosen = [step for step, shown in steps(page) if shown]
    return lambda step: step in chosen and step
