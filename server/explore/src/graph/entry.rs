//! Where the outside world enters the code: `main`, routes, commands, jobs and the public API.
//!
//! Frameworks in every language use the same few words for these, as attributes or as functions that register a
//! handler. A file is parsed only if its facts show one of the words near the site.

use cairn_index::{FileId, Snapshot, SymbolId, Target};
use cairn_language_api::{Call, FileSyntax, Flags, ImportKind, ReferenceKind, Span, SymbolKind};
pub use cairn_protocol::explore::{EntryKind, EntryPoint};
use rustc_hash::FxHashSet;

use super::Edge;
use crate::location::LocationBuilder;
use crate::role::{self, Role};
use crate::source;

#[derive(Clone, Copy, PartialEq)]
enum Marker {
    HttpMethod,
    /// Marks an entry point of this kind.
    Plain(EntryKind),
    /// Marks a job only if its first argument is a string.
    Schedule,
}

/// Compared without letter case and underscores.
const MARKERS: [(Marker, &[&str]); 5] = [
    (Marker::HttpMethod, &["get", "post", "put", "patch", "delete", "head", "options"]),
    (Marker::Plain(EntryKind::Route), &["route", "all", "resource", "endpoint"]),
    (Marker::Plain(EntryKind::Command), &["command", "subcommand", "registercommand", "addcommand", "action"]),
    (Marker::Plain(EntryKind::Job), &["cron", "cronjob", "scheduled", "schedulejob", "setinterval", "job"]),
    (Marker::Schedule, &["schedule", "every", "interval", "newasync"]),
];
/// Takes a route's path inside an options object, or for the calls chained to it.
const ROUTE_BUILDER: &str = "route";

/// An entry point as a traversal finds it.
#[derive(Clone)]
pub(crate) struct Start {
    pub kind: EntryKind,
    pub trigger: Option<String>,
    /// The first symbol reached.
    pub symbol: SymbolId,
    /// The call of `symbol` from code that has no name of its own; `None` if `symbol` is itself the entry point.
    pub call: Option<Edge>,
}

pub(crate) fn create_entry_point(locations: &LocationBuilder, start: &Start) -> EntryPoint {
    let location = match start.call {
        Some(call) => locations.locate_site(&call.site, call.user),
        None => locations.locate_declaration(start.symbol),
    };
    EntryPoint { location, entry: start.kind, trigger: start.trigger.clone() }
}

/// Returns the entry points among `symbols` and at the sites of `edges`, which are all the edges into those.
pub(crate) fn find_starts(locations: &LocationBuilder, symbols: &[SymbolId], edges: &[Edge]) -> Vec<Start> {
    let snapshot = locations.snapshot;
    let mut starts: Vec<Start> = symbols.iter().filter_map(|&symbol| find_declared_entry(locations, symbol)).collect();
    let mut used = FxHashSet::default();
    let mut exported = FxHashSet::default();
    for edge in edges.iter().filter(|edge| !is_in_test(snapshot, edge)) {
        if edge.is_import() {
            exported.extend(is_root_export(locations, edge).then_some(edge.target));
        } else {
            used.extend((edge.user != Some(edge.target)).then_some(edge.target));
            starts.extend(find_registered_entry(locations, edge));
        }
    }
    let handlers: FxHashSet<SymbolId> =
        starts.iter().filter(|start| start.call.is_none()).map(|start| start.symbol).collect();
    let is_api = |&&id: &&SymbolId| {
        let symbol = snapshot.symbol(id);
        let is_public = symbol.flags.has(Flags::PUBLIC) && !symbol.flags.has(Flags::LOCAL);
        let implements_external = || {
            let mut relations = snapshot.resolution(id.file).relations.iter();
            relations.any(|relation| relation.from == id && relation.to == Target::External)
        };
        let is_at_root = is_public && symbol.parent.is_none() && is_package_root(locations, id.file);
        symbol.kind.is_callable()
            && !handlers.contains(&id)
            && !role::is_test(snapshot, id)
            && (is_at_root || exported.contains(&id) || !used.contains(&id) && (is_public || implements_external()))
    };
    let create_start = |&symbol| Start { kind: EntryKind::PublicApi, trigger: None, symbol, call: None };
    starts.extend(symbols.iter().filter(is_api).map(create_start));
    starts
}

