#!/usr/bin/env python3
"""Fit the weights of search's features (server/explore/src/search/features.rs) to the tuning questions.

usage: fit.py MODEL_HOME

It makes the labelled files as likely as it can under a softmax over each question's candidates, in both languages and
with and without the model. The cross-validated row scores each project with weights fitted to other projects. The
graph's features depend on the other weights, so run it again after copying new ones in. It needs numpy.
"""

import argparse
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean

import numpy as np
from harness import print_table
from numpy.typing import NDArray
from search import WHOLE_CORPUS_SETS, run_ablation

Array = NDArray[np.float64]
FIXED_SIGNALS = {"Names", "Role"}
FOLDS = 5
NEWTON_STEPS = 12
SHRINKAGE = 0.5
DISCOUNTS = 1 / np.log2(np.arange(2, 12))


@dataclass
class Case:
    setting: str
    project: str
    features: Array
    """A row for each candidate, a column for each feature that is fitted."""
    fixed: Array
    """Each candidate's score from the other features."""
    is_labelled: Array
    labels: int

    def scores(self, weights: Array) -> Array:
        return self.features @ weights + self.fixed

    def ndcg(self, weights: Array) -> float:
        gains = self.is_labelled[np.argsort(-self.scores(weights))][: len(DISCOUNTS)]
        return float(gains @ DISCOUNTS[: len(gains)] / DISCOUNTS[: self.labels].sum())


def gather(model_home: Path) -> tuple[list[Case], dict[str, float]]:
    """The cases, and today's weights."""
    cases = []
    weights: dict[str, float] = {}
    # With the model first, where every feature is present.
    for home, label in ((model_home, "with the model"), (None, "no model")):
        for name in [*WHOLE_CORPUS_SETS, "large"]:
            for answer in run_ablation(name, home, "--features"):
                rows, fixed = [], []
                for _, features in answer["weighed"]:
                    weights |= {
                        feature["name"]: feature["weight"]
                        for feature in features
                        if feature["signal"] not in FIXED_SIGNALS
                    }
                    values = {feature["name"]: feature["value"] for feature in features}
                    rows.append([values[feature] for feature in weights])
                    fixed.append(
                        sum(
                            feature["weight"] * feature["value"]
                            for feature in features
                            if feature["name"] not in weights
                        )
                    )
                is_labelled = np.array([path in answer["files"] for path, _ in answer["weighed"]], dtype=float)
                setting, project = f"{answer['language']}, {label}", f"{name}/{answer['in']}"
                table = np.array(rows).reshape(-1, len(weights))
                cases.append(Case(setting, project, table, np.array(fixed), is_labelled, len(answer["files"])))
    return cases, weights


def fit(cases: list[Case], weights: Array) -> Array:
    """By Newton's method, from `weights`."""
    for _ in range(NEWTON_STEPS):
        slope, curvature = SHRINKAGE * weights, SHRINKAGE * np.eye(len(weights))
        for case in (case for case in cases if case.is_labelled.any()):
            scores = case.scores(weights)
            odds = np.exp(scores - scores.max())
            beliefs = odds / odds.sum()
            centred = case.features - beliefs @ case.features
            slope -= case.is_labelled @ centred / case.is_labelled.sum()
            curvature += (centred.T * beliefs) @ centred
        weights = weights - np.linalg.solve(curvature, slope) / 2
    return weights


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("model_home", type=lambda path: Path(path).resolve())
    cases, today = gather(parser.parse_args().model_home)
    start = np.array(list(today.values()))
    fitted = fit(cases, start)
    print_table(
        ["feature", "today", "fitted"],
        [[name, f"{today[name]:.2f}", f"{new:.2f}"] for name, new in zip(today, fitted, strict=True)],
    )

    fold_of = {project: index % FOLDS for index, project in enumerate(sorted({case.project for case in cases}))}
    without = [fit([case for case in cases if fold_of[case.project] != fold], fitted) for fold in range(FOLDS)]
    settings = sorted({case.setting for case in cases})
    rows = []
    for label, by_fold in (("today", [start] * FOLDS), ("fitted", [fitted] * FOLDS), ("cross-validated", without)):
        scores = [(case.setting, case.ndcg(by_fold[fold_of[case.project]])) for case in cases]
        rows.append(
            [label, *(f"{fmean(score for name, score in scores if name == setting):.3f}" for setting in settings)]
        )
    print_table(["NDCG@10", *settings], rows)


if __name__ == "__main__":
    main()
