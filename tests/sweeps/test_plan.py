import pytest

from fpad_bench import UserError
from fpad_bench.splits.split import load_split
from fpad_bench.sweeps.plan import read_plan

START = 'methods = "tests.runs.odd_methods:Fragile"\ndatasets = "toy"\n'


@pytest.fixture
def plan(tmp_path):
    def read(text):
        (tmp_path / "plan.toml").write_bytes(text.encode())
        return read_plan(tmp_path / "plan.toml")

    return read


def test_grids_start_from_the_top_and_multiply(plan):
    specs = plan(START + "seeds = [0, 1]\n[[grid]]\nshots = [1, 5]\n[[grid]]\nseeds = 7")
    assert [(one.seed, one.episode_spec.shots) for one in specs] == [
        (0, 1),
        (0, 5),
        (1, 1),
        (1, 5),
        (7, 1),
    ]


def test_a_list_is_one_value_for_a_setting_that_takes_lists(plan):
    specs = plan(START + 'settings = { fault = ["a", "b"], spans = [1, 2] }')
    assert [one.settings for one in specs] == [{"fault": f, "spans": [1, 2]} for f in "ab"]
    assert len(plan(START + "settings.spans = [[1, 2], [3]]")) == 2


def test_keys_as_people_type_them(plan):
    typed = '\ufeffModel = ["tests.runs.odd_methods:Fragile"]\r\nData_Set = "toy"\r\nSHOT = 5\r\n'
    assert plan(typed) == plan(START + "shots = [5]")


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("", "give methods and datasets"),
        ("methods = blind", "line 1"),
        (START + "sheds = 1", "Did you mean seeds"),
        (START + 'shots = "1, 5"', "square brackets"),
        (START + "seeds = []", "empty"),
        (START + "seed = 1\nseeds = 2", "twice"),
        (START + "[[grid]]\nways = 2\n[[grid]]\nsettings.falt = 1", "grid 2.*no setting falt"),
        (START + "settings.fault = [1]", "fault = .1.: Expected `str`"),
        (START + f"seeds = {list(range(9999))}\nshots = {list(range(9999))}", "10,000 runs"),
    ],
    ids=range(9),
)
def test_mistakes_are_named(plan, text, words):
    with pytest.raises(UserError, match=f"plan.toml.*{words}"):
        plan(text)


@pytest.mark.parametrize("name", ["paper", "multithumos", "activitynet_blind"])
def test_built_in_plans_name_published_splits(name):
    for dataset, split in {(spec.dataset, spec.split) for spec in read_plan(name)}:
        assert load_split(dataset, split).name == split
