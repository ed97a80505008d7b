"""Ranks files for search queries with a peer, or with a baseline: BM25 or an embedding model."""

import json
import math
import os
import re
import sys
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path

from corpus import capture_output
from harness import parse_json_lines
from peers import build_codegraph_script_argv, build_peer_index, get_peer_executable, run_peer_command

SEARCH_PEERS = ["codegraph", "code-review-graph", "code-review-graph+embeddings", "gitnexus", "bm25", "minilm"]
BM25_K1 = 1.2
BM25_B = 0.75

# The library call behind `codegraph explore`, which scores above its `context` and `query`.
CODEGRAPH_SEARCH = r"""
const dist = process.argv[1], {ToolHandler} = require(dist + '/mcp/tools');
require(dist).default.open(process.cwd()).then(async graph => {
  for (const query of JSON.parse(require('fs').readFileSync(0))) {
    const {text} = (await new ToolHandler(graph).execute('codegraph_explore', {query})).content[0];
    console.log(JSON.stringify([...text.matchAll(/^\*\*`(\S+)`\*\*|^- (\S+\.\w+): /gm)].map(m => m[1] ?? m[2])));
  }
  graph.destroy();
});"""
# The library calls behind `code-review-graph embed` and `search`.
REVIEW_GRAPH_SEARCH = """
import json, sys
from code_review_graph.tools import embed_graph, semantic_search_nodes
assert not sys.argv[1:] or embed_graph(repo_root=".")["status"] == "ok"
for query in json.load(sys.stdin):
    print(json.dumps([hit["file_path"] for hit in semantic_search_nodes(query, limit=100, repo_root=".")["results"]]))
"""
# Files ranked by their nearest 20-line chunk; the model reads only the first 128 tokens of each.
MINILM_SEARCH = """
import json, sys
from sentence_transformers import SentenceTransformer
model = SentenceTransformer("sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2")
files = {file: open(file, errors="replace").readlines() for file in sys.argv[1:]}
chunks = [(file, " ".join(text[i:i + 20])) for file, text in files.items() for i in range(0, len(text), 20)]
for row in model.similarity(model.encode(json.load(sys.stdin)), model.encode([text for _, text in chunks])):
    print(json.dumps([chunks[i][0] for i in row.argsort(descending=True)]))
"""


def tokenize_text(text: str) -> list[str]:
    """Return each identifier, its parts between underscores and case changes, and each Chinese character."""
    tokens = []
    for word in re.findall(r"[A-Za-z0-9_]+|[\u4e00-\u9fff]", text):
        parts = re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+", word)
        tokens += [word, *parts] if len(parts) > 1 else [word]
    return [token.lower() for token in tokens]


def list_source_files(root: Path) -> list[str]:
    return capture_output("git", "ls-files", "-z", "*.rs", "*.ts", "*.tsx", cwd=root).split("\0")[:-1]


def rank_with_bm25(root: Path, queries: list[str]) -> Iterator[list[str]]:
    term_counts = {
        file: Counter(tokenize_text(f"{file}\n{(root / file).read_text(errors='replace')}"))
        for file in list_source_files(root)
    }
    lengths = {file: counts.total() for file, counts in term_counts.items()}
    mean_length = sum(lengths.values()) / len(lengths)
    for query in queries:
        scores: dict[str, float] = defaultdict(float)
        for term in sorted(set(tokenize_text(query))):
            frequencies = {file: counts[term] for file, counts in term_counts.items() if term in counts}
            idf = math.log(1 + (len(term_counts) - len(frequencies) + 0.5) / (len(frequencies) + 0.5))
            for file, frequency in frequencies.items():
                length_norm = 1 - BM25_B + BM25_B * lengths[file] / mean_length
                scores[file] += idf * frequency * (BM25_K1 + 1) / (frequency + BM25_K1 * length_norm)
        yield sorted(scores, key=scores.__getitem__, reverse=True)


def rank_with_gitnexus(root: Path, queries: list[str]) -> Iterator[list[str]]:
    build_peer_index("gitnexus", root)
    for query in queries:
        argv: list[str | Path] = [get_peer_executable("gitnexus"), "query", "-r", root, "-l", "10", "-q", query]
        response = json.loads(run_peer_command(*argv, cwd=root))
        if "FTS" in response.get("warning", ""):
            sys.exit("gitnexus cannot search: its full-text extension is a separate download (see `gitnexus doctor`)")
        yield [hit["filePath"] for hit in response["process_symbols"] + response["definitions"]]


def rank_with_script(peer: str, root: Path, queries: list[str]) -> list[list[str]]:
    if peer == "minilm":
        argv: list[str | Path] = [get_peer_executable("minilm"), "-c", MINILM_SEARCH, *list_source_files(root)]
    elif peer == "codegraph":
        argv = build_codegraph_script_argv(CODEGRAPH_SEARCH)
    elif peer == "code-review-graph":
        argv = [get_peer_executable(peer).with_name("python"), "-c", REVIEW_GRAPH_SEARCH]
    else:
        argv = [get_peer_executable("minilm"), "-c", REVIEW_GRAPH_SEARCH, "embed"]
    if peer != "minilm":
        build_peer_index(peer.removesuffix("+embeddings"), root)
    return parse_json_lines(run_peer_command(*argv, cwd=root, stdin_text=json.dumps(queries)))


def search_with_peer(peer: str, root: Path, queries: list[str]) -> list[list[str]]:
    """Return each query's files, relative to `root` and best first."""
    rankings: Iterable[list[str]]
    if peer == "bm25":
        rankings = rank_with_bm25(root, queries)
    elif peer == "gitnexus":
        rankings = rank_with_gitnexus(root, queries)
    else:
        rankings = rank_with_script(peer, root, queries)
    return [[os.path.relpath(root / file, root) for file in files] for files in rankings]
