//! The call hierarchy.

use cairn_explore::{Certainty, Edge};
use cairn_index::{FileId, Site, Snapshot, SymbolId};
use cairn_workspace::Positions;
use tower_lsp::lsp_types::{
    CallHierarchyIncomingCall, CallHierarchyItem, CallHierarchyOutgoingCall, Position, Range, SymbolKind, Url,
};

use super::{convert, documents};
use crate::Context;

pub(super) struct Hierarchy<'a> {
    pub context: &'a Context,
    pub snapshot: &'a Snapshot,
}

impl Hierarchy<'_> {
    /// The symbol that is named or declared at this position.
    pub fn prepare(&self, uri: &Url, position: Position) -> Option<CallHierarchyItem> {
        let symbol = self.symbol_at(uri, position)?;
        Some(self.with_positions(symbol.file, |positions| self.item(symbol, positions, &[])))
    }

    pub fn incoming(&self, item: &CallHierarchyItem) -> Option<Vec<CallHierarchyIncomingCall>> {
        let mut edges = cairn_explore::edges_to(self.snapshot, self.symbol_of(item)?);
        let mut calls = Vec::new();
        for in_file in edges.chunk_by_mut(|one, other| one.site.file == other.site.file) {
            in_file.sort_by_key(|edge| edge.user);
            let file = in_file[0].site.file;
            self.with_positions(file, |positions| {
                for edges in in_file.chunk_by(|one, other| one.user == other.user) {
                    let from_ranges = ranges(positions, edges);
                    let from = match edges[0].user {
                        Some(caller) => self.item(caller, positions, edges),
                        None => self.file_item(file, from_ranges[0]),
                    };
                    calls.push(CallHierarchyIncomingCall { from, from_ranges });
                }
            });
        }
        Some(calls)
    }

    pub fn outgoing(&self, item: &CallHierarchyItem) -> Option<Vec<CallHierarchyOutgoingCall>> {
        let symbol = self.symbol_of(item)?;
        let mut edges = cairn_explore::edges_from(self.snapshot, symbol);
        edges.sort_by_key(|edge| edge.target);
        let mut calls: Vec<_> = self.with_positions(symbol.file, |own| {
            let describe = |edges: &[Edge]| {
                let callee = edges[0].target;
                let to = self.with_positions(callee.file, |positions| self.item(callee, positions, edges));
                CallHierarchyOutgoingCall { to, from_ranges: ranges(own, edges) }
            };
            edges.chunk_by(|one, other| one.target == other.target).map(describe).collect()
        });
        calls.sort_by_key(|call| call.from_ranges[0].start);
        Some(calls)
    }

    /// By its address where that still holds: the file may have been edited since the item was made.
    fn symbol_of(&self, item: &CallHierarchyItem) -> Option<SymbolId> {
        let by_address = item.data.as_ref().and_then(|data| self.snapshot.lookup_all(data.as_str()?).ok());
        match by_address.as_deref() {
            Some(&[symbol]) => Some(symbol),
            _ => self
                .symbol_at(&item.uri, item.selection_range.start)
                .filter(|&at| self.snapshot.name_of(at) == item.name),
        }
    }

    fn symbol_at(&self, uri: &Url, position: Position) -> Option<SymbolId> {
        let workspace = &self.context.daemon.workspace;
        let file = self.snapshot.id_of(&workspace.locate(&documents::file_of(workspace, uri)?).ok()?)?;
        let facts = self.snapshot.facts(file)?;
        let offset = self.with_positions(file, |positions| positions.offset(convert::from_position(position))) as u32;
        let touches = |site: &Site| (site.reference.span.start..=site.reference.span.end).contains(&offset);
        match self.snapshot.sites_in(file).into_iter().find(touches) {
            Some(site) => site.target.symbol(),
            None => facts.symbol_at(offset).map(|index| SymbolId { file, index }),
        }
    }

    /// `positions` are those of the symbol's file, and `edges` the calls that lead to or from it.
    fn item(&self, id: SymbolId, positions: &Positions, edges: &[Edge]) -> CallHierarchyItem {
        let (symbol, path) = (self.snapshot.symbol(id), &self.snapshot.file(id.file).path);
        let doubt = match edges.iter().map(|edge| edge.certainty).max() {
            Some(Certainty::Guess) => " (a guess)",
            Some(Certainty::Dynamic) => " (dynamic)",
            Some(Certainty::Certain) | None => "",
        };
        let address = format!("{path}::{}", self.snapshot.qualified_name_of(id));
        CallHierarchyItem {
            name: self.snapshot.name_of(id).to_owned(),
            kind: convert::symbol_kind(symbol.kind),
            tags: None,
            detail: Some(format!("{address}{doubt}")),
            uri: self.context.uri_of_source(path),
            range: convert::range(positions, symbol.span.range()),
            selection_range: convert::range(positions, symbol.name_span.range()),
            data: Some(address.into()),
        }
    }

    /// Stands for code outside any declaration.
    fn file_item(&self, file: FileId, range: Range) -> CallHierarchyItem {
        let path = &self.snapshot.file(file).path;
        CallHierarchyItem {
            name: path.file_name().to_owned(),
            kind: SymbolKind::FILE,
            tags: None,
            detail: Some(path.to_string()),
            uri: self.context.uri_of_source(path),
            range,
            selection_range: range,
            data: None,
        }
    }

    fn with_positions<T>(&self, file: FileId, work: impl FnOnce(&Positions) -> T) -> T {
        work(&Positions::new(&self.snapshot.text(file)))
    }
}

fn ranges(positions: &Positions, edges: &[Edge]) -> Vec<Range> {
    edges.iter().map(|edge| convert::range(positions, edge.site.reference.span.range())).collect()
}
