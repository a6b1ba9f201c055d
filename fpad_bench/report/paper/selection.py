"""The user's choice of methods, names, metrics, splits and shots, for a paper."""

from collections.abc import Sequence
from difflib import get_close_matches

import msgspec

from fpad_bench.common.errors import UserError, examples
from fpad_bench.report.boards.board import Board, board_of, split_families
from fpad_bench.report.boards.experiments import Experiment
from fpad_bench.report.boards.metric import metric_named
from fpad_bench.report.words import splits_name


class Selection(msgspec.Struct, frozen=True, omit_defaults=True):
    """An empty list chooses everything. A method is `LABEL` or `LABEL=NEW NAME`."""

    methods: list[str] = []
    metrics: list[str] = []
    splits: list[str] = []
    shots: list[int] = []
    significance: bool = False
    #: These two choose the boards of the whole report.
    benchmarks: list[str] = []
    everything: bool = False

    def apply(self, experiments: Sequence[Experiment]) -> dict[str, str]:
        """Mark the chosen entries and metrics, and rename. Gives the old labels' new names."""
        self._refuse_absent(experiments)
        labels = list(dict.fromkeys(one.label for each in experiments for one in each.entries))
        names = dict(_method_and_name(text, labels) for text in self.methods)
        final = [names.get(label, label) for label in labels]
        if twice := sorted({name for name in final if final.count(name) > 1}):
            raise UserError(f"Two methods would be named {examples(twice)}. Give another name.")
        for experiment in experiments:
            experiment.chosen_metrics = list(dict.fromkeys(map(metric_named, self.metrics)))
            experiment.marks_significance = self.significance
            if names:
                held = {entry.label: entry for entry in experiment.entries}
                experiment.chosen_entries = [held[label] for label in names if label in held]
                for label, entry in held.items():
                    entry.label = names.get(label, label)
        return names

    def boards(self, experiment: Experiment, boards: Sequence[Board]) -> list[Board]:
        """The columns of a paper's table, in the order chosen."""
        chosen = [board for board in boards if not board.is_part]
        if self.splits:
            held = {key[:2] for entry in experiment.entries for key in entry.runs}
            choices = _split_choices(experiment)
            chosen = [
                board_of(experiment, shots, splits)
                for splits in filter(None, (choices.get(name.casefold()) for name in self.splits))
                for shots in sorted({shots for split, shots in held if split in splits})
            ]
        if self.shots:
            places = list(dict.fromkeys(board.splits_name for board in chosen))
            chosen = sorted(
                (board for board in chosen if board.shots in self.shots),
                key=lambda board: (places.index(board.splits_name), self.shots.index(board.shots)),
            )
        entries = experiment.main_entries
        filled = (board for board in chosen if any(row.entry in entries for row in board.rows))
        return list({board.title: board for board in filled}.values())

    def _refuse_absent(self, experiments: Sequence[Experiment]) -> None:
        results = [run.result for experiment in experiments for run in experiment.runs]
        choices = {name for experiment in experiments for name in _split_choices(experiment)}
        for name in self.splits:
            if name.casefold() not in choices:
                raise _absent("split", name, sorted({result.split.name for result in results}))
        shots = sorted({result.episodes.shots for result in results})
        if absent := [number for number in self.shots if number not in shots]:
            raise UserError(f"No result has {absent[0]} shots. They have {examples(shots)}.")
        kinds = dict.fromkeys(kind for result in results for kind in result.metrics.named)
        for name in self.metrics:
            if not any(map(metric_named(name).scores, results)):
                raise UserError(
                    f"No result has the metric {name}. They have: {examples(kinds, 20)}."
                )


def _split_choices(experiment: Experiment) -> dict[str, list[str]]:
    """A split by its name, and a family by its own or as tables write it."""
    choices: dict[str, list[str]] = {}
    for family, names in split_families(experiment).items():
        choices |= {family: names, splits_name(names): names} | {name: [name] for name in names}
    return {name.casefold(): splits for name, splits in choices.items()}


def _method_and_name(text: str, labels: Sequence[str]) -> tuple[str, str]:
    """A label may hold `=` itself, as in `fpad (steps=10)`."""
    parts = text.split("=")
    for cut in range(len(parts), 0, -1):
        label, name = "=".join(parts[:cut]).strip(), "=".join(parts[cut:]).strip()
        alike = [one for one in labels if one.casefold() == label.casefold()]
        if label in labels or len(alike) == 1:
            label = label if label in labels else alike[0]
            return label, name or label
    raise _absent("method", parts[0], labels)


def _absent(noun: str, name: str, present: Sequence[str]) -> UserError:
    nearest = dict.fromkeys([*get_close_matches(name, present), *present])
    return UserError(f"No result has the {noun} {name!r}. They have: {examples(nearest, 20)}.")
