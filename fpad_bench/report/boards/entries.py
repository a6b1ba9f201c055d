"""The runs of an entry, as `Result.entry` defines it, under the label that boards show."""

from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from fpad_bench.report.words import without_folders
from fpad_bench.results.conditions import RunKey
from fpad_bench.results.result import MethodInfo, Result, Run


@dataclass(eq=False)
class Entry:
    """A `blind` entry sees no content.

    Of the keys of `runs`, `published` are those that the package holds. `reruns` are the user's
    own runs of them. `replaced` are runs for which there is a newer one.
    """

    method: MethodInfo
    blind: bool
    label: str
    shares_name: bool = False
    runs: dict[RunKey, Run] = field(default_factory=dict)
    published: set[RunKey] = field(default_factory=set)
    reruns: dict[RunKey, Run] = field(default_factory=dict)
    replaced: list[Run] = field(default_factory=list)

    def varies(self, others: Iterable["Entry"]) -> bool:
        """Whether it is one of `others` with more settings changed."""
        changed = self.method.varied_settings.items()
        return any(one.method.varied_settings.items() < changed for one in self.kin(others))

    def is_tuned(self, others: Iterable["Entry"]) -> bool:
        """Whether it is one of several configurations that were tested, and not the default."""
        changed = self.method.varied_settings
        return bool(changed) and any(e.method.varied_settings != changed for e in self.kin(others))

    def kin(self, others: Iterable["Entry"]) -> list["Entry"]:
        """Those that are configurations of the same revision of its method."""
        own = self.method.name, self.method.revision
        return [one for one in others if (one.method.name, one.method.revision) == own]

    def results(self, keys: Iterable[RunKey]) -> list[Result]:
        return [self.runs[key].result for key in sorted(keys)]

    def add(self, run: Run, is_published: bool) -> None:
        """Published runs come first, and older ones before newer."""
        key = run.result.key
        place = self.reruns if key in self.published and not is_published else self.runs
        if key in place and place[key].result.metrics != run.result.metrics:
            self.replaced.append(place[key])
        place[key] = run
        if is_published:
            self.published.add(key)


def entries_of(runs: Iterable[Run], published: Collection[Path]) -> list[Entry]:
    """`blind` first. Entries that would share a label get a suffix, but for a published one."""
    entries: dict[str, Entry] = {}
    for run in sorted(runs, key=lambda r: (r.path not in published, r.result.created, r.result.id)):
        method = run.result.method
        fresh = Entry(method, is_blind(run.result), label_of(method))
        entries.setdefault(method.identity(), fresh).add(run, run.path in published)
    labels = Counter(entry.label for entry in entries.values())
    published_labels = Counter(entry.label for entry in entries.values() if entry.published)
    for identity, entry in entries.items():
        entry.shares_name = labels[entry.label] > 1
        if entry.shares_name and not (entry.published and published_labels[entry.label] == 1):
            entry.label += f" #{identity[:6]}"
    return sorted(entries.values(), key=lambda entry: (not entry.blind, entry.label))


def is_blind(result: Result) -> bool:
    return result.features is None


def label_of(method: MethodInfo, but: str = "") -> str:
    changed = [f"{name}={value}" for name, value in method.varied_settings.items() if name != but]
    return without_folders(f"{method.name} ({', '.join(changed)})" if changed else method.name)


def leakage_status(results: Sequence[Result]) -> str:
    """The worst of them. What sees no content has no backbone, and so no status."""
    if all(map(is_blind, results)):
        return "no features"
    statuses = {result.leakage.status for result in results}
    if worst := [status for status in ("overlapping", "unknown") if status in statuses]:
        return worst[0]
    weakest = min(results, key=lambda one: (not one.leakage.unreviewed, one.leakage.level))
    return weakest.leakage.label
