#!/usr/bin/env python3
"""Compare two binaries on the cold index of a corpus, in time, memory and disk usage. Linux only."""

import argparse
from pathlib import Path
from statistics import median

from corpus import CORPORA, get_corpus
from harness import open_workspace, print_table
from measure import (
    format_quantity,
    measure_command,
    measure_disk_bytes,
    read_cpu_seconds,
    read_memory_bytes,
    wait_until_idle,
)

METRIC_UNITS = {
    "cold index, daemon start included": "seconds",
    "the daemon's CPU time, until idle": "seconds",
    "peak memory": "bytes",
    "index on disk": "bytes",
}


def measure_cold_index(root: Path, binary: Path) -> list[float]:
    """Return a value for each of `METRIC_UNITS`."""
    with open_workspace(root, binary) as cairn:
        seconds = measure_command(cairn.build_argv("index"), cairn.env).seconds
        pid = cairn.get_daemon_pid()
        wait_until_idle(pid)
        cpu_seconds = read_cpu_seconds(pid)
        peak_bytes = read_memory_bytes(pid, "VmHWM")
        cairn.run("stop")
        return [seconds, cpu_seconds, peak_bytes, measure_disk_bytes(cairn.home / "cache")]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("old_binary", type=Path)
    parser.add_argument("new_binary", type=Path)
    parser.add_argument("--corpus", default="large", choices=CORPORA)
    parser.add_argument("--rounds", type=int, default=5, help="the number of cold indexes of each binary")
    arguments = parser.parse_args()
    root = get_corpus(arguments.corpus)
    # Fills the file cache, so that the binary that runs first does not pay for it.
    for path in filter(Path.is_file, root.rglob("*")):
        path.read_bytes()

    old_samples: list[list[float]] = []
    new_samples: list[list[float]] = []
    runs = [(arguments.old_binary, old_samples), (arguments.new_binary, new_samples)]
    for round_index in range(arguments.rounds):
        for binary, samples in reversed(runs) if round_index % 2 else runs:
            samples.append(measure_cold_index(root, binary.resolve()))
    rows = []
    for index, (metric, unit) in enumerate(METRIC_UNITS.items()):
        old_value, new_value = (median(sample[index] for sample in samples) for _, samples in runs)
        ratio = f"{new_value / old_value:.2f}"
        rows.append([metric, format_quantity(old_value, unit), format_quantity(new_value, unit), ratio])
    print_table([f"`{arguments.corpus}`", "old", "new", "new / old"], rows)


if __name__ == "__main__":
    main()
