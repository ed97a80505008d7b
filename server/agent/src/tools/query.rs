//! The index as tools, with answers in a few plain lines.

use cairn_explore::{
    Detail, Question, Report, Search, Subject, ToReport, callees, callers, find, impact, map, paths, refs, show,
};
use cairn_index::{Snapshot, SymbolId};
use cairn_workspace::RelPath;
use schemars::JsonSchema;
use serde::Deserialize;
use serde::de::DeserializeOwned;

use super::{Effect, Output, Tool};
use crate::Job;

const PACK_TOKENS: usize = 2_000;
/// The start of a long request is enough to find its code.
const PACK_QUERY_BYTES: usize = 600;
const SEARCH_RESULTS: usize = 12;
const MAX_REPORT_BYTES: usize = 16 << 10;

#[derive(Deserialize, JsonSchema)]
struct SearchArguments {
    /// Names or plain words.
    query: String,
    /// A directory to search in.
    path: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
struct Symbol {
    /// `name`, `Type::name`, `FILE::name` or `FILE:LINE`.
    symbol: String,
}

#[derive(Deserialize, JsonSchema)]
struct Text {
    /// The exact text, such as a config key.
    text: String,
}

#[derive(Deserialize, JsonSchema)]
struct Directory {
    /// A directory; the root if left out.
    path: Option<String>,
}

/// What the index finds for `subject`, so that the model need not begin by searching. Empty if it finds nothing.
pub(crate) async fn build_context_pack(job: &Job, subject: &str) -> String {
    let subject = &subject[..subject.floor_char_boundary(PACK_QUERY_BYTES)];
    let question = Question { budget: Some(PACK_TOKENS), ..Question::new(subject) };
    let explorer = job.agent.explorer.clone();
    match job.run_query(move |snapshot| explorer.explore(snapshot, &question).map_err(format_value)).await {
        Ok(brief) if !brief.results.is_empty() => format!("# Code that may matter, from the index\n\n{}", brief.text),
        _ => String::new(),
    }
}

pub(super) fn create_tools() -> [Tool; 9] {
    [
        create_query_tool(
            "search",
            "Finds code by names, words and meaning.",
            |job, snapshot, SearchArguments { query, path }| {
                let search = Search { query, within: parse_directory(path)?, limit: SEARCH_RESULTS };
                Ok(job.agent.explorer.search(snapshot, &search).map_err(format_value)?.report())
            },
        ),
        create_query_tool(
            "find_text",
            "Finds every place where an exact text occurs.",
            |_, snapshot, Text { text }| {
                Ok(impact(snapshot, &Subject::Text(text), Some(1)).map_err(format_value)?.report())
            },
        ),
        create_query_tool(
            "impact",
            "Shows what a change to a symbol may break, and the tests to run.",
            |_, snapshot, Symbol { symbol }| {
                Ok(impact(snapshot, &Subject::Symbol(symbol), Some(2)).map_err(format_value)?.report())
            },
        ),
        create_query_tool("map", "Lists the modules and what each depends on.", |_, snapshot, Directory { path }| {
            Ok(map(snapshot, &parse_directory(path)?).map_err(format_value)?.report())
        }),
        create_symbol_tool("show", "Shows a symbol's whole declaration.", |snapshot, symbol| {
            show(snapshot, symbol, Detail::Body).report()
        }),
        create_symbol_tool("callers", "Lists the calls to a function.", |snapshot, symbol| {
            callers(snapshot, symbol, 1).report()
        }),
        create_symbol_tool("callees", "Lists what a function calls.", |snapshot, symbol| {
            callees(snapshot, symbol, 1).report()
        }),
        create_symbol_tool("refs", "Lists every use of a symbol.", |snapshot, symbol| {
            refs(snapshot, symbol, 1).report()
        }),
        create_symbol_tool("call_paths", "Shows how entry points reach a function.", |snapshot, symbol| {
            paths(snapshot, None, symbol).report()
        }),
    ]
}

fn create_query_tool<A>(
    name: &str,
    description: &str,
    run: impl Fn(&Job, &Snapshot, A) -> Result<Report, String> + Copy + Send + Sync + 'static,
) -> Tool
where
    A: DeserializeOwned + JsonSchema + Send + 'static,
{
    Tool::new(name, description, Effect::Reads, move |job: Job, arguments| async move {
        let query_job = job.clone();
        let report = job.run_query(move |snapshot| run(&query_job, snapshot, arguments).map(format_value)).await?;
        Ok(Output::Text(if report.trim().is_empty() {
            "[none]".into()
        } else {
            job.redact_and_truncate(&report, MAX_REPORT_BYTES).await?
        }))
    })
}

fn create_symbol_tool(name: &str, description: &str, run: fn(&Snapshot, SymbolId) -> Report) -> Tool {
    create_query_tool(name, description, move |_, snapshot, Symbol { symbol }| {
        Ok(run(snapshot, find(snapshot, &symbol).map_err(format_value)?))
    })
}

fn parse_directory(path: Option<String>) -> Result<RelPath, String> {
    RelPath::new(path.as_deref().unwrap_or_default()).map_err(format_value)
}

fn format_value(value: impl ToString) -> String {
    value.to_string()
}
