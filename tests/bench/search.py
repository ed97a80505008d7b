#!/usr/bin/env python3
"""NDCG@10 of `cairn search`, in English and Chinese, without and with the embedding model.

A question is {"kind", "query", "query_zh", "files"}, where `files` are the relevant ones. Each question of the sets
`large` and `held-out` is confined to one package of `large` by "in". Nothing may be tuned on `held-out`. All are
model-written and model-labelled, so a label may be wrong, and they are not a sample of real users' queries.
"""

import argparse
import math
import shutil
from pathlib import Path
from statistics import fmean, median
from typing import Any

from corpus import capture_output, get_corpus
from harness import REPOSITORY, Cairn, copy_corpus, open_corpus, parse_json_lines, print_table
from measure import format_quantity, measure_command, read_memory_bytes, wait_until_idle
from peer_search import SEARCH_PEERS, search_with_peer

WHOLE_CORPUS_SETS = ["ripgrep", "tokio", "rxjs", "theia"]
QUERY_KEYS = {"English": "query", "Chinese": "query_zh"}
RANK_CUTOFF = 10
Scores = dict[str, float]


def get_questions_path(set_name: str) -> Path:
    return Path(__file__).resolve().parent / "questions" / f"{set_name}.jsonl"


def load_questions(set_name: str) -> list[dict[str, Any]]:
    return parse_json_lines(get_questions_path(set_name).read_text())


def get_corpus_name(set_name: str) -> str:
    return set_name if set_name in WHOLE_CORPUS_SETS else "large"


def compute_ndcg(relevant_files: set[str], ranking: list[str]) -> float:
    """Relevance is binary. A repeated file counts once, at its first rank, and later files move up."""
    top_files = list(dict.fromkeys(ranking))[:RANK_CUTOFF]
    discounts = [1 / math.log2(rank + 1) for rank in range(1, RANK_CUTOFF + 1)]
    gain = sum(discounts[index] for index, file in enumerate(top_files) if file in relevant_files)
    return gain / sum(discounts[: len(relevant_files)])


def compute_mean_ndcg(set_name: str, rankings: list[list[str]]) -> float:
    pairs = zip(load_questions(set_name), rankings, strict=True)
    return fmean(compute_ndcg(set(question["files"]), ranking) for question, ranking in pairs)


def score_queries(cairn: Cairn, set_name: str, query_key: str) -> float:
    rankings = []
    for question in load_questions(set_name):
        response = cairn.run_json("search", "--in", question.get("in", "."), "--", question[query_key])
        rankings.append([location["file"] for location in response["results"]])
    return compute_mean_ndcg(set_name, rankings)


def score_cairn(set_name: str, model_home: Path | None) -> Scores:
    with open_corpus(get_corpus_name(set_name)) as cairn:
        cairn.run("index")
        scores = {f"{language}, no model": score_queries(cairn, set_name, key) for language, key in QUERY_KEYS.items()}
        if model_home:
            shutil.copytree(model_home / "models", cairn.home / "models")
            for language, key in QUERY_KEYS.items():
                scores[f"{language}, with the model"] = score_queries(cairn, set_name, key)
    return scores


def score_peer(set_name: str, peer: str) -> Scores:
    scores = {}
    with copy_corpus(set_name) as root:
        for language, key in QUERY_KEYS.items():
            rankings = search_with_peer(peer, root, [question[key] for question in load_questions(set_name)])
            scores[f"{language}, {peer}"] = compute_mean_ndcg(set_name, rankings)
    return scores


def run_ablation(set_name: str, model_home: Path | None, *flags: str) -> list[Any]:
    command = ["cargo", "run", "--quiet", "--release", "--example", "ablate", "--", *flags]
    inputs = [get_corpus(get_corpus_name(set_name)), get_questions_path(set_name), *filter(None, [model_home])]
    return parse_json_lines(capture_output(*command, *inputs, cwd=REPOSITORY))


def score_ablation(set_name: str, model_home: Path | None) -> Scores:
    runs = run_ablation(set_name, model_home)
    return {f"{run['language']}, {run['signals']}": compute_mean_ndcg(set_name, run["results"]) for run in runs}


def measure_costs(cairn: Cairn, set_name: str) -> list[str]:
    """Return the times of the cold index and of warm `search` and `explore`, and the peak memory."""
    index_times = []
    for _ in range(3):
        cairn.clear_cache()
        index_times.append(measure_command(cairn.build_argv("index"), cairn.env).seconds)
    pid = cairn.get_daemon_pid()
    wait_until_idle(pid)
    queries = [question["query"] for question in load_questions(set_name)[:50]]
    query_times = [
        [measure_command(cairn.build_argv(command, "--", query), cairn.env).seconds for query in queries]
        for command in ("search", "explore")
    ]
    cells = [format_quantity(median(times), "seconds") for times in (index_times, *query_times)]
    return [*cells, format_quantity(read_memory_bytes(pid, "VmHWM"), "bytes")]


def print_costs(set_names: list[str], model_home: Path | None) -> None:
    rows = []
    for name in set_names:
        with open_corpus(get_corpus_name(name)) as cairn:
            rows.append([f"`{name}`", *measure_costs(cairn, name)])
            if model_home:
                shutil.copytree(model_home / "models", cairn.home / "models")
                rows.append([f"`{name}`, with the model", *measure_costs(cairn, name)])
    print_table(["", "cold index", "`search`", "`explore`", "peak memory"], rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("sets", nargs="*", metavar="SET", help="the question sets (default: all)")
    parser.add_argument(
        "--model-home", type=lambda path: Path(path).resolve(), help="a CAIRN_HOME where `cairn models install` has run"
    )
    modes = parser.add_mutually_exclusive_group()
    modes.add_argument("--ablate", action="store_true", help="omit each ranking signal in turn")
    modes.add_argument("--time", action="store_true", help="time the cold index and warm commands")
    modes.add_argument("--peer", choices=SEARCH_PEERS, help="score this tool instead of cairn")
    arguments = parser.parse_args()
    available_sets = WHOLE_CORPUS_SETS if arguments.peer else [*WHOLE_CORPUS_SETS, "large", "held-out"]
    set_names = arguments.sets or available_sets
    if not set(set_names) <= set(available_sets):
        parser.error(f"SET must be one of {', '.join(available_sets)}")
    if arguments.time:
        print_costs(set_names, arguments.model_home)
        return
    if arguments.peer:
        columns = {name: score_peer(name, arguments.peer) for name in set_names}
    else:
        score_set = score_ablation if arguments.ablate else score_cairn
        columns = {name: score_set(name, arguments.model_home) for name in set_names}
    settings = list(next(iter(columns.values())))
    if set(WHOLE_CORPUS_SETS) <= columns.keys():
        columns["mean of four"] = {
            setting: fmean(columns[name][setting] for name in WHOLE_CORPUS_SETS) for setting in settings
        }
    rows = [[setting, *(f"{scores[setting]:.3f}" for scores in columns.values())] for setting in settings]
    print_table(["NDCG@10", *columns], rows)


if __name__ == "__main__":
    main()
