import subprocess
import sys

from fpad_bench.data.cards import CARDS, card_of, video_owner
from fpad_bench.metrics.scores import THRESHOLDS


def test_a_card_gives_the_title_and_thresholds_of_any_data_set(tmp_path):
    (tmp_path / "goats").mkdir()
    (tmp_path / "goats" / "dataset.json").write_text('{"title": "Goats at home"}')
    titles = [card_of(name, tmp_path).title for name in ("goats", "absent", "toy", "multithumos")]
    assert titles == ["Goats at home", "absent", "toy (synthetic)", "MultiTHUMOS"]
    assert card_of("goats", tmp_path).tiou == CARDS["thumos14"].tiou == (0.3, 0.4, 0.5, 0.6, 0.7)
    assert CARDS["activitynet12"].tiou == tuple(n / 100 for n in range(50, 100, 5))


def test_data_sets_that_share_videos_have_one_owner():
    assert video_owner("multithumos") == video_owner("thumos14") != video_owner("activitynet13")
    assert video_owner("activitynet12") == "activitynet13"
    assert video_owner("goats") == "goats"
    assert all(card.citation and video_owner(name) in CARDS for name, card in CARDS.items())


def test_results_hold_the_thresholds_of_every_card():
    assert all(set(card.tiou) <= set(THRESHOLDS) for card in CARDS.values())


def test_cards_load_no_numpy():
    code = "import sys, fpad_bench.data.cards; sys.exit('numpy' in sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)
