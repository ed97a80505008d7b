//! Fits a brief into its budget. Citations go in first, then signatures, paths and comments, and bodies last.

use cairn_index::SymbolId;
use cairn_language_api::{Conventions, Symbol, SymbolKind};
use cairn_workspace::BOM;

use super::trace::Trace;
use super::{Brief, Commit};
use crate::location::LocationBuilder;
use crate::show::text_of;
use crate::{Detail, Hit, Hop, UnresolvedSite, source};

/// Kept free for saying what was left out.
const FOOTER_CHARS: usize = 130;
/// These are cited, with their signatures, before any path is.
const LEADING_RESULTS: usize = 3;
const MAX_CITED_UNRESOLVED: usize = 3;
const CONTEXT_LINES: usize = 3;
/// Of a longer body, only this much around the match is given until every result has had its share.
const EXCERPT_LINES: usize = 24;
/// The positions of the sizes in [`Part::sizes`], for a result.
const CITATION: usize = 1;
const SIGNATURE: usize = 2;
const COMMENTS: usize = 3;
const EXCERPT: usize = 4;
const BODY: usize = 5;

/// A piece of the text at each of its sizes, from nothing upwards.
struct Part {
    sizes: Vec<String>,
    chosen: usize,
}

impl Part {
    fn new(sizes: impl IntoIterator<Item = String>) -> Self {
        Self { sizes: [String::new()].into_iter().chain(sizes).collect(), chosen: 0 }
    }

    fn text(&self) -> &str {
        &self.sizes[self.chosen]
    }

    /// Takes on `size` if the difference fits into `room`. Bytes are counted, which are never fewer than characters.
    fn grow(&mut self, size: usize, room: &mut usize) {
        if let Some(left) = (*room + self.text().len()).checked_sub(self.sizes[size].len()) {
            (*room, self.chosen) = (left, size);
        }
    }
}

pub(super) fn lay_out(
    locations: &LocationBuilder,
    hits: Vec<(Hit, Option<SymbolId>)>,
    traces: Vec<Trace>,
    unresolved: Option<(SymbolId, Vec<UnresolvedSite>)>,
    commits: Vec<Commit>,
    budget: usize,
) -> Brief {
    let mut results: Vec<Part> = hits.iter().map(|(hit, symbol)| result(locations, hit, *symbol)).collect();
    let mut paths: Vec<Part> = traces.iter().map(|trace| Part::new([path(locations, trace)])).collect();
    if let Some((function, sites)) = unresolved.as_ref().filter(|(_, sites)| !sites.is_empty()) {
        paths.push(Part::new([describe_unresolved(&locations.snapshot.qualified_name_of(*function), sites)]));
    }
    let cite = |Commit { hash, date, change, subject }: &Commit| {
        Part::new([format!("- {hash} ({date}) {change}: {subject}\n")])
    };
    let mut history: Vec<Part> = commits.iter().map(cite).collect();
    let sections = [("## Call paths\n", !paths.is_empty()), ("## History\n", !history.is_empty())];
    let headings: usize = sections.iter().filter(|(_, is_used)| *is_used).map(|(title, _)| title.len() + 1).sum();

    let footer_room = FOOTER_CHARS.min(budget / 3);
    let mut room = budget - footer_room;
    let leading = results.len().min(LEADING_RESULTS);
    let raise = |parts: &mut [Part], size: usize, room: &mut usize| {
        parts.iter_mut().filter(|part| part.chosen + 1 == size).for_each(|part| part.grow(size, room));
    };
    for part in results[..leading].chunks_mut(1) {
        [CITATION, SIGNATURE].into_iter().for_each(|size| raise(part, size, &mut room));
    }
    if let Some(left) = room.checked_sub(headings) {
        room = left;
        [&mut history, &mut paths].into_iter().for_each(|parts| raise(parts, 1, &mut room));
    }
    [CITATION, SIGNATURE, COMMENTS].into_iter().for_each(|size| raise(&mut results, size, &mut room));
    for (size, at) in [EXCERPT, BODY].into_iter().flat_map(|size| (0..hits.len()).map(move |at| (size, at))) {
        // The body of a type may hold that of a method which is cited as well.
        let span =
            |(_, symbol): &(Hit, Option<SymbolId>)| symbol.map(|id| (id.file, locations.snapshot.symbol(id).span));
        let overlaps = |other: usize| {
            span(&hits[at]).zip(span(&hits[other])).is_some_and(|((file, one), (other_file, other))| {
                file == other_file && one.start < other.end && other.start < one.end
            })
        };
        if !(0..at).any(|other| results[other].text() == results[other].sizes[BODY] && overlaps(other)) {
            raise(&mut results[at..=at], size, &mut room);
        }
    }

    let mut text: String = results.iter().map(Part::text).collect();
    for ((title, _), parts) in
        sections.iter().zip([&paths, &history]).filter(|(_, parts)| parts.iter().any(|part| part.chosen > 0))
    {
        text.extend([*title].into_iter().chain(parts.iter().map(Part::text)).chain(["\n"]));
    }
    if hits.is_empty() {
        text.insert_str(0, "Nothing matches.\n");
    }
    text.push_str(&footer(&results, [&paths, &history], budget.saturating_sub(text.len())));
    text.truncate(text.trim_end().len());
    Brief {
        results: chosen(hits, &results).map(|(hit, _)| hit).collect(),
        paths: chosen(traces, &paths).map(|trace| trace.hops).filter(|hops| hops.len() > 1).collect(),
        commits: chosen(commits, &history).collect(),
        unresolved: unresolved.map(|(_, sites)| sites).unwrap_or_default(),
        text,
        notes: Vec::new(),
    }
}

