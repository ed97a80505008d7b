#!/usr/bin/env python3
"""Score the call graph of cairn, or of a peer, against rust-analyzer and the TypeScript compiler."""

import argparse

from call_scoring import Row, score_calls
from call_truth import load_call_truth
from corpus import CORPORA
from harness import copy_corpus, open_corpus, parse_json_lines, print_table
from peer_calls import CALL_EXPORTERS, export_peer_calls

DEFAULT_CORPORA = ["ripgrep", "tokio", "axum", "rxjs", "theia"]


def export_calls(corpus_name: str, peer: str | None) -> list[Row]:
    if peer:
        with copy_corpus(corpus_name) as root:
            return export_peer_calls(peer, root)
    with open_corpus(corpus_name) as cairn:
        return parse_json_lines(cairn.run("export", "calls").stdout)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", nargs="*", default=DEFAULT_CORPORA, metavar="CORPUS")
    parser.add_argument("--peer", choices=CALL_EXPORTERS, help="score this tool instead of cairn")
    parser.add_argument("--misses", type=int, default=0, metavar="N", help="list N missed and N wrong calls")
    arguments = parser.parse_args()
    if unknown_names := set(arguments.corpora) - CORPORA.keys():
        parser.error(f"not in corpora.json: {', '.join(sorted(unknown_names))}")
    rows = []
    for name in arguments.corpora:
        score = score_calls(load_call_truth(name), export_calls(name, arguments.peer))
        score.print_misses(arguments.misses)
        rows.append([name, len(score.internal_sites), *(f"{rate:.3f}" for rate in score.compute_rates())])
    print_table(["corpus", "calls", "precision", "recall", "F1"], rows)


if __name__ == "__main__":
    main()
