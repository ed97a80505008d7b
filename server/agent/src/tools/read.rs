//! Reading and listing files.

use std::collections::BTreeMap;
use std::fmt::Write;

use cairn_workspace::RelPath;
use schemars::JsonSchema;
use serde::Deserialize;

use super::{Effect, Outcome, Output, Tool};
use crate::Job;

const PAGE_BYTES: usize = 48 << 10;
/// A directory with more files is shown one level deep.
const MAX_LISTED_FILES: usize = 200;

#[derive(Deserialize, JsonSchema)]
struct ReadFile {
    /// From the workspace root.
    path: String,
    /// The first line to show, from 1.
    start_line: Option<usize>,
    /// The last line to show.
    end_line: Option<usize>,
}

#[derive(Deserialize, JsonSchema)]
struct ListFiles {
    /// A directory; the root if left out.
    path: Option<String>,
}

/// Roles that cite lines see their numbers. Roles that edit see the bare text, which they must quote exactly.
pub(super) fn create_tools(numbered: bool) -> [Tool; 2] {
    [
        Tool::new("read_file", "Reads a file, or some of its lines.", Effect::Reads, move |job, call| {
            read_file(job, call, numbered)
        }),
        Tool::new("list_files", "Lists the files in a directory.", Effect::Reads, list_files),
    ]
}

async fn read_file(job: Job, call: ReadFile, numbered: bool) -> Outcome {
    let text = if numbered { job.read_file(&call.path).await? } else { job.read_file_for_edit(&call.path).await? };
    let lines = call.start_line.unwrap_or(1)..=call.end_line.unwrap_or(usize::MAX);
    let line_count = text.lines().count();
    let mut page = String::new();
    for (number, line) in (1..).zip(text.split_inclusive('\n')).filter(|(number, _)| lines.contains(number)) {
        if !page.is_empty() && page.len() + line.len() > PAGE_BYTES {
            let _ = write!(page, "[the file has {line_count} lines; read on with start_line {number}]");
            break;
        }
        if numbered {
            let _ = write!(page, "{number}\t");
        }
        page += line;
    }
    Ok(Output::Text(if page.is_empty() { format!("[nothing here: the file has {line_count} lines]") } else { page }))
}

async fn list_files(job: Job, call: ListFiles) -> Outcome {
    let directory = RelPath::new(call.path.as_deref().unwrap_or_default()).map_err(|error| error.to_string())?;
    job.run_query(move |snapshot| {
        let files =
            snapshot.files_below(directory.as_str()).map(|(_, file)| &file.path).filter(|path| !path.is_secret());
        let paths: Vec<_> = files.map(RelPath::as_str).collect();
        if paths.is_empty() {
            return Err(format!("there are no files in `{directory}`"));
        }
        if paths.len() <= MAX_LISTED_FILES {
            return Ok(Output::Text(paths.join("\n")));
        }
        let start = directory.len() + 1;
        let mut counts = BTreeMap::<_, usize>::new();
        for path in paths {
            let end =
                path.bytes().skip(start).position(|byte| byte == b'/').map_or(path.len(), |offset| start + offset + 1);
            *counts.entry(&path[..end]).or_default() += 1;
        }
        let line = |(path, count): (&str, _)| {
            if path.ends_with('/') { format!("{path} ({count} files)") } else { path.into() }
        };
        Ok(Output::Text(counts.into_iter().map(line).collect::<Vec<_>>().join("\n")))
    })
    .await
}
