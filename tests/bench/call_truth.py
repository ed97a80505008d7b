"""Generates and caches the call sites of a corpus with their targets, in the format of `call_scoring.py`.

A Rust corpus needs rust-analyzer (on the PATH, or $RUST_ANALYZER) and the standard library's sources (the rust-src
component, or $RUST_SRC_PATH).
"""

import gzip
import json
import os
from pathlib import Path

from call_scoring import Row
from call_truth_rust import build_truth
from corpus import CACHE_DIRECTORY, CORPORA, CorpusSpec, capture_output, install_npm_packages
from harness import copy_corpus, parse_json_lines

# TypeScript 7 is a native program; the generator needs the JavaScript API of an earlier compiler.
TYPESCRIPT_PACKAGES = ["typescript@5.9", "@types/node@20", "@types/react@18", "@types/react-dom@18"]


def generate_rust_truth(corpus: CorpusSpec, root: Path) -> list[Row]:
    """Index two builds, so that a test mock or a feature's fallback is not the only correct target of a call."""
    # Setting `cfgs` turns off rust-analyzer's default `cfg(miri)`.
    cargo = {"cfgs": ["debug_assertions"]}
    configs = [
        {"cargo": cargo | {"features": "all"}},
        {"cargo": cargo | {"features": corpus.truth_features}, "cfg": {"setTest": False}},
    ]
    rust_analyzer = os.environ.get("RUST_ANALYZER", "rust-analyzer")
    config_path = root.with_name("config.json")
    index_path = root.with_name("index.scip")
    indexes = []
    for config in configs:
        config_path.write_text(json.dumps(config))
        capture_output(rust_analyzer, "scip", ".", "--config-path", config_path, "--output", index_path, cwd=root)
        indexes.append(index_path.read_bytes())
    return build_truth(root, indexes)


def generate_typescript_truth(corpus: CorpusSpec, root: Path) -> list[Row]:
    # The published packages bring their dependencies' types. tsconfig.json still maps their own names to the sources.
    install_npm_packages(root.parent, [*TYPESCRIPT_PACKAGES, *corpus.truth_types, *corpus.npm])
    generator = Path(__file__).with_name("call_truth_typescript.mjs")
    return parse_json_lines(capture_output("node", "--max-old-space-size=8192", generator, root))


def load_call_truth(corpus_name: str) -> list[Row]:
    cache_path = CACHE_DIRECTORY / "calls" / f"{corpus_name}.jsonl.gz"
    if not cache_path.exists():
        corpus = CORPORA[corpus_name]
        with copy_corpus(corpus_name) as root:
            sites = generate_rust_truth(corpus, root) if corpus.crates else []
            sites += generate_typescript_truth(corpus, root) if corpus.npm else []
        cache_path.parent.mkdir(exist_ok=True)
        cache_path.write_bytes(gzip.compress("".join(f"{json.dumps(site)}\n" for site in sites).encode()))
    return parse_json_lines(gzip.decompress(cache_path.read_bytes()).decode())
