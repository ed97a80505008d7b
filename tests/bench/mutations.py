#!/usr/bin/env python3
"""Score `cairn check` against rustc and tsc, on seeded mutations of declarations.

A mutation is detected if cairn reports an error at a file and line where the compiler reports one.
The compiler's errors are cached, so only the first run of a corpus and seed compiles anything.
"""

import argparse
import json
import sys
from collections import defaultdict
from dataclasses import dataclass

from compilers import CompilerError
from corpus import CORPORA
from harness import Cairn, open_corpus, print_table
from mutation_operators import Mutation
from mutation_truth import apply_mutation, sample_mutations

DEFAULT_CORPORA = ["hyperfine", "ripgrep", "mdbook", "hardhat", "redocly", "tldraw-editor"]
COLUMNS = ["rejected", "detected", "compiler's lines named", "cairn's lines unconfirmed", "accepted but reported"]
Location = tuple[str, int]


@dataclass
class MutationResult:
    mutation: Mutation
    expected_errors: dict[Location, str]
    actual_errors: dict[Location, str]

    @property
    def matched_locations(self) -> set[Location]:
        return self.expected_errors.keys() & self.actual_errors.keys()


def find_cairn_errors(cairn: Cairn) -> dict[Location, str]:
    """Return the code and message of each error site that `cairn check` reports."""
    process = cairn.run("--json", "check", check=False)
    report = json.loads(process.stdout) if process.returncode in (0, 1) and process.stdout else {}
    if "diagnostics" not in report:
        sys.exit(f"`cairn check` exited with {process.returncode}:\n{process.stdout}{process.stderr}")
    return {
        (site["file"], site["line"]): f"{diagnostic['code']}: {diagnostic['message']}"
        for diagnostic in report["diagnostics"]
        if diagnostic["severity"] == "error"
        for site in diagnostic["sites"]
    }


def check_mutation(cairn: Cairn, mutation: Mutation, errors: list[CompilerError]) -> MutationResult:
    expected_errors = {(error.file, error.line): f"{error.code}: {error.message}" for error in errors}
    with apply_mutation(cairn.root, mutation):
        return MutationResult(mutation, expected_errors, find_cairn_errors(cairn))


def format_share(count: int, total: int) -> str:
    return f"{count} of {total} ({count / total:.0%})" if total else ""


def summarize_results(results: list[MutationResult]) -> list[object]:
    """Return a cell for each of `COLUMNS`."""
    rejected = [result for result in results if result.expected_errors]
    accepted = [result for result in results if not result.expected_errors]
    matched_count = sum(len(result.matched_locations) for result in rejected)
    actual_count = sum(len(result.actual_errors) for result in rejected)
    return [
        len(rejected),
        format_share(sum(bool(result.matched_locations) for result in rejected), len(rejected)),
        format_share(matched_count, sum(len(result.expected_errors) for result in rejected)),
        format_share(actual_count - matched_count, actual_count),
        format_share(sum(bool(result.actual_errors) for result in accepted), len(accepted)),
    ]


def print_disagreement(corpus_name: str, result: MutationResult) -> None:
    if result.matched_locations or not (result.expected_errors or result.actual_errors):
        return
    label = "missed" if result.expected_errors else "accepted but reported"
    mutation = result.mutation
    print(f"{label}: {corpus_name}: {mutation.kind} in {mutation.file}, bytes {mutation.start}..{mutation.end}")
    for tool, errors in (("compiler", result.expected_errors), ("cairn", result.actual_errors)):
        for (file, line), message in list(errors.items())[:3]:
            print(f"    {tool}: {file}:{line}: {message[:200]}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("corpora", nargs="*", default=DEFAULT_CORPORA, metavar="CORPUS")
    parser.add_argument("--count", type=int, default=50, help="the number of rejected mutations of each corpus")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument(
        "--misses", action="store_true", help="list the mutations on which cairn and the compiler disagree"
    )
    arguments = parser.parse_args()
    if unknown_names := set(arguments.corpora) - CORPORA.keys():
        parser.error(f"not in corpora.json: {', '.join(sorted(unknown_names))}")

    results_by_corpus: dict[str, list[MutationResult]] = defaultdict(list)
    results_by_kind: dict[str, list[MutationResult]] = defaultdict(list)
    for name in arguments.corpora:
        sample = sample_mutations(name, arguments.count, arguments.seed)
        with open_corpus(name) as cairn:
            for mutation, errors in sample.items():
                result = check_mutation(cairn, mutation, errors)
                results_by_corpus[name].append(result)
                results_by_kind[mutation.kind].append(result)
                if arguments.misses:
                    print_disagreement(name, result)
    results_by_corpus["all"] = [result for results in results_by_kind.values() for result in results]
    for label, groups in (("kind", sorted(results_by_kind.items())), ("corpus", list(results_by_corpus.items()))):
        print_table([label, *COLUMNS], [[name, *summarize_results(results)] for name, results in groups])


if __name__ == "__main__":
    main()
