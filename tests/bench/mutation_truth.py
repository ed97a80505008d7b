"""Samples the mutations of a corpus, and caches the compiler's errors for each."""

import json
import random
import sys
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from functools import cached_property
from pathlib import Path

from compilers import Compiler, CompilerError
from corpus import CACHE_DIRECTORY, get_corpus
from mutation_operators import Mutation, has_syntax_error, list_mutations

# A kind is no longer sampled after this many consecutive mutations that compile.
MAX_CONSECUTIVE_ACCEPTED = 5


@contextmanager
def apply_mutation(root: Path, mutation: Mutation) -> Iterator[bytes]:
    """Apply `mutation` under `root` for the duration of the block, and yield the file's original content."""
    path = root / mutation.file
    source = path.read_bytes()
    path.write_bytes(mutation.apply(source))
    try:
        yield source
    finally:
        path.write_bytes(source)


class CompilerOracle:
    """The new errors that each mutation causes. The cache has a JSON line for each mutation compiled so far."""

    def __init__(self, corpus_name: str) -> None:
        self.corpus_name = corpus_name
        self.cache_path = CACHE_DIRECTORY / "mutations" / f"{corpus_name}.jsonl"
        self.cache_path.parent.mkdir(parents=True, exist_ok=True)
        self.cache_path.touch()
        self.cached_errors = {}
        for record in map(json.loads, self.cache_path.read_text().splitlines()):
            errors = [CompilerError(**error) for error in record.pop("errors")]
            self.cached_errors[Mutation(**record)] = errors

    @cached_property
    def compiler(self) -> Compiler:
        return Compiler(self.corpus_name)

    @cached_property
    def baseline_errors(self) -> set[CompilerError]:
        """A published package can lack files and types that its repository has, so it need not compile."""
        return self.compiler.find_errors()

    def get_errors(self, mutation: Mutation) -> list[CompilerError]:
        if mutation not in self.cached_errors:
            errors = self.cached_errors[mutation] = self.compile_mutation(mutation)
            with self.cache_path.open("a") as cache:
                print(json.dumps(asdict(mutation) | {"errors": [asdict(error) for error in errors]}), file=cache)
            print(f"{self.corpus_name}: {mutation.kind} in {mutation.file}: {len(errors)} errors", file=sys.stderr)
        return self.cached_errors[mutation]

    def compile_mutation(self, mutation: Mutation) -> list[CompilerError]:
        baseline_errors = self.baseline_errors
        with apply_mutation(self.compiler.root, mutation) as source:
            errors = self.compiler.find_errors()
        end_line = source.count(b"\n", 0, mutation.end) + 1
        line_delta = mutation.replacement.count("\n") - source.count(b"\n", mutation.start, mutation.end)
        # Messages are not compared, because they print types that the mutation may have changed.
        baseline_keys = {
            (error.file, error.line + line_delta * (error.file == mutation.file and error.line >= end_line), error.code)
            for error in baseline_errors
        }
        return sorted(error for error in errors if (error.file, error.line, error.code) not in baseline_keys)


def sample_mutations(corpus_name: str, rejected_count: int, seed: int) -> dict[Mutation, list[CompilerError]]:
    """Take one rejected mutation of each kind in turn, up to `rejected_count`.

    The result also has the mutations that the compiler accepted on the way, with no errors.
    """
    root = get_corpus(corpus_name)
    oracle = CompilerOracle(corpus_name)
    queues: dict[str, list[Mutation]] = defaultdict(list)
    for mutation in list_mutations(root):
        queues[mutation.kind].append(mutation)
    for kind, queue in queues.items():
        random.Random(f"{seed} {kind}").shuffle(queue)

    sample: dict[Mutation, list[CompilerError]] = {}

    def sample_until_rejected(queue: list[Mutation]) -> bool:
        accepted_count = 0
        while queue and accepted_count < MAX_CONSECUTIVE_ACCEPTED:
            mutation = queue.pop()
            source = (root / mutation.file).read_bytes()
            if has_syntax_error(mutation.file, mutation.apply(source)) and not has_syntax_error(mutation.file, source):
                continue
            sample[mutation] = oracle.get_errors(mutation)
            if sample[mutation]:
                return True
            accepted_count += 1
        return False

    kinds = sorted(queues)
    random.Random(seed).shuffle(kinds)
    while kinds and sum(map(bool, sample.values())) < rejected_count:
        kind = kinds.pop(0)
        if sample_until_rejected(queues[kind]):
            kinds.append(kind)
    return sample
