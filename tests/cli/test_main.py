import json
import subprocess
import sys

import pytest

from fpad_bench.cli.main import COMMANDS, parse
from tests.tiny import as_words


def imported_by(*words):
    command = [sys.executable, "-X", "importtime", "-m", "fpad_bench", *map(str, words)]
    log = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    return {line.rpartition("|")[2].strip() for line in log.splitlines()}


@pytest.mark.parametrize("word", ["--help", "list"])
def test_help_and_list_import_nothing_heavy(word):
    assert not imported_by(word) & {"numpy", "pandas", "torch", "nltk", "matplotlib"}


def test_only_learned_methods_import_torch(tiny):
    for words in (["run", "--model", "sliding-window", *as_words(tiny)], ["report", tiny["out"]]):
        assert "torch" not in imported_by(*words, "--out", tiny["out"])


@pytest.mark.parametrize("command", COMMANDS)
def test_every_command_has_help(command, capsys):
    with pytest.raises(SystemExit, match="0"):
        parse([command, "--help"])
    assert COMMANDS[command][:30] in capsys.readouterr().out


def test_list_names_what_other_commands_take(cli, tiny):
    found = json.loads(cli("list", "--data", tiny["data"], "--json")[1])
    assert found["datasets"]["tiny"]["present"]
    assert not found["datasets"]["thumos14"]["present"]
    assert "paper_11_9" in found["datasets"]["thumos14"]["splits"]
    assert "kinetics400" in found["vocabularies"]
    assert "dense" in cli("list")[1]