fn describe_unresolved(name: &str, sites: &[UnresolvedSite]) -> String {
    let cite = |site: &UnresolvedSite| format!("{}:{}", site.location.file, site.location.line);
    let mut citations: Vec<String> = sites.iter().take(MAX_CITED_UNRESOLVED).map(cite).collect();
    citations.extend((sites.len() > citations.len()).then(|| format!("{} more", sites.len() - citations.len())));
    format!("- unresolved, so possibly more callers of {name}: {}\n", citations.join(", "))
}

fn chosen<T>(items: Vec<T>, parts: &[Part]) -> impl Iterator<Item = T> {
    items.into_iter().zip(parts).filter(|(_, part)| part.chosen > 0).map(|(item, _)| item)
}

fn footer(results: &[Part], [paths, history]: [&[Part]; 2], room: usize) -> String {
    let absent = |parts: &[Part]| parts.iter().filter(|part| part.chosen == 0).count();
    let shortened = results.iter().filter(|part| part.chosen > 0 && part.text() != part.sizes[BODY]).count();
    let counts = [
        (shortened, "body", "bodies"),
        (absent(results), "result", "results"),
        (absent(paths), "path", "paths"),
        (absent(history), "commit", "commits"),
    ];
    let name = |(count, one, many): (usize, _, _)| format!("{count} {}", if count == 1 { one } else { many });
    let omitted = counts.into_iter().filter(|(count, ..)| *count > 0).map(name).collect::<Vec<_>>().join(", ");
    let wordings = [
        format!("Left out: {omitted}. Raise the budget, or use `show` on a symbol."),
        format!("Left out: {omitted}."),
        "Left out: more.".to_owned(),
    ];
    wordings.into_iter().find(|wording| !omitted.is_empty() && wording.len() <= room).unwrap_or_default()
}

