"""Scores a call graph against the targets that a compiler resolved.

An edge is {"file", "line", "name", "target_file", "target_line"}. Paths are relative to the corpus root, lines start
at 1, `line` is that of the callee's name and `target_line` that of the target's name.

A truth row is one call site:
  file, name, kind   `kind` is function, method or constructor
  first, line        the first line of the call expression and the line of the name; an edge may give any in between
  targets            [file, first line, last line] spans that all stand for the one correct target, each from its doc
                     comment or attributes to its name; empty for an external call, where any edge is wrong
  aliases            optional: other names of the callee, such as the declared name of a renamed import
  neutral            optional: spans where an edge is neither correct nor wrong, such as a callback field

Edges at sites that the truth lacks are ignored. Each wrong target at a site counts, and duplicates count once.
"""

import random
import re
from collections import defaultdict
from dataclasses import dataclass, field
from typing import Any

Row = dict[str, Any]


def strip_qualifier(name: str) -> str:
    """`Vec::new` and `this.save` name the callees `new` and `save`."""
    return re.split(r"::|\.", name)[-1].removeprefix("r#").removeprefix("#")


def contains_line(spans: list[tuple[str, int, int]], file: str, line: int) -> bool:
    return any(span_file == file and first <= line <= last for span_file, first, last in spans)


def format_site(site: Row) -> str:
    target = "{0}:{2}".format(*site["targets"][0]) if site["targets"] else "external"
    return f"{site['file']}:{site['line']} {site['name']} -> {target}"


@dataclass
class CallScore:
    sites: list[Row]
    true_positives: set[int] = field(default_factory=set)
    """Indexes into `sites`."""
    false_positives: set[tuple[int, str, int]] = field(default_factory=set)
    """An index into `sites`, and the predicted file and line."""

    @property
    def internal_sites(self) -> set[int]:
        return {index for index, site in enumerate(self.sites) if site["targets"]}

    def compute_rates(self) -> tuple[float, float, float]:
        """Return the precision, recall and F1."""
        correct_count = len(self.true_positives)
        predicted_count = correct_count + len(self.false_positives)
        expected_count = len(self.internal_sites)
        return (
            correct_count / max(predicted_count, 1),
            correct_count / max(expected_count, 1),
            2 * correct_count / max(predicted_count + expected_count, 1),
        )

    def print_misses(self, limit: int) -> None:
        """Print a sample of at most `limit` false negatives, and one of false positives."""
        generator = random.Random(0)
        false_negatives = sorted(self.internal_sites - self.true_positives)
        for index in sorted(generator.sample(false_negatives, min(limit, len(false_negatives)))):
            print("missed", format_site(self.sites[index]))
        false_positives = sorted(self.false_positives)
        for index, file, line in sorted(generator.sample(false_positives, min(limit, len(false_positives)))):
            print("wrong ", format_site(self.sites[index]), f"(predicted {file}:{line})")


def score_calls(sites: list[Row], edges: list[Row]) -> CallScore:
    sites_by_name: dict[tuple[str, str], list[int]] = defaultdict(list)
    for index, site in enumerate(sites):
        for name in {site["name"], *site.get("aliases", [])}:
            sites_by_name[site["file"], strip_qualifier(name)].append(index)
    score = CallScore(sites)
    for edge in edges:
        if not edge.get("target_file"):
            continue
        target_file = edge["target_file"].removeprefix("./")
        candidates = [
            index
            for index in sites_by_name.get((edge["file"].removeprefix("./"), strip_qualifier(edge["name"])), [])
            if sites[index]["first"] <= edge["line"] <= sites[index]["line"]
        ]
        correct_sites, neutral_sites = (
            [
                index
                for index in candidates
                if contains_line(sites[index].get(key, []), target_file, edge["target_line"])
            ]
            for key in ("targets", "neutral")
        )
        if correct_sites:
            # An edge on a name's own line does not count for later calls of that name in the same chain.
            same_line_sites = [index for index in correct_sites if sites[index]["line"] == edge["line"]]
            score.true_positives.update(same_line_sites or correct_sites)
        elif candidates and not neutral_sites:
            first_site = min(candidates, key=lambda index: sites[index]["line"])
            score.false_positives.add((first_site, target_file, edge["target_line"]))
    return score
