"""`cargo check` and `tsc`, run on a working copy of a corpus."""

import json
import os
import re
import shutil
import subprocess
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from corpus import CACHE_DIRECTORY, CORPORA, get_corpus, install_npm_packages

TYPESCRIPT_VERSION = "7.1.2"
COMPILER_TIMEOUT_SECONDS = 1800
TSC_ERROR = re.compile(r"^(?P<file>\S.*?)\((?P<line>\d+),\d+\): error (?P<code>TS\d+): (?P<message>.*)$", re.MULTILINE)


@dataclass(frozen=True, order=True)
class CompilerError:
    file: str
    line: int
    code: str
    message: str


def get_tsc_executable() -> Path:
    """Return the native executable, so that the start of npm's Node.js launcher is not timed."""
    directory = CACHE_DIRECTORY / "tools" / f"typescript-{TYPESCRIPT_VERSION}"
    if not (directory / "node_modules/typescript").exists():
        install_npm_packages(directory, [f"typescript@{TYPESCRIPT_VERSION}"])
    return next(directory.glob("node_modules/@typescript/typescript-*/lib/tsc"))


def parse_cargo_errors(output: str) -> Iterator[CompilerError]:
    """Yield an error for each primary span. Denied lints are not errors of the program, and are skipped."""
    for record in map(json.loads, output.splitlines()):
        if record["reason"] != "compiler-message" or record["message"]["level"] != "error":
            continue
        diagnostic = record["message"]
        code = (diagnostic["code"] or {}).get("code", "")
        if code and not re.fullmatch(r"E\d{4}", code):
            continue
        for span in diagnostic["spans"]:
            if span["is_primary"] and (local_span := find_workspace_span(span)):
                yield CompilerError(
                    os.path.normpath(local_span["file_name"]), local_span["line_start"], code, diagnostic["message"]
                )


def find_workspace_span(span: dict[str, Any]) -> dict[str, Any] | None:
    """Return `span` or, if it is inside a dependency's macro, the invocation in the workspace."""
    if not os.path.isabs(span["file_name"]):
        return span
    return find_workspace_span(span["expansion"]["span"]) if span["expansion"] else None


def parse_tsc_errors(output: str) -> Iterator[CompilerError]:
    for match in TSC_ERROR.finditer(output):
        if not match["file"].startswith(("node_modules/", "../")):
            yield CompilerError(match["file"], int(match["line"]), match["code"], match["message"])


class Compiler:
    """The compiler of a corpus. Its working copy has a fixed path, so that cargo's build cache stays valid."""

    def __init__(self, corpus_name: str) -> None:
        self.corpus = CORPORA[corpus_name]
        self.root = CACHE_DIRECTORY / "work" / corpus_name
        self.output_directory = CACHE_DIRECTORY / "target" / corpus_name
        self.env = {**os.environ, "CARGO_TARGET_DIR": str(self.output_directory), "CARGO_INCREMENTAL": "1"}
        if not self.root.exists():
            shutil.copytree(get_corpus(corpus_name), self.root, symlinks=True)
        # An interrupted run can leave an edit behind.
        subprocess.run(["git", "checkout", "-q", "--", "*.rs" if self.is_cargo else "*.ts*"], cwd=self.root, check=True)

    @property
    def is_cargo(self) -> bool:
        return bool(self.corpus.crates)

    def build_argv(self, *, incremental: bool) -> list[str]:
        """`incremental` applies to tsc; cargo is always incremental."""
        if self.is_cargo:
            options = ["--workspace", "--all-targets", "--keep-going", "--message-format=json"]
            return ["cargo", "check", *options, *self.corpus.cargo_arguments]
        options = ["--incremental", "--tsBuildInfoFile", f"{self.output_directory}/tsconfig.tsbuildinfo"]
        return [str(get_tsc_executable()), "--noEmit", "--pretty", "false", *(options if incremental else [])]

    def find_errors(self, *, incremental: bool = False) -> set[CompilerError]:
        """Compile the working copy. Raises `RuntimeError` if the compiler fails without a diagnostic."""
        argv = self.build_argv(incremental=incremental)
        process = subprocess.run(
            argv,
            cwd=self.root,
            env=self.env,
            capture_output=True,
            text=True,
            timeout=COMPILER_TIMEOUT_SECONDS,
            check=False,
        )
        errors = set(parse_cargo_errors(process.stdout) if self.is_cargo else parse_tsc_errors(process.stdout))
        if process.returncode and not errors and '"level":"error"' not in process.stdout:
            output = process.stdout[-1000:] + process.stderr[-2000:]
            raise RuntimeError(f"{' '.join(argv)} exited with {process.returncode} and no diagnostic:\n{output}")
        return errors
