//! What a change would reach: direct users, further layers, entry points, tests and likely failures.

mod diff;
mod risk;
mod text;

use cairn_index::{FileId, Snapshot, SymbolId};
use cairn_language_api::{ReferenceKind, SymbolKind};
pub use cairn_protocol::explore::{Impact, Subject};
use rustc_hash::FxHashSet;

use self::diff::Changes;
pub use self::risk::{Risk, RiskKind};
use crate::graph::{self, CallerTraversal, Edge, Follow, Unresolved};
use crate::location::LocationBuilder;
use crate::role::{self, Role};
use crate::{Error, Link, SymbolLocation, find};

/// Once a traversal has visited this many symbols, it starts no further layer.
const MAX_SYMBOLS: usize = 2_000;

/// A direct user that no edge of the graph leads to.
struct Occurrence {
    file: FileId,
    user: Option<SymbolId>,
    link: Link,
}

/// Follows `subject` through at most `depth` layers; without a depth, to the end.
pub fn impact(snapshot: &Snapshot, subject: &Subject, depth: Option<u32>) -> Result<Impact, Error> {
    let locations = LocationBuilder::new(snapshot);
    let Changes { changed: symbols, mut occurrences, removed } = match subject {
        Subject::Symbol(query) => Changes { changed: vec![find(snapshot, query)?], ..Changes::default() },
        Subject::Text(needle) if needle.trim().is_empty() => return Err(Error::EmptyQuery),
        Subject::Text(needle) => Changes {
            occurrences: text::find_occurrences(&locations, std::slice::from_ref(needle)),
            ..Changes::default()
        },
        Subject::Diff => diff::find_changes(&locations)?,
    };
    if *subject == Subject::Diff && symbols.is_empty() && occurrences.is_empty() && removed.is_empty() {
        return Ok(Impact {
            notes: vec!["No declaration differs from the last commit.".to_owned()],
            ..Impact::default()
        });
    }
    for (implementation, link) in symbols.iter().flat_map(|&symbol| graph::implementation_links(&locations, symbol)) {
        occurrences.push(Occurrence { file: implementation.file, user: Some(implementation), link });
    }
    let subjects = symbols.iter().map(|&symbol| locations.locate_declaration(symbol)).collect();
    let mut builder =
        ImpactBuilder { locations: &locations, impact: Impact { subjects, removed, ..Impact::default() } };
    builder.add_layers(&symbols, occurrences, depth.unwrap_or(u32::MAX));
    Ok(builder.finish())
}

struct ImpactBuilder<'a> {
    locations: &'a LocationBuilder<'a>,
    impact: Impact,
}