pub(crate) fn is_in_test(snapshot: &Snapshot, edge: &Edge) -> bool {
    match edge.user {
        Some(user) => role::is_test(snapshot, user),
        None => Role::of(&snapshot.file(edge.site.file).path) == Role::Test,
    }
}

fn is_package_root(locations: &LocationBuilder, file: FileId) -> bool {
    let snapshot = locations.snapshot;
    locations
        .get_conventions(file)
        .is_some_and(|conventions| conventions.is_package_root(snapshot, &snapshot.file(file).path))
}

fn is_root_export(locations: &LocationBuilder, edge: &Edge) -> bool {
    let offset = edge.site.reference.span.start;
    is_package_root(locations, edge.site.file) && {
        let syntax = locations.get_syntax(edge.site.file);
        let import = syntax.get_imports(Span { start: 0, end: offset }).last();
        import.is_some_and(|import| import.kind == ImportKind::Export && import.span.contains(offset))
    }
}

/// Returns the entry point that the name, the attributes or the decorators of `id` mark.
pub(crate) fn find_declared_entry(locations: &LocationBuilder, id: SymbolId) -> Option<Start> {
    let snapshot = locations.snapshot;
    let symbol = snapshot.symbol(id);
    if !symbol.kind.is_callable() || role::is_test(snapshot, id) {
        return None;
    }
    let classify_attributes = || {
        let text = symbol.flags.has(Flags::DECORATED).then(|| locations.get_text(id.file))?;
        let header = Span { start: symbol.span.start, end: symbol.signature.start }.of(&text);
        header.split(|letter: char| !letter.is_alphanumeric() && letter != '_').find_map(find_marker)?;
        let syntax = locations.get_syntax(id.file);
        syntax.get_attributes(symbol).iter().find_map(|attribute| {
            let label = attribute.arguments.first().and_then(|&argument| syntax.find_string(argument));
            classify_marker(attribute.name.of(&text), label.map(|label| label.content.of(&text)))
        })
    };
    let by_name = locations.get_conventions(id.file)?.classify_entry_point(symbol, snapshot.name_of(id));
    let (kind, trigger) = by_name.or_else(classify_attributes)?;
    Some(Start { kind, trigger, symbol: id, call: None })
}

/// Returns the entry point made by passing a function to a router, a command table or a scheduler.
fn find_registered_entry(locations: &LocationBuilder, edge: &Edge) -> Option<Start> {
    let snapshot = locations.snapshot;
    let file = edge.site.file;
    let containers = || {
        std::iter::successors(edge.site.container(), |&inner| snapshot.parent_of(inner)).map(|id| snapshot.symbol(id))
    };
    // No call can be open at the start of a declaration that is not local.
    let start = containers().find(|symbol| !symbol.flags.has(Flags::LOCAL)).map_or(0, |symbol| symbol.span.start);
    let preceding = Span { start, end: edge.site.reference.span.start };
    let find_registration = || {
        let text = locations.get_text(file);
        let syntax = locations.get_syntax(file);
        let mut enclosing =
            syntax.get_calls(preceding).iter().rev().filter(|call| call.argument_list.contains(preceding.end));
        enclosing.find_map(|call| classify_call(&syntax, &text, call))
    };
    let registration = may_register(locations, file, preceding).then(find_registration).flatten();
    let is_call = edge.site.reference.kind == ReferenceKind::Call;
    let runs_on_load = is_call
        && locations.get_conventions(file)?.runs_top_level_code()
        && containers().all(|symbol| matches!(symbol.kind, SymbolKind::Variable | SymbolKind::Constant));
    let (kind, trigger) = registration.or(runs_on_load.then_some((EntryKind::Script, None)))?;
    let is_handler = !is_call && snapshot.symbol(edge.target).kind.is_callable();
    Some(Start { kind, trigger, symbol: edge.target, call: (!is_handler).then_some(*edge) })
}

