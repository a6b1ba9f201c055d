import pytest

from fpad_bench.common.errors import UserError
from fpad_bench.overlap.class_lists import read_class_list
from fpad_bench.overlap.vocabularies import (
    Vocabulary,
    load_vocabularies,
    load_vocabulary,
    vocabulary_names,
)

NAMES = ["Biking", "High jump", "Rolling it, so it falls", "3x3 (basketball)"]


def listed(tmp_path, text):
    path = tmp_path / "classes.txt"
    path.write_bytes(text.encode())
    return read_class_list(path)


@pytest.mark.parametrize(
    ("top", "line"),
    [
        ("", "{name}\n"),
        ("\ufeff", " {name} \r\n\r\n"),
        ("# my classes\nClass name\n", "{name}\n"),
        ("", "{at} {name}\n"),
        ("My classes\n", "{at}. {name}\n"),
        ("", "c00{at} {name}\n"),
        ("", "- {name}\n"),
        ("", '"{name}"\n'),
        ("", "{name}\t{at}\n"),
        ("", "{name};;\n"),
        ("id,name\n", '{at},"{name}"\n'),
        ("Sheet 1;;\n;;\nid;Label;source\n", "{at};{name};web\n"),
        ("Nr;Klasse\n", "{at};{name}\n"),
    ],
)
def test_lists_read_the_same_however_they_are_saved(tmp_path, top, line):
    text = top + "".join(line.format(at=at, name=name) for at, name in enumerate(NAMES))
    assert listed(tmp_path, text) == NAMES


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("\n\n", "no class names"),
        ("0\n1\n", "no column holds"),
        ('["a", "b"]', "not a plain list"),
        ("biking, diving, rowing", "one name a line"),
        ("biking\tsport\ncooking\thome\n", "2 columns"),
        ("1 biking\n2 diving\nrowing\n", "'rowing'"),
        ("x" * 201, "at most 200"),
    ],
)
def test_unclear_lists_are_refused(tmp_path, text, cause):
    with pytest.raises(UserError, match=cause):
        listed(tmp_path, text)


@pytest.mark.parametrize("name", vocabulary_names())
def test_built_in_lists_hold_the_public_classes(real_data, name):
    file = "multithumos/class_list.txt" if name == "multithumos" else f"class_names/{name}.txt"
    assert load_vocabulary(real_data / file) == load_vocabulary(name)
    assert load_vocabulary(name).source


def test_names_as_people_type_them():
    assert load_vocabulary("Sports-1M").name == "sports1m"
    assert load_vocabulary("K700").name == "kinetics700"
    with pytest.raises(UserError, match="kinetics400"):
        load_vocabulary("kinetics")


def test_lists_with_one_file_name_stay_apart():
    one, other = Vocabulary("labels.txt", ("a",)), Vocabulary("labels.txt", ("b",))
    assert [found.name for found in load_vocabularies([one, other, one])] == [
        "labels.txt",
        "labels.txt-2",
    ]