impl ImpactBuilder<'_> {
    fn add_layers(&mut self, symbols: &[SymbolId], occurrences: Vec<Occurrence>, depth: u32) {
        let locations = self.locations;
        let snapshot = locations.snapshot;
        let roots = symbols.iter().flat_map(|&symbol| list_with_parts(snapshot, symbol));
        let mut traversal = CallerTraversal::new(snapshot, roots, Follow::Everything);
        for &symbol in symbols {
            self.record_test(symbol.file, Some(symbol));
        }
        let mut listed: FxHashSet<_> = traversal.frontier.iter().map(|&root| (root.file, Some(root))).collect();
        let mut edges = self.advance(&mut traversal);
        self.impact.risks = risk::find_risks(locations, symbols, &edges);
        let direct_unresolved = traversal.unresolved.clone();
        // An import is listed only if nothing else in its file is.
        let user_files: FxHashSet<FileId> =
            edges.iter().filter(|edge| !edge.is_import()).map(|edge| edge.site.file).collect();
        let mut lines = FxHashSet::default();
        edges.retain(|edge| {
            !(edge.is_import() && user_files.contains(&edge.site.file))
                && lines.insert((edge.site.file, edge.site.reference.line))
        });
        listed.extend(edges.iter().filter(|edge| !edge.is_import()).map(|edge| (edge.site.file, edge.user)));
        let mut layer: Vec<Link> = edges.iter().map(|edge| graph::create_edge_link(locations, edge, 1)).collect();
        for Occurrence { file, user, link } in occurrences {
            self.record_test(file, user);
            listed.insert((file, user));
            user.into_iter().for_each(|user| traversal.enqueue(user));
            layer.extend(lines.insert((file, link.location.line)).then_some(link));
        }
        for level in 2.. {
            self.impact.layers.push(layer);
            if traversal.frontier.is_empty() {
                break;
            }
            if level > depth || traversal.visited_count() > MAX_SYMBOLS {
                // The users just listed may be entry points themselves.
                let starts = traversal.frontier.iter().filter_map(|&user| graph::find_declared_entry(locations, user));
                self.impact.entry_points.extend(starts.map(|start| graph::create_entry_point(locations, &start)));
                self.impact.truncated = true;
                break;
            }
            let edges = self.advance(&mut traversal);
            let new_edges = edges.iter().filter(|edge| !edge.is_import() && listed.insert((edge.site.file, edge.user)));
            layer = new_edges.map(|edge| graph::create_edge_link(locations, edge, level)).collect();
        }
        let Unresolved { sites, notes } = Unresolved::collect(locations, &direct_unresolved, symbols, &traversal.used);
        self.impact.unresolved = sites;
        self.impact.notes = notes;
    }

    /// Takes one step of `traversal`, and records the entry points and the tests that it reaches.
    fn advance(&mut self, traversal: &mut CallerTraversal) -> Vec<Edge> {
        let locations = self.locations;
        let symbols = traversal.frontier.clone();
        let edges = traversal.step().unwrap_or_default();
        let starts = graph::find_starts(locations, &symbols, &edges);
        self.impact.entry_points.extend(starts.iter().map(|start| graph::create_entry_point(locations, start)));
        for edge in edges.iter().filter(|edge| !edge.is_import() && graph::is_in_test(locations.snapshot, edge)) {
            self.record_test(edge.site.file, edge.user);
        }
        edges
    }

    /// Records the test that `user` is or lies in. Code outside any function, such as a hook, stands for its file.
    fn record_test(&mut self, file: FileId, user: Option<SymbolId>) {
        let locations = self.locations;
        let snapshot = locations.snapshot;
        if !user.map_or(Role::of(&snapshot.file(file).path) == Role::Test, |user| role::is_test(snapshot, user)) {
            return;
        }
        let locate_test = |id: SymbolId| {
            let conventions = locations.get_conventions(file)?;
            let name =
                conventions.find_test_name(snapshot.symbol(id), snapshot.name_of(id), &locations.get_text(file))?;
            Some(SymbolLocation {
                name: name.to_owned(),
                qualified_name: name.to_owned(),
                ..locations.locate_declaration(id)
            })
        };
        let test = std::iter::successors(user, |&inner| snapshot.parent_of(inner)).find_map(locate_test);
        self.impact.tests.extend(test.or_else(|| user.is_none().then(|| locations.locate_offset(file, 1, 0, None))));
    }

    fn finish(mut self) -> Impact {
        let mut test_lines = FxHashSet::default();
        self.impact.tests.retain(|test| test_lines.insert((test.file.clone(), test.line)));
        let mut entry_lines = FxHashSet::default();
        self.impact.entry_points.sort_by_key(|entry_point| entry_point.entry);
        self.impact.entry_points.retain(|entry| entry_lines.insert((entry.location.file.clone(), entry.location.line)));
        self.impact.layers.retain(|layer| !layer.is_empty());
        self.impact
    }
}

/// Returns a symbol and, for a type, its fields or variants.
fn list_with_parts(snapshot: &Snapshot, id: SymbolId) -> impl Iterator<Item = SymbolId> {
    let candidates = snapshot.symbol(id).kind.is_type().then(|| snapshot.symbols_in(id.file)).into_iter().flatten();
    let parts = candidates.filter(move |(_, part)| {
        part.parent == Some(id.index) && matches!(part.kind, SymbolKind::Field | SymbolKind::Variant)
    });
    std::iter::once(id).chain(parts.map(|(part, _)| part))
}

fn create_occurrence(
    locations: &LocationBuilder,
    file: FileId,
    line: u32,
    offset: u32,
    usage: Option<ReferenceKind>,
) -> Occurrence {
    let container = locations.snapshot.facts(file).and_then(|facts| facts.symbol_at(offset));
    let user = container.map(|index| graph::user_around(locations.snapshot, SymbolId { file, index }));
    Occurrence { file, user, link: graph::create_direct_link(locations.locate_offset(file, line, offset, user), usage) }
}
