from matplotlib.figure import Figure

from fpad_bench.report.timeline import TRUTH, Bar, draw_timeline


def test_overlapping_bars_do_not_hide_each_other_and_names_stay_text(tmp_path):
    figure = Figure()
    axes = figure.subplots()
    rows = [("$\\oops$", [Bar(1, 4, TRUTH)]), ("found", [Bar(1, 5), Bar(4, 8), Bar(5, 9)])]
    draw_timeline(axes, [*rows, ("empty", [])], 10)
    figure.savefig(tmp_path / "timeline.png")
    truth, first, second, third = axes.patches
    assert (truth.get_x(), truth.get_width()) == (1, 3)
    assert first.get_y() + first.get_height() < second.get_y()
    assert third.get_y() == first.get_y()
