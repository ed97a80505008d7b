#!/usr/bin/env python3
"""Try random renames and moves on a corpus, and ask its compiler about each one that cairn carries out.

A refused one must leave every file as it was. For TypeScript, `tsc` has to be on the PATH or named by $TSC.
"""

import argparse
import os
import random
import re
import subprocess
import sys
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

from corpus import capture_output
from harness import Cairn, open_corpus, print_table


@dataclass(frozen=True)
class Language:
    suffixes: tuple[str, ...]
    declaration: re.Pattern[str]
    """Matches a line that declares something, with the name as its last group."""
    suffix_for: Callable[[str], str]
    """What to append to a name, so that the new one keeps its style."""
    destination: Callable[[Path, list[Path], random.Random], Path | None]
    check: tuple[str, ...]
    error: re.Pattern[str]
    """Matches one of the compiler's errors, with its code as the group."""


def choose_destination(file: Path, files: list[Path], generator: random.Random) -> Path:
    """Another directory of the same package, a new directory, or a new name."""
    directories = sorted({other.parent for other in files if other.parts[:2] == file.parts[:2]})
    directory = generator.choice(
        [generator.choice(directories), generator.choice(directories), file.parent / "moved", file.parent]
    )
    return directory / (f"moved_{file.name}" if directory / file.name in files else file.name)


def choose_module_destination(file: Path, files: list[Path], generator: random.Random) -> Path | None:
    """Like `choose_destination`, for a file that is a module and not the root of a crate."""
    if file.stem in ("lib", "main", "build", "mod") or "src" not in file.parts:
        return None
    return choose_destination(file, [other for other in files if "src" in other.parts], generator)


RUST = Language(
    suffixes=(".rs",),
    declaration=re.compile(
        r"^\s*(?:pub(?:\([^)]*\))? )?(?:(?:async |unsafe |const )*fn|struct|enum|trait|type|const|static) (\w+)"
        r"|^    (?:pub(?:\([^)]*\))? )?([a-z_]\w*): [^=]*,$"
    ),
    suffix_for=lambda name: "_RENAMED" if name.isupper() else "Renamed" if name[0].isupper() else "_renamed",
    destination=choose_module_destination,
    check=("cargo", "check", "--workspace", "--tests", "--keep-going", "--message-format=short"),
    error=re.compile(r"^(?:\S+: )?error(\[E\d+\]|:)", re.MULTILINE),
)
TYPESCRIPT = Language(
    suffixes=(".ts", ".tsx"),
    declaration=re.compile(
        r"^(?:\s*export )?(?:abstract |async |declare )*(?:function\*?|class|interface|type|enum|namespace|const) (\w+)"
        r"|^(?:  | {4})(?:(?:public|private|protected|static|readonly|abstract|override|async|get|set) )*"
        r"(?!(?:if|for|while|switch|return|constructor|super)\b)(\w+)\??(?:: .*;|[(<].*\)(?:: .*[;{]| \{))$"
    ),
    suffix_for=lambda name: "_RENAMED" if name.isupper() else "Renamed",
    destination=choose_destination,
    check=(os.environ.get("TSC", "tsc"), "--pretty", "false"),
    error=re.compile(r"error (TS\d+)"),
)


def generate_renames(
    root: Path, language: Language, files: list[Path], cairn: Cairn, generator: random.Random
) -> Iterator[str]:
    declarations = [
        (file, number, match[match.lastindex or 0])
        for file in files
        for number, line in enumerate((root / file).read_text(errors="replace").splitlines(), 1)
        if (match := language.declaration.match(line))
    ]
    generator.shuffle(declarations)
    for file, number, name in declarations:
        # The pattern also matches parameters and local variables, which are no symbols.
        show_process = cairn.run("--json", "show", f"{file}:{number}", "--detail", "name", check=False)
        if re.search(rf'"name": ?"(?:[^"]*[.:])?{name}"', show_process.stdout):
            yield f"rename: {file}:{number} -> {name}{language.suffix_for(name)}{number}"


def generate_moves(root: Path, language: Language, files: list[Path], generator: random.Random) -> Iterator[str]:
    for file in generator.sample(files, len(files)):
        destination = language.destination(file, files, generator)
        if destination and (root / file).exists() and not (root / destination).exists():
            yield f"move: {file} -> {destination}"


class Trials:
    """Runs operations on a copy of a corpus. Git's index holds the state that the next one starts from."""

    def __init__(self, cairn: Cairn, language: Language, is_batch: bool) -> None:
        self.cairn, self.language, self.is_batch = cairn, language, is_batch
        self.known_errors, self.known_report = self.compile()
        self.git("add", "--all")

    def git(self, *arguments: str) -> str:
        return capture_output("git", *arguments, cwd=self.cairn.root)

    def compile(self) -> tuple[Counter[str], str]:
        process = subprocess.run(self.language.check, cwd=self.cairn.root, capture_output=True, text=True, check=False)
        report = process.stdout + process.stderr
        return Counter(self.language.error.findall(report)), report

    def compiles(self, what: str) -> bool:
        errors, report = self.compile()
        new = errors - self.known_errors
        if new:
            known = set(self.known_report.splitlines())
            lines = [line for line in report.splitlines() if line not in known and any(code in line for code in new)]
            print(f"BROKEN  {what}", *(f"    {line[:240]}" for line in lines[:20]), sep="\n", file=sys.stderr)
        return not new

    def attempt(self, operation: str) -> str:
        plan = self.cairn.home.parent / "trial.md"
        plan.write_text(f"# Trial\n\n## Steps\n\n### 1. Try it\n- {operation}\n")
        process = self.cairn.run("run", plan, "--yes", check=False)
        is_changed = bool(self.git("diff", "--name-only") or self.git("ls-files", "--others", "--exclude-standard"))
        if process.returncode:
            reason = (process.stdout + process.stderr).strip().splitlines()[:4]
            print(f"refused {operation}", *(f"    {line[:240]}" for line in reason), sep="\n", file=sys.stderr)
            return "broken" if is_changed else "refused"
        if self.is_batch:
            self.git("add", "--all")
            return "done" if is_changed else "broken"
        outcome = "done" if is_changed and self.compiles(operation) else "broken"
        self.cairn.run("revert", "--all")
        return outcome


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("corpus")
    parser.add_argument("--renames", type=int, default=100)
    parser.add_argument("--moves", type=int, default=20)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--batch", action="store_true", help="keep every change, and compile once at the end")
    args = parser.parse_args()
    generator = random.Random(args.seed)
    with open_corpus(args.corpus) as cairn:
        language = RUST if (cairn.root / "Cargo.toml").exists() else TYPESCRIPT
        listed = capture_output("git", "ls-files", cwd=cairn.root).splitlines()
        files = [Path(path) for path in listed if path.endswith(language.suffixes)]
        trials = Trials(cairn, language, args.batch)
        kinds = [
            ("rename", args.renames, generate_renames(cairn.root, language, files, cairn, generator)),
            ("move", args.moves, generate_moves(cairn.root, language, files, generator)),
        ]
        counts = {
            kind: Counter(trials.attempt(operation) for _, operation in zip(range(count), operations, strict=False))
            for kind, count, operations in kinds
        }
        does_compile = not args.batch or trials.compiles("the batch")
    outcomes = ["done", "refused", "broken"]
    print_table(
        [args.corpus, *outcomes], [[kind, *(count[outcome] for outcome in outcomes)] for kind, count in counts.items()]
    )
    sys.exit(0 if does_compile and not any(count["broken"] for count in counts.values()) else 1)


if __name__ == "__main__":
    main()
