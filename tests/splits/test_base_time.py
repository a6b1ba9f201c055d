import math
from itertools import pairwise

from hypothesis import given
from hypothesis import strategies as st

from fpad_bench.data.records import Instance, Video
from fpad_bench.splits.base_time import Piece, base_pieces, lost_instances

BASE = {"a", "b"}
INSTANCES = st.builds(
    lambda start, length, label: Instance(start, start + length, label),
    st.integers(-3, 20),
    st.integers(1, 6),
    st.sampled_from("abn"),
)


def plain_pieces(video):
    """Every stretch between two cuts' edges that no cut reaches into, with all that it holds."""
    cuts = [one for one in video.instances if one.label not in BASE]
    edges = sorted({0, math.inf, *(max(time, 0) for cut in cuts for time in cut[:2])})
    for start, end in pairwise(edges):
        whole = sorted(
            one
            for one in video.instances
            if one.label in BASE and start <= max(one.start, 0) and one.end <= end
        )
        if whole and not any(cut.start < end and cut.end > start for cut in cuts):
            yield Piece(video.id, start, end, whole)


@given(st.lists(st.lists(INSTANCES, max_size=12), max_size=3))
def test_pieces_are_those_of_a_plain_search(lists):
    videos = [Video(str(at), None, None, tuple(held)) for at, held in enumerate(lists)]
    expected = [piece for video in videos for piece in plain_pieces(video)]
    assert base_pieces(videos[::-1], BASE) == expected
    had = sum(one.label == "a" for held in lists for one in held)
    kept = sum(one.label == "a" for piece in expected for one in piece.instances)
    assert lost_instances(videos, BASE)["a"] == (had - kept, had)


def test_an_instance_may_touch_a_cut_but_not_enter_it():
    before, inside, after = Instance(0, 2, "a"), Instance(3, 5, "a"), Instance(4, 6, "b")
    video = Video("v", None, None, (after, Instance(2, 4, "n"), inside, before))
    assert base_pieces([video], BASE) == [
        Piece("v", 0, 2, [before]),
        Piece("v", 4, math.inf, [after]),
    ]
