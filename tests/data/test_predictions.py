import numpy as np
import pytest

from fpad_bench.common.errors import UserError
from fpad_bench.data.json_input import MAX_TEXT_BYTES
from fpad_bench.data.predictions import read_predictions

HEADER = "video,start,end,label,score\n"
ROWS = [("a", 1.5, 62.25, "High jump", 0.9), ("b", 0.0, 1234.5, "7", 0.25)]
SAVED = {
    "clean": HEADER + "a,1.5,62.25,High jump,0.9\nb,0,1234.5,7,0.25\n",
    "german Excel": "\ufeffsep=;\r\nVideo;Start;End;Label;Score;\r\n;;;;;\r\n"
    "a;1,5;62,25;High jump;0,9;\r\nb;0;1.234,5;7;0,25;\r\n",
    "title and other headings": "Start and end of each video\n\n"
    "Conf\tNote\tClass name\tVideo ID\tStart time (s)\tt_end\n"
    "90%\tok\tHigh jump \t a\t1.5 s\t62.25\n25%\t\t7\tb\t0\t1,234.5",
    "clock times": HEADER + "a,0:01.5,1:02.25,High jump,.9\rb,0:00:00,0:20:34.5,7,.25",
    "joined files": HEADER + "a,1.5,62.25,High jump,0.9\n" + HEADER + "b,0,1234.5,7,0.25",
    "spaces": '# my run\na  1.5 62.25 "High jump" 0.9\n\nb 0\t1234.5 7 2.5e-1 \n',
    "json": '{"results": {"a": [{"segment": ["1.5", 62.25], "label": "High jump", "score": 0.9}],'
    ' "c": [], "b": [{"segment": [0, 1234.5], "label": 7, "score": "0.25"}]}}',
}


@pytest.fixture
def read(tmp_path):
    def rows(text, name="p.txt"):
        (tmp_path / name).write_bytes(text.encode())
        found = read_predictions(tmp_path / name)
        videos = [found.video_names[code] for code in found.video]
        labels = [found.label_names[code] for code in found.label]
        return list(zip(videos, found.start, found.end, labels, found.score, strict=True))

    return rows


@pytest.mark.parametrize("form", SAVED)
def test_every_saved_form_reads_alike(read, form):
    assert read(SAVED[form]) == ROWS


def test_one_plain_number_settles_the_decimal_mark(read):
    assert read("a\t1,234\t71,760\t7\t0,9")[0][1:3] == (1.234, 71.76)
    assert read("a\t1,234\t71,760\t7\t0.9")[0][1:3] == (1234, 71760)


def detections(*segments):
    rows = ",".join(f'{{"segment": {each}, "label": "x", "score": 1}}' for each in segments)
    return f'{{"results": {{"z": [], "a": [{rows}]}}}}'


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (detections("[0, 1]", "[5, 2]"), "video a, segment 2: .* reversed"),
        (detections("[NaN, 1]"), "video a, segment 1: .* NaN"),
        (detections("[0, 1]", "[0, Infinity]"), "segment 2: .* infinite"),
        (detections("[0, 1, 2]"), "video a, segment 1: .* not a range"),
        (detections("[" * 100_000), "nested too deeply"),
        ('{"database": {}}', "expected detections"),
        (HEADER + "\na,1,2,x,inf", "line 3: .* infinite"),
        (HEADER + "a,1,5,2,5,x,1", "line 2: 7 values for the 5 columns"),
        (HEADER + 'a,1,"1,234",x,1', "may mean 1234 or 1.234"),
        (HEADER + "#NAME?,1,2,x,1", "spreadsheet has replaced the video"),
        (HEADER + "a,01:10:00,01:20:00,x,1\na,02:00:00,02:05:00,x,1", "hours:minutes"),
        ("video,start_frame,end_frame,label,score\na,1,2,x,1", "frame rate is not known"),
        ("video,start,start,end,label,score\na,1,2,3,x,1", "two columns are headed 'start'"),
        ("a n/a 2 7 0.5\nb 1 2 7 0.5", "line 1: start 'n/a' is not a number"),
        ("a 1 2 7 0.5\nb 1 2 7", "line 2: 4 values"),
    ],
    ids=lambda value: value[:30],
)
def test_refusals_name_the_place(read, text, message):
    with pytest.raises(UserError, match=message):
        read(text)


def test_workbooks_and_oversized_files_are_refused(read, tmp_path):
    with pytest.raises(UserError, match="CSV UTF-8"):
        read("PK", "p.xlsx")
    with (tmp_path / "big.json").open("wb") as file:
        file.truncate(MAX_TEXT_BYTES + 1)
    with pytest.raises(UserError, match="limit of 1,024 MiB"):
        read_predictions(tmp_path / "big.json")


@pytest.mark.parametrize("header", ["", HEADER])
@pytest.mark.parametrize("total", ["Total,4,6,16,1.5", "Celkem,4,6,16,1.5", "TOTAL:,,,,1.5"])
def test_a_total_row_is_no_detection(read, header, total):
    rows = header + "a,1,2,7,0.9\nb,3,4,9,0.6\n"
    assert read(rows + total) == read(rows)
    assert len(read(rows + "c,4,6,7,1.5")) == 3


def test_lines_are_counted_through_cells_of_several_lines(read):
    with pytest.raises(UserError, match="line 6: start 'x'"):
        read("Run 1\n" + HEADER.strip() + ',note\na,1,2,7,1,"one\n# two"\n\nb,x,2,7,1,')
    with pytest.raises(UserError, match="line 2: a quote is never closed"):
        read(HEADER + 'a,1,2,"7,1\nb,1,2,7,1')


def test_numbers_keep_every_digit(read):
    values = (np.random.default_rng(0).random(2000) * 100).tolist()
    rows = read(HEADER + "".join(f"a,0,{value},x,1\n" for value in values))
    assert [row[2] for row in rows] == values


@pytest.mark.parametrize(
    "text",
    [
        '{"results": {"a": [{"segment": [1, 2], "score": 0.5}], "b": []}}',
        '{"a": [{"segment": [1, 2], "score": 0.5, "label": "x"}], "b": []}',
        "video,start,end,score\na,1,2,0.5\nb",
        HEADER + "a,1,2,x,0.5\nb,,,,",
    ],
)
def test_proposals_need_no_label(tmp_path, text):
    (tmp_path / "p.txt").write_text(text)
    found = read_predictions(tmp_path / "p.txt", labelled=False)
    assert (found.video_names, found.label_names) == (["a", "b"], [""])
    assert (found.label.tolist(), found.end.tolist(), found.score.tolist()) == ([0], [2], [0.5])