/// Returns `false` only if [`classify_call`] accepts no call in `span`. It saves parsing `file`.
fn may_register(locations: &LocationBuilder, file: FileId, span: Span) -> bool {
    let list_offsets = || {
        let text = locations.get_text(file);
        let is_candidate = |callee: &Span| {
            let following = text.get(callee.end as usize..).unwrap_or_default().trim_start_matches('(').trim_start();
            match find_marker(callee.of(&text)) {
                Some(Marker::HttpMethod | Marker::Plain(EntryKind::Route)) if callee.of(&text) != ROUTE_BUILDER => {
                    following.starts_with('<') || following.as_bytes().get(1) == Some(&b'/')
                }
                Some(Marker::Schedule) => following.starts_with(['"', '\'', '`']),
                marker => marker.is_some(),
            }
        };
        let references = locations.snapshot.facts(file).map(|facts| facts.references()).unwrap_or_default();
        let calls = references.iter().filter(|reference| reference.kind == ReferenceKind::Call);
        let mut offsets: Vec<u32> =
            calls.map(|call| call.span).filter(is_candidate).map(|callee| callee.start).collect();
        offsets.sort_unstable();
        offsets
    };
    let mut cache = locations.registration_offsets.borrow_mut();
    let offsets = cache.entry(file).or_insert_with(list_offsets);
    offsets.get(offsets.partition_point(|&offset| offset < span.start)).is_some_and(|&offset| offset < span.end)
}

fn classify_call(syntax: &FileSyntax, text: &str, call: &Call) -> Option<(EntryKind, Option<String>)> {
    let name = call.callee.of(text);
    let get_label = |call: &Call| Some(syntax.find_string(call.arguments.first()?.span)?.content.of(text));
    if !matches!(find_marker(name)?, Marker::HttpMethod | Marker::Plain(EntryKind::Route)) {
        return classify_marker(name, get_label(call));
    }
    // `get` and `delete` are the names of many things, and of a route only if it has a path.
    let is_path = |label: &&str| label.starts_with('/');
    let find_builder_path = || {
        let mut chain = std::iter::successors(Some(call), |call| syntax.find_receiver_call(call));
        let builder = chain.find(|call| call.callee.of(text) == ROUTE_BUILDER)?;
        syntax.get_strings(builder.argument_list).iter().map(|string| string.content.of(text)).find(is_path)
    };
    classify_marker(name, Some(get_label(call).filter(is_path).or_else(find_builder_path)?))
}

fn find_marker(name: &str) -> Option<Marker> {
    let letters = || name.bytes().filter(|&byte| byte != b'_').map(|byte| byte.to_ascii_lowercase());
    MARKERS.iter().find(|(_, words)| words.iter().any(|word| letters().eq(word.bytes()))).map(|&(marker, _)| marker)
}

/// Returns the kind and the trigger for an attribute or a call of `name` whose first argument is the string `label`.
fn classify_marker(name: &str, label: Option<&str>) -> Option<(EntryKind, Option<String>)> {
    let label = label.map(source::excerpt);
    match find_marker(name)? {
        Marker::HttpMethod => {
            let method = name.trim_matches('_').to_ascii_uppercase();
            Some((EntryKind::Route, Some(label.map_or(method.clone(), |path| format!("{method} {path}")))))
        }
        Marker::Plain(kind) => Some((kind, label)),
        Marker::Schedule => label.map(|schedule| (EntryKind::Job, Some(schedule))),
    }
}
