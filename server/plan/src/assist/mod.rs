//! Help while reading and typing a plan, as plain data. Offsets and spans are bytes of the plan's text.

mod complete;

use std::ops::Range;

use cairn_index::{Snapshot, SymbolId};
use cairn_language_api::LanguageId;
use cairn_workspace::RelPath;

pub use self::complete::{Completion, CompletionKind, Completions, complete};
use crate::check::mentions::{code_spans, critical_file, file_and_line, looks_like_path, looks_like_symbol};
use crate::parse::keys::{Labelled, SCOPE_KEYS, STEP_KEYS};
use crate::{Located, Operation, Plan, Step, fenced};

/// A part of the plan that names a place in the code.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Link {
    pub span: Range<usize>,
    pub file: RelPath,
    /// From 1; `None` for a whole file.
    pub line: Option<u32>,
}

/// What to show over a part of the plan.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Hover {
    pub span: Range<usize>,
    pub markdown: String,
}

enum Referent {
    File(RelPath, Option<u32>),
    Symbol(SymbolId),
}

/// Every file and symbol that the plan names and the code has now, in the order of the text.
pub fn links(plan: &Plan, snapshot: &Snapshot) -> Vec<Link> {
    let mut known = std::collections::HashMap::new();
    let link = |mention: Located| {
        let place = known.entry(mention.value).or_insert_with_key(|name| match resolve(snapshot, name)? {
            Referent::File(file, line) => Some((file, line)),
            Referent::Symbol(id) => Some((snapshot.file(id.file).path.clone(), Some(snapshot.symbol(id).line))),
        });
        place.clone().map(|(file, line)| Link { span: mention.span, file, line })
    };
    mentions(plan).into_iter().filter_map(link).collect()
}

/// Describes the symbol, file, step number or key at `offset`.
pub fn hover(plan: &Plan, snapshot: &Snapshot, offset: usize) -> Option<Hover> {
    let is_here = |span: &Range<usize>| (span.start..=span.end).contains(&offset);
    if let Some(mention) = mentions(plan).into_iter().find(|mention| is_here(&mention.span)) {
        return Some(Hover { markdown: describe(snapshot, resolve(snapshot, &mention)?), span: mention.span });
    }
    if let Some(id) = plan.node_at(offset).and_then(|node| node.after.iter().find(|id| is_here(&id.span))) {
        return Some(Hover { markdown: fenced("markdown", plan.wording(plan.node(id)?)), span: id.span.clone() });
    }
    let (start, line) = line_at(&plan.text, offset)?;
    let label = Labelled::read(line)?;
    let start = start + line.find(label.name)?;
    let (key, help) = STEP_KEYS.iter().chain(&SCOPE_KEYS).find(|(key, _)| *key == label.key())?;
    let span = start..start + label.name.len();
    is_here(&span).then(|| Hover { markdown: format!("**{key}:** {help}"), span })
}

/// The line around `offset`, and where it starts.
fn line_at(text: &str, offset: usize) -> Option<(usize, &str)> {
    let start = text.get(..offset)?.rfind('\n').map_or(0, |end| end + 1);
    Some((start, text[start..].lines().next().unwrap_or_default()))
}

fn mentions(plan: &Plan) -> Vec<Located> {
    fn of_node(node: &Step) -> impl Iterator<Item = &Located> {
        let operations =
            node.operations.iter().filter(|operation| operation.command().is_none()).map(Operation::subject);
        let site_lists = node.operations.iter().filter_map(Operation::get_site_lists);
        let sites = site_lists.flat_map(|lists| lists.included.iter().chain(&lists.excluded));
        operations.chain(sites).chain(node.files.iter().flatten()).chain(&node.symbols).chain(&node.changes)
    }
    let values = plan.nodes.iter().flat_map(of_node).chain(plan.artifacts.iter().map(|artifact| &artifact.path));
    let values = values.chain(&plan.scope.include).chain(&plan.scope.exclude).cloned();
    let lines = plan.nodes.iter().flat_map(|node| &node.prose_lines).chain(&plan.context_lines);
    let in_prose = lines.chain(&plan.critical_files).flat_map(code_spans);
    let in_prose = in_prose.filter(|code| looks_like_path(code) || looks_like_symbol(code));
    let mut all: Vec<_> = values.chain(in_prose).chain(plan.critical_files.iter().filter_map(critical_file)).collect();
    all.sort_by_key(|mention| mention.span.start);
    all.dedup_by_key(|mention| mention.span.start);
    all
}

fn resolve(snapshot: &Snapshot, mention: &str) -> Option<Referent> {
    let (file, line) = file_and_line(mention);
    match snapshot.id_of(file) {
        Some(file) if !mention.contains("::") => Some(Referent::File(snapshot.file(file).path.clone(), line)),
        None if mention.contains(['/', '*']) && !mention.contains("::") => None,
        _ => match snapshot.lookup_all(mention).ok()?[..] {
            [only] => Some(Referent::Symbol(only)),
            _ => None,
        },
    }
}

fn describe(snapshot: &Snapshot, referent: Referent) -> String {
    const SHOWN_LINES: usize = 12;
    let (path, line, code) = match referent {
        Referent::Symbol(id) => {
            let (symbol, text) = (snapshot.symbol(id), snapshot.text(id.file));
            let head = text.get(symbol.span.start as usize..symbol.signature.end as usize).unwrap_or_default();
            let lines: Vec<_> = head.lines().map(str::trim_start).collect();
            (&snapshot.file(id.file).path, symbol.line, lines[lines.len().saturating_sub(SHOWN_LINES)..].join("\n"))
        }
        Referent::File(ref path, line) => {
            let text = snapshot.id_of(path).map(|file| snapshot.text(file));
            let (text, line) = (text.unwrap_or_default(), line.unwrap_or(1).max(1));
            let lines = text.lines().skip(line as usize - 1).take(SHOWN_LINES);
            (path, line, lines.map(|line| &line[..line.floor_char_boundary(200)]).collect::<Vec<_>>().join("\n"))
        }
    };
    let language = LanguageId::of_path(path).map_or("text", |language| language.spec().fence);
    fenced("text", &format!("{path}:{line}")) + &fenced(language, &code)
}
