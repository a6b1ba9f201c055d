"""Replies in the forms that models write, and their joining across windows."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from fpad_bench.methods.vlm.message import letter_names
from fpad_bench.methods.vlm.reading import read_reply
from fpad_bench.methods.vlm.windows import Row, joined, windows_of

LETTERS = letter_names(3)
A, B = (12, 18, 0, 0.5), (20, 25.5, 1, 0.5)


def read(text, names=LETTERS):
    return read_reply(text, names, length=90, step=1)


@pytest.mark.parametrize(
    "text",
    [
        '[{"activity": "Activity A", "start": 12, "end": 18}, '
        '{"activity": "Activity B", "start": 20, "end": 25.5}]',
        'Sure!\n```json\n[{"label": "A", "start_time": "00:12", "end_time": "00:18"},\n'
        '{"Label": "activity_b", "Start": "20 s", "End": "0:00:25.5"},\n]\n```',
        '{"results": [{"class": "A", "segment": [12, 18]}, {"class": "B", "time": "20-25.5"}]}',
        '{"Activity A": [[12, 18]], "B": [{"start": 20, "end": 25.5}], "Activity C": []}',
        "[{'activity': 'A', 'start': 12, 'end': 18}, {'activity': 'B', 'start': 20, 'end': 25.5}]",
        'Activity A: {"start": 12, "end": 18}\nActivity B: {"start": 20, "end": 25.5}',
        '[["Activity A", 12, 18], ["B", "0:20", 25.5, 0.5]]',
        "00:12 - 00:18: Activity A\n00:20 – 00:25.5: Activity B",
        "12-18 Activity A, 20-25.5 Activity B",
        "A: [12, 18]\nB: (20s, 25.5s)\nC: []",
        "**Activity A**\n- 12s to 18s\n\n**Activity B**\n1. 20.0 --> 25.5",
        "A man does Activity A between 12 and 18 seconds and Activity B from 20 to 25.5.",
        "Activity A starts at 12 s and ends at 18 s. From 20 until 25.5, we see activity B.",
        "Activity C does not occur from 0 to 90, but Activity A is at 12-18; Activity B: 20-25.5",
        "<think>Perhaps Activity C: 1-5?</think>Activity A: 12-18\nActivity B: 20-25.5",
        "Activity A: 12-18\nActivity B: 20-25.5\nActivity A: 12-18",
        "Activity A: 12-18. Activity B: 20-25.5. From 30 to 40 the crowd cheers.",
    ],
)
def test_each_form_gives_the_same_segments(text):
    assert read(text).rows == [A, B]


@pytest.mark.parametrize(
    "text",
    [
        "[]",
        "```json\n[ ]\n```",
        '{"segments": []}',
        "None.",
        "No",
        "There are no matching activities in this video.",
        "Activity A doesn't appear between 0 and 90 seconds.",
    ],
)
def test_nothing_found_is_an_answer(text):
    assert read(text) == ([], True, 0, 0)


@pytest.mark.parametrize(
    "text",
    [
        "",
        "I'm sorry, I cannot see images.",
        "A man is throwing a ball.",
        '[["Activity A", 0.0], ["Activity B", 0.0]]',
        "00:12 - 00:18",
        "Activity A: frames 12-18",
        "Activity A happens 2-3 times, for 1 to 2 minutes",
        "Activity A: 1,5 - 3,5",
        "<think>Activity A: 12-18",
        '[{"activity": "Activity Z", "start": 12, "end": 18}]',
        '[{"activity": "A", "start": 12000, "end": 18000}]',
        '[{"activity": "A", "start": NaN, "end": Infinity}]',
        "[" * 1100,
    ],
    ids=lambda text: text[:40],
)
def test_what_cannot_be_read_is_not_guessed(text):
    assert read(text)[:2] == ([], False)


def test_one_class_needs_no_name_but_takes_no_other():
    assert read("00:12 - 00:18", ["high jump"]).rows == [A]
    assert read('{"found": [{"start": 12, "end": 18}]}', ["high jump"]).rows == [A]
    assert not read('{"activity": "diving", "start": 12, "end": 18}', ["high jump"]).is_readable


def test_a_name_within_another_is_told_apart():
    assert read("Diving: 12-18\nCliffDiving: 20-25.5", ["diving", "cliff diving"]).rows == [A, B]


def test_odd_times_are_mended_or_dropped_and_counted():
    reading = read("A: 18-12\nB: 1:20 - 2:00\nC: 5-5\nC: 95-99")
    assert reading == ([A, (80, 90, 1, 0.5), (4.5, 5.5, 2, 0.5)], True, 1, 1)


@pytest.mark.parametrize(
    ("written", "score"), [("0.9", 0.9), ("85", 0.85), ('"1%"', 0.01), ('"high"', 0.5), ("0", 0)]
)
def test_the_score_is_the_stated_confidence(written, score):
    as_json = f'{{"activity": "A", "start": 12, "end": 18, "confidence": {written}}}'
    for text in (as_json, f"Activity A: 12-18 (confidence: {written})"):
        assert read(text).rows == [(12, 18, 0, score)]


WORDS = ["A", "Activity B", ":", "-", " ", "\n", "[", "]", "{", "}", ",", '"start":', '"end":']


@given(st.lists(st.sampled_from([*WORDS, '"label":', "0", "7", "1e999", "9" * 400, "null", "."])))
def test_any_reply_gives_valid_rows(words):
    for start, end, _, score in read("".join(words), LETTERS[:1]).rows:
        assert 0 <= start < end <= 90 and 0 <= score <= 1


@given(st.floats(0.01, 4000), st.floats(0.1, 8), st.integers(1, 64))
def test_windows_cover_the_query_once(duration, fps, most):
    windows = windows_of(duration, fps, most)
    assert [0, *(one.end for one in windows)] == [*(one.start for one in windows), duration]
    sizes = [len(one.times) for one in windows]
    assert max(sizes) <= most and max(sizes) - min(sizes) <= 1
    assert all(one.times[-1] < one.end for one in windows)


def test_only_segments_of_one_label_that_meet_at_a_border_are_joined():
    found = [
        [Row(7, 9, 0, 0.2), Row(5, 8, 1, 0.3), Row(8, 10, 2, 0.4)],
        [Row(0, 10, 0, 0.9), Row(0, 2, 1, 0.3), Row(1, 2, 2, 0.4)],
        [Row(0, 3, 0, 0.1), Row(0, 1, 2, 0.4)],
    ]
    assert sorted(joined(windows_of(30, 1, 10), found)) == [
        (5, 8, 1, 0.3),
        (7, 23, 0, 0.9),
        (8, 10, 2, 0.4),
        (10, 12, 1, 0.3),
        (11, 12, 2, 0.4),
        (20, 21, 2, 0.4),
    ]
