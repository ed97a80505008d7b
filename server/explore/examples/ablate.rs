//! Answers a file of questions with each ranking signal left out in turn, for `tests/bench/search.py` to score.
//!
//! `ablate CORPUS QUESTIONS [MODEL_HOME]` prints one JSON line for each language and setting. With `--features` first,
//! it prints one for each question and language instead, with the features that `tests/bench/fit.py` finds weights for.

use std::error::Error;
use std::path::PathBuf;

use cairn_explore::{Explorer, Search, Signal};
use cairn_index::{Index, Snapshot};
use cairn_workspace::{Directories, RelPath, Workspace};
use serde::Deserialize;
use serde_json::json;

type Result<T = ()> = std::result::Result<T, Box<dyn Error>>;

const LANGUAGES: [&str; 2] = ["English", "Chinese"];

#[derive(Deserialize)]
struct Labelled {
    query: String,
    query_zh: String,
    #[serde(default, rename = "in")]
    within: RelPath,
    files: Vec<RelPath>,
}

impl Labelled {
    fn search(&self, language: &str) -> Search {
        let query = if language == "English" { &self.query } else { &self.query_zh }.clone();
        Search { query, within: self.within.clone(), limit: Search::default_limit() }
    }
}

fn main() -> Result {
    let mut arguments = std::env::args_os().skip(1).peekable();
    let wants_features = arguments.next_if(|first| first == "--features").is_some();
    let arguments: Vec<PathBuf> = arguments.map(PathBuf::from).collect();
    let [corpus, questions, model_home @ ..] = &arguments[..] else {
        return Err("usage: ablate [--features] CORPUS QUESTIONS [MODEL_HOME]".into());
    };
    let questions: Vec<Labelled> =
        std::fs::read_to_string(questions)?.lines().map(serde_json::from_str).collect::<serde_json::Result<_>>()?;
    let home = tempfile::tempdir()?;
    cairn_index_fixture::register_languages();
    let index =
        Index::open(Workspace::open(corpus, Directories::under(home.path()))?, Some(cairn_explore::build_search_data));
    let explorer = model_home.first().map_or_else(Explorer::default, |home| Explorer::new(home));
    let print = if wants_features { print_features } else { print_ablations };
    print(explorer, &index.snapshot()?, &questions)
}

fn print_ablations(mut explorer: Explorer, snapshot: &Snapshot, questions: &[Labelled]) -> Result {
    use Signal::*;
    let signals =
        [Words, Passages, Proximity, Names, Spelling, Synonyms, Jargon, Glossary, Meaning, Graph, Role, Shape];
    for language in LANGUAGES {
        for left_out in [None].into_iter().chain(signals.map(Some)) {
            explorer.leave_out(left_out);
            let mut results: Vec<Vec<RelPath>> = Vec::new();
            for question in questions {
                let found = explorer.search(snapshot, &question.search(language))?;
                results.push(found.results.into_iter().map(|it| it.location.file).collect());
            }
            let signals = left_out.map_or("all signals".to_owned(), |signal| format!("without {signal:?}"));
            println!("{}", json!({"language": language, "signals": signals, "results": results}));
        }
    }
    Ok(())
}

fn print_features(explorer: Explorer, snapshot: &Snapshot, questions: &[Labelled]) -> Result {
    for language in LANGUAGES {
        for question in questions {
            let weighed = explorer.features(snapshot, &question.search(language))?;
            let Labelled { within, files, .. } = question;
            println!("{}", json!({"language": language, "in": within, "files": files, "weighed": weighed}));
        }
    }
    Ok(())
}
