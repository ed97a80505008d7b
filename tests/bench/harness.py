"""What the benchmarks share: the release binary, temporary copies of corpora, and tables."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from corpus import get_corpus

REPOSITORY = Path(__file__).resolve().parents[2]
BINARY = Path(os.environ.get("CAIRN_BIN", REPOSITORY / "target/release/cairn"))


@dataclass
class Cairn:
    """The binary on one workspace, with a data directory of its own."""

    root: Path
    home: Path
    binary: Path = BINARY

    @property
    def env(self) -> dict[str, str]:
        return {**os.environ, "CAIRN_HOME": str(self.home)}

    def build_argv(self, *arguments: str | Path) -> list[str]:
        return [str(argument) for argument in (self.binary, "-C", self.root, *arguments)]

    def run(self, *arguments: str | Path, check: bool = True) -> subprocess.CompletedProcess[str]:
        argv = self.build_argv(*arguments)
        process = subprocess.run(
            argv, env=self.env, stdin=subprocess.DEVNULL, capture_output=True, text=True, check=False
        )
        if check and process.returncode:
            sys.exit(f"{' '.join(argv)} exited with {process.returncode}:\n{process.stdout[-2000:]}{process.stderr}")
        return process

    def run_json(self, *arguments: str | Path) -> Any:
        return json.loads(self.run("--json", *arguments).stdout)

    def get_daemon_pid(self) -> int:
        return int(self.run_json("status")["pid"])

    def clear_cache(self) -> None:
        """Stop the daemon and delete its cache, so that the next command starts cold."""
        self.run("stop")
        shutil.rmtree(self.home / "cache", ignore_errors=True)


@contextmanager
def open_workspace(root: Path, binary: Path = BINARY) -> Iterator[Cairn]:
    """Yield cairn on `root` with a temporary data directory, and stop its daemon afterwards."""
    if not binary.exists():
        sys.exit(f"{binary} is missing; run `cargo build --release` or set CAIRN_BIN")
    with tempfile.TemporaryDirectory(prefix="cairn-bench-") as directory:
        cairn = Cairn(root, Path(directory, "home"), binary)
        try:
            yield cairn
        finally:
            cairn.run("stop", check=False)


@contextmanager
def copy_corpus(name: str) -> Iterator[Path]:
    """Yield a temporary copy of the corpus `name`."""
    with tempfile.TemporaryDirectory(prefix="cairn-bench-") as directory:
        yield shutil.copytree(get_corpus(name), Path(directory, name), symlinks=True)


@contextmanager
def open_corpus(name: str) -> Iterator[Cairn]:
    """Yield cairn on a temporary copy of the corpus `name`."""
    with copy_corpus(name) as root, open_workspace(root) as cairn:
        yield cairn


def parse_json_lines(text: str) -> list[Any]:
    return [json.loads(line) for line in text.split("\n") if line]


def print_table(header: Sequence[str], rows: Sequence[Sequence[object]]) -> None:
    for row in [header, ["---"] * len(header), *rows]:
        print("| " + " | ".join(map(str, row)) + " |", flush=True)
    print()
