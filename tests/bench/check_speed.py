#!/usr/bin/env python3
"""Time the whole `cairn check` command after a one-file edit, beside `cargo check` and `tsc`. Linux only."""

import argparse
from collections.abc import Callable
from dataclasses import dataclass
from statistics import median

from compilers import Compiler
from harness import Cairn, open_workspace, print_table
from measure import format_quantity, measure_command, wait_until_idle

IDLE_POLL_SECONDS = 0.2
# tsc exits with 1 or 2 after errors, which some corpora have before any edit. cargo exits with 101.
COMPILER_STATUSES = (0, 1, 2, 101)


@dataclass(frozen=True)
class EditedFunction:
    """A function that other files call. `header_prefix` ends with the parenthesis that opens its parameters."""

    file: str
    header_prefix: str

    def edit_body(self, source: str, number: int) -> str:
        offset = source.index(" {\n", source.index(self.header_prefix)) + len(" {\n")
        return f"{source[:offset]}let _probe = {number};\n{source[offset:]}"

    def edit_signature(self, source: str, number: int) -> str:
        """Add a required parameter, which breaks the calls."""
        parameter_type = "u32" if self.file.endswith(".rs") else "number"
        return source.replace(self.header_prefix, f"{self.header_prefix}_probe{number}: {parameter_type}, ", 1)


EDITED_FUNCTIONS = {
    "hyperfine": EditedFunction("src/util/exit_code.rs", "pub fn extract_exit_code("),
    "ripgrep": EditedFunction("crates/grep-matcher/src/lib.rs", "pub fn new("),
    "mdbook": EditedFunction("crates/mdbook-core/src/utils/fs.rs", "pub fn create_dir_all("),
    "hardhat": EditedFunction("packages/hardhat/src/internal/core/config.ts", "export function task("),
    "redocly": EditedFunction("packages/redocly-openapi-core/src/ref-utils.ts", "export function isRef("),
    "tldraw-editor": EditedFunction("packages/tldraw-editor/src/lib/primitives/Vec.ts", "static Dist("),
    "theia": EditedFunction("packages/theia-core/src/common/uri.ts", "static fromFilePath("),
}
QUICK_CORPORA = ["ripgrep", "theia"]
Timing = tuple[float, float | None]  # cairn's seconds, and the compiler's


class CheckBenchmark:
    """cairn and the compiler on one working copy. They run one after the other, with the daemon idle in between."""

    def __init__(self, cairn: Cairn, compiler: Compiler, function: EditedFunction) -> None:
        self.cairn = cairn
        self.compiler = compiler
        self.function = function
        self.path = compiler.root / function.file
        self.original_source = self.path.read_text()

    def time_tools(self, source: str, expected_status: int, *, is_warm: bool = True) -> Timing:
        """Write `source`, then run cairn, which must exit with `expected_status`, and the compiler."""
        self.path.write_text(source)
        cairn_usage = measure_command(self.cairn.build_argv("check"), self.cairn.env, None, [expected_status])
        wait_until_idle(self.cairn.get_daemon_pid(), IDLE_POLL_SECONDS)
        if self.compiler.is_cargo and not is_warm:
            # A cold `cargo check` mostly compiles dependencies, which cairn does not read.
            return cairn_usage.seconds, None
        argv = self.compiler.build_argv(incremental=is_warm)
        compiler_usage = measure_command(argv, self.compiler.env, self.compiler.root, COMPILER_STATUSES)
        return cairn_usage.seconds, compiler_usage.seconds

    def time_body_edit(self, number: int) -> Timing:
        return self.time_tools(self.function.edit_body(self.original_source, number), 0)

    def time_signature_edit(self, number: int) -> Timing:
        self.time_tools(self.original_source, 0)
        return self.time_tools(self.function.edit_signature(self.original_source, number), 1)

    def time_cold_start(self, number: int) -> Timing:
        self.cairn.clear_cache()
        return self.time_tools(self.function.edit_signature(self.original_source, number), 1, is_warm=False)

    def warm_up(self) -> None:
        """Includes one edit, since tsc computes the declaration signatures of files only after their first change."""
        self.compiler.find_errors(incremental=True)
        self.time_body_edit(0)


def format_timings(timings: list[Timing]) -> list[str]:
    cairn_seconds = median(seconds for seconds, _ in timings)
    compiler_samples = [seconds for _, seconds in timings if seconds is not None]
    if not compiler_samples:
        return [format_quantity(cairn_seconds, "seconds"), "", ""]
    compiler_seconds = median(compiler_samples)
    cells = [format_quantity(seconds, "seconds") for seconds in (cairn_seconds, compiler_seconds)]
    return [*cells, f"{compiler_seconds / cairn_seconds:.1f}x"]


def benchmark_corpus(name: str, round_count: int) -> list[list[str]]:
    compiler = Compiler(name)
    with open_workspace(compiler.root) as cairn:
        benchmark = CheckBenchmark(cairn, compiler, EDITED_FUNCTIONS[name])
        cases: dict[str, Callable[[int], Timing]] = {
            "body edit": benchmark.time_body_edit,
            "signature edit": benchmark.time_signature_edit,
            "signature edit, no daemon or cache": benchmark.time_cold_start,
        }
        try:
            benchmark.warm_up()
            return [
                [f"`{name}`", label, *format_timings([time_case(number) for number in range(1, round_count + 1)])]
                for label, time_case in cases.items()
            ]
        finally:
            benchmark.path.write_text(benchmark.original_source)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", nargs="*", metavar="CORPUS", help=f"default: {' '.join(EDITED_FUNCTIONS)}")
    parser.add_argument("--quick", action="store_true", help=f"3 rounds, by default on {' and '.join(QUICK_CORPORA)}")
    arguments = parser.parse_args()
    if unknown_names := set(arguments.corpora) - EDITED_FUNCTIONS.keys():
        parser.error(f"no edit is defined for: {', '.join(sorted(unknown_names))}")
    names = arguments.corpora or (QUICK_CORPORA if arguments.quick else EDITED_FUNCTIONS)
    rows = [row for name in names for row in benchmark_corpus(name, 3 if arguments.quick else 7)]
    print_table(["corpus", "after", "cairn", "compiler", "ratio"], rows)


if __name__ == "__main__":
    main()
