#!/usr/bin/env python3
"""Time cairn beside codegraph and a shadow git repository, in one run, as whole commands."""

import argparse
import json
import shutil
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from statistics import median

from corpus import get_corpus
from harness import Cairn, open_corpus, print_table
from measure import Usage, format_quantity, measure_command, measure_disk_bytes, read_memory_bytes, wait_until_idle
from search import load_questions
from timed_peers import Codegraph, ShadowGit
from workload import WORKLOADS, Workload, edit_plan, long_plan

ROUNDS = 5
Row = tuple[str, float, float, str]  # label, cairn's figure, the peer's, their unit


@dataclass
class Comparison:
    cairn: Cairn
    peer: Codegraph
    work: Workload

    def measure_cairn(self, *arguments: str | Path) -> Usage:
        return measure_command(self.cairn.build_argv(*arguments), self.cairn.env)

    def wait_for_daemon(self) -> int:
        pid = self.cairn.get_daemon_pid()
        wait_until_idle(pid)
        return pid

    def compare_cold_index(self) -> Iterator[Row]:
        times = []
        for _ in range(3):
            self.cairn.clear_cache()
            times.append(self.measure_cairn("index").seconds)
        peak = read_memory_bytes(self.wait_for_daemon(), "VmHWM")
        peer_result = self.peer.run("init")
        yield "cold index, daemon start included", median(times), peer_result.seconds, "seconds"
        yield "peak memory", peak, peer_result.peak_bytes, "bytes"
        yield (
            "index on disk",
            measure_disk_bytes(self.cairn.home / "cache"),
            measure_disk_bytes(self.peer.index_directory),
            "bytes",
        )

    def compare_queries(self) -> Iterator[Row]:
        symbols = self.work.symbols * ROUNDS
        cairn_result = median(self.measure_cairn("callers", symbol).seconds for symbol in symbols)
        peer_result = median(self.peer.run("callers", symbol).seconds for symbol in self.work.symbols)
        yield "`callers`", cairn_result, peer_result, "seconds"

        plan = self.cairn.home / "long.md"
        plan.write_text(long_plan(self.cairn, 50))
        checks = [self.measure_cairn("plan", "check", plan).seconds for _ in range(ROUNDS)]
        yield "`plan check` of 50 steps, against `callers`", median(checks), peer_result, "seconds"

        questions = [question["query"] for question in load_questions(self.work.questions)]
        warm, resident = self.peer.time_warm_explore(questions)
        for command in ("search", "explore"):
            times = [self.measure_cairn(command, question).seconds for question in questions]
            yield f"`{command}`, against a warm `explore`", median(times), median(warm), "seconds"
        yield (
            "resident memory after these queries",
            read_memory_bytes(self.wait_for_daemon(), "VmRSS"),
            resident,
            "bytes",
        )

    def compare_edits(self) -> Iterator[Row]:
        original = (self.cairn.root / self.work.hot_file).read_text()
        added: list[float] = []
        edited: list[float] = []
        syncs = []
        for number in range(ROUNDS):
            name = f"probe{number}"
            for calls, times in ((1, added), (2, edited)):
                self.wait_for_daemon()
                (self.cairn.root / self.work.hot_file).write_text(original + self.work.probe(name, calls))
                usage = self.measure_cairn("--json", "callers", name)
                assert len(json.loads(usage.output)["results"]) == calls, usage.output
                times.append(usage.seconds)
        self.wait_for_daemon()
        for number in range(3):
            (self.peer.root / self.work.hot_file).write_text(original + self.work.probe(f"probe{number}", 1))
            syncs.append(self.peer.run("sync", "-q").seconds)
        yield "add a function, then its `callers`, against `sync`", median(added), median(syncs), "seconds"
        yield "edit a body, then `callers`, against the same", median(edited), median(syncs), "seconds"

    def compare_restart(self) -> Iterator[Row]:
        times = []
        for _ in range(ROUNDS):
            self.cairn.run("stop")
            times.append(self.measure_cairn("callers", self.work.symbols[0]).seconds)
        self.wait_for_daemon()
        peer_result = median(self.peer.run("sync", "-q").seconds for _ in range(3))
        yield "restart to first `callers`, against an idle `sync`", median(times), peer_result, "seconds"

    def compare_run(self) -> Iterator[Row]:
        shutil.rmtree(self.peer.index_directory)
        shadow = ShadowGit(self.peer.root, self.cairn.home / "shadow.git")
        shadow.checkpoint()
        plan, runs, checkpoints = self.cairn.home / "edit.md", [], []
        for root in (self.cairn.root, self.peer.root):
            (root / self.work.hot_file).write_text((root / self.work.hot_file).read_text() + "// Round 0.\n")
        for number in range(ROUNDS):
            plan.write_text(edit_plan(self.work.hot_file, f"// Round {number}.", f"// Round {number + 1}."))
            self.wait_for_daemon()
            runs.append(self.measure_cairn("run", plan, "--yes").seconds)
            shutil.copyfile(self.cairn.root / self.work.hot_file, self.peer.root / self.work.hot_file)
            self.wait_for_daemon()
            checkpoints.append(shadow.checkpoint())
        yield "one-file `run`, against a shadow-git checkpoint", median(runs), median(checkpoints), "seconds"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", nargs="+", choices=WORKLOADS)
    for name in parser.parse_args().corpora:
        with open_corpus(name) as cairn:
            peer = Codegraph(shutil.copytree(get_corpus(name), cairn.root.with_name("peer"), symlinks=True))
            comparison = Comparison(cairn, peer, WORKLOADS[name])
            rows = [
                *comparison.compare_cold_index(),
                *comparison.compare_queries(),
                *comparison.compare_edits(),
                *comparison.compare_restart(),
                *comparison.compare_run(),
            ]
        cells = [
            [
                label,
                format_quantity(cairn_result, unit),
                format_quantity(peer_result, unit),
                f"{peer_result / cairn_result:.1f}x",
            ]
            for label, cairn_result, peer_result, unit in rows
        ]
        print_table([f"`{name}`", "cairn", "peer", "ratio"], cells)


if __name__ == "__main__":
    main()