fn result(locations: &LocationBuilder, hit: &Hit, symbol: Option<SymbolId>) -> Part {
    let (snapshot, location) = (locations.snapshot, &hit.location);
    let title = format!("## {} {}:{}\n", location.qualified_name, location.file, location.line);
    let file = snapshot.id_of(&location.file);
    let language = file.and_then(|file| snapshot.facts(file)).map_or("", |facts| facts.language.spec().fence);
    let conventions = file.and_then(|file| locations.get_conventions(file));
    let comment_prefix = conventions.map_or("", Conventions::get_line_comment_prefix);
    let fenced = |code: &str| {
        let longest_run = code.split(|character| character != '`').map(str::len).max().unwrap_or(0);
        let fence = "`".repeat(3.max(longest_run + 1));
        format!("{title}{fence}{language}\n{code}\n{fence}\n\n")
    };
    let text = file.map(|file| locations.get_text(file)).unwrap_or_default();
    let (comments, body) = match symbol {
        Some(id) => {
            let declared = snapshot.symbol(id);
            let preamble = source::get_preamble(&text, declared);
            let summary = conventions
                .map(|conventions| source::summarize_comments(conventions, preamble))
                .filter(|summary| !summary.is_empty());
            let matched = hit
                .matched
                .as_ref()
                .filter(|snippet| snippet.line > location.line && !location.text.contains(&snippet.text));
            let lines = [
                summary.map(|summary| format!("{comment_prefix} {summary}")),
                Some(location.text.clone()),
                matched.map(|snippet| format!("    {}  {comment_prefix} line {}", snippet.text, snippet.line)),
            ];
            let comments = lines.into_iter().flatten().collect::<Vec<_>>().join("\n");
            let is_holder = matches!(declared.kind, SymbolKind::Impl | SymbolKind::Module);
            // Long docs are mostly examples: the summary stands for them.
            let is_wordy = declared.line - declared.first_line > 12;
            let code = || source::block(&text, declared.signature.start as usize..declared.span.end as usize);
            let body = match comments.split_once('\n') {
                _ if is_holder => comments.clone(),
                Some((summary, _)) if is_wordy && summary.starts_with(comment_prefix) => {
                    format!("{summary}\n{}", code())
                }
                _ => text_of(locations, id, Detail::Body),
            };
            (comments, body)
        }
        None => {
            let first = (location.line as usize).saturating_sub(CONTEXT_LINES + 1);
            (
                location.text.clone(),
                text.trim_start_matches(BOM)
                    .lines()
                    .skip(first)
                    .take(2 * CONTEXT_LINES + 1)
                    .collect::<Vec<_>>()
                    .join("\n"),
            )
        }
    };
    let excerpt = match symbol.map(|id| snapshot.symbol(id)) {
        Some(declared) if body.lines().count() > EXCERPT_LINES * 3 / 2 => excerpt(&text, declared, hit, comment_prefix),
        _ => body.clone(),
    };
    Part::new([title.clone(), fenced(&location.text), fenced(&comments), fenced(&excerpt), fenced(&body)])
}

/// The signature, and the lines around the one that matches.
fn excerpt(text: &str, declared: &Symbol, hit: &Hit, comment_prefix: &str) -> String {
    let code = source::block(text, declared.signature.start as usize..declared.span.end as usize);
    let ending = declared.last_line as usize;
    let numbered: Vec<(usize, &str)> =
        ((ending + 1).saturating_sub(code.lines().count())..).zip(code.lines()).collect();
    let body = &numbered[declared.signature.of(text).lines().count().min(numbered.len())..];
    let matched =
        body.iter().position(|&(line, _)| hit.matched.as_ref().is_some_and(|snippet| snippet.line as usize == line));
    let start = matched.unwrap_or(0).saturating_sub(EXCERPT_LINES / 3).min(body.len().saturating_sub(EXCERPT_LINES));
    let shown = &body[start..body.len().min(start + EXCERPT_LINES)];
    let heading = shown.first().map(|(line, _)| format!("    {comment_prefix} from line {line}; it ends at {ending}"));
    let lines =
        [hit.location.text.as_str()].into_iter().chain(heading.as_deref()).chain(shown.iter().map(|&(_, line)| line));
    lines.collect::<Vec<_>>().join("\n")
}

fn path(locations: &LocationBuilder, trace: &Trace) -> String {
    let hop = |hop: &Hop| {
        let entry = hop.entry.map(|entry| format!("[{}] ", entry.describe(hop.trigger.as_deref()))).unwrap_or_default();
        let through = hop.through.as_ref().map(|name| format!(", through {name}")).unwrap_or_default();
        format!("{entry}{} ({}:{}{through})", hop.location.qualified_name, hop.location.file, hop.location.line)
    };
    let hops = trace.is_cut.then(|| "…".to_owned()).into_iter().chain(trace.hops.iter().map(hop));
    let mut line = format!("- {}", hops.collect::<Vec<_>>().join(" → "));
    if trace.other_callers > 0 {
        line += &format!("; other callers: {}", trace.other_callers);
    }
    if !trace.callees.is_empty() {
        let names: Vec<String> = trace.callees.iter().map(|&id| locations.snapshot.qualified_name_of(id)).collect();
        line += &format!("; it calls {}", names.join(", "));
    }
    line + "\n"
}
