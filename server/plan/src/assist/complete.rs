//! What could be typed next: section names, keys, their choices, paths, symbols and step numbers.

use std::ops::Range;

use cairn_index::{Snapshot, SymbolId};
use cairn_language_api::{Flags, SymbolKind};

use super::line_at;
use crate::check::mentions::file_part;
use crate::parse::keys::{Labelled, SCOPE_KEYS, STEP_KEYS, bullet_text};
use crate::parse::{SECTIONS, Section, section_at};
use crate::{Operation, Plan};

const MOST: usize = 100;

/// Ways to finish what stands at `span`. They are already narrowed to it, so ask again as the user types.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Completions {
    pub span: Range<usize>,
    /// Best first.
    pub items: Vec<Completion>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Completion {
    /// What replaces the span.
    pub text: String,
    pub kind: CompletionKind,
    /// One line about it.
    pub detail: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CompletionKind {
    Keyword,
    File,
    Directory,
    Symbol(SymbolKind),
    Step,
}

/// Completes the text before `offset`.
pub fn complete(plan: &Plan, snapshot: &Snapshot, offset: usize) -> Completions {
    let Some((start, _)) = line_at(&plan.text, offset) else { return Completions::default() };
    let line = &plan.text[start..offset];
    let typed = line.rsplit([' ', '\t', ',', '，', '`']).next().unwrap_or(line);
    let mut blocks = plan.node_at(offset).into_iter().flat_map(|node| &node.operations).filter_map(Operation::block);
    let completer = Completer { plan, snapshot, offset, typed };
    let mut items = if blocks.any(|block| (block.span.start..=block.span.end).contains(&offset)) {
        Vec::new()
    } else {
        completer.items(line)
    };
    items.truncate(MOST);
    Completions { span: offset - typed.len()..offset, items }
}

struct Completer<'a> {
    plan: &'a Plan,
    snapshot: &'a Snapshot,
    offset: usize,
    typed: &'a str,
}

impl Completer<'_> {
    fn items(&self, line: &str) -> Vec<Completion> {
        let lead = &line[..line.len() - self.typed.len()];
        let choices = |choices: &[&str]| self.keywords(choices.iter().map(|&choice| (choice.to_owned(), "")));
        let key = Labelled::read(lead).map(|label| label.key()).unwrap_or_default();
        match key.as_str() {
            _ if lead == "## " => choices(&SECTIONS.map(|(name, _)| name)),
            "type" => choices(&["fixed", "flexible"]),
            "risk" => choices(&["low", "med", "high"]),
            "confirm" | "parallel" => choices(&["yes", "no"]),
            "on-failure" => choices(&["stop", "skip"]),
            "keep" => choices(&["signatures"]),
            "after" => self.earlier_steps(),
            "run" | "check" | "setup" | "creates" => Vec::new(),
            "rename" if lead.contains(['>', '→']) => Vec::new(),
            "rename" | "symbols" | "changes" => self.symbols_and_paths(),
            "files" => [choices(&["none"]), self.paths()].concat(),
            "include-sites" | "exclude-sites" => self.paths(),
            "move" | "create" | "edit" | "delete" | "modify" | "in" | "out" | "generated" => self.paths(),
            _ if lead.matches('`').count() % 2 == 1 && lead.ends_with('`') => self.symbols_and_paths(),
            _ if bullet_text(lead) == Some("") => self.keys(),
            _ => Vec::new(),
        }
    }

    fn keywords<'h>(&self, words: impl Iterator<Item = (String, &'h str)>) -> Vec<Completion> {
        let typed = self.typed.to_lowercase();
        let fitting = words.filter(|(word, _)| word.to_lowercase().starts_with(&typed));
        fitting
            .map(|(text, help)| Completion { text, kind: CompletionKind::Keyword, detail: help.to_owned() })
            .collect()
    }

    fn keys(&self) -> Vec<Completion> {
        let keys: &[(&str, &str)] = match section_at(&self.plan.text, self.offset) {
            Some(Section::Steps) => &STEP_KEYS,
            Some(Section::Scope) => &SCOPE_KEYS,
            Some(Section::Artifacts) => &[("create", ""), ("modify", ""), ("delete", ""), ("move", "")],
            Some(Section::Verification) => &[("run", ""), ("manual", "")],
            Some(Section::CriticalFiles) => return self.paths(),
            _ => &[],
        };
        self.keywords(keys.iter().map(|&(key, help)| (format!("{key}: "), help)))
    }

    fn earlier_steps(&self) -> Vec<Completion> {
        let Some(here) = self.plan.node_at(self.offset) else { return Vec::new() };
        let earlier = self.plan.nodes.iter().rev().filter(|node| node.span.start < here.span.start);
        let fitting = earlier.filter(|node| node.id.starts_with(self.typed));
        let others = fitting.filter(|node| self.plan.phases_of(here).all(|phase| phase.id != node.id));
        others
            .map(|node| Completion { text: node.id.clone(), kind: CompletionKind::Step, detail: node.title.clone() })
            .collect()
    }

    /// What earlier steps make, then the entries of the directory typed so far, then files whose names start that way.
    fn paths(&self) -> Vec<Completion> {
        let typed = self.typed;
        let made = self.earlier_operations().filter_map(|operation| match operation {
            Operation::Create { path, .. } | Operation::Move { to: path, .. } => Some(path.as_str()),
            _ => None,
        });
        let directory = typed.rsplit_once('/').map_or("", |(directory, _)| directory);
        let paths = || self.snapshot.files_below(directory).map(|(_, file)| &file.path);
        let entries = made.chain(paths().map(|path| path.as_str())).filter(|path| path.starts_with(typed));
        let entries = entries.map(|path| path[typed.len()..].find('/').map_or(path, |end| &path[..=typed.len() + end]));
        let by_name = paths().filter(|path| typed.len() > 1 && path.file_name().starts_with(typed));
        let mut seen = std::collections::HashSet::new();
        let completion = |path: &str| {
            let kind = if path.ends_with('/') { CompletionKind::Directory } else { CompletionKind::File };
            Completion { text: path.to_owned(), kind, detail: String::new() }
        };
        entries
            .chain(by_name.map(|path| path.as_str()))
            .filter(|path| seen.insert(*path))
            .take(MOST)
            .map(completion)
            .collect()
    }

    fn earlier_operations(&self) -> impl Iterator<Item = &Operation> {
        let operations = self.plan.steps().flat_map(|step| &step.operations);
        operations.take_while(|operation| operation.subject().span.end < self.offset - self.typed.len())
    }

    fn symbols_and_paths(&self) -> Vec<Completion> {
        let snapshot = self.snapshot;
        let file = file_part(self.typed);
        let typed = self.typed[file.map_or(0, str::len)..].trim_start_matches(':');
        let files = match file {
            Some(file) => snapshot.id_of(file).into_iter().collect(),
            None if typed.is_empty() || typed.contains('/') => return self.paths(),
            None => snapshot.source_files(),
        };
        let is_qualified = typed.contains([':', '.']);
        let starts_so = |name: &str| name.get(..typed.len()).is_some_and(|start| start.eq_ignore_ascii_case(typed));
        let fits = |&id: &SymbolId| {
            let symbol = snapshot.symbol(id);
            let is_nameable = symbol.kind != SymbolKind::Impl
                && ![Flags::LOCAL, Flags::SECONDARY].iter().any(|&flag| symbol.flags.has(flag));
            let owner_fits = || snapshot.parent_of(id).is_some_and(|owner| typed.starts_with(snapshot.name_of(owner)));
            is_nameable
                && if is_qualified {
                    owner_fits() && starts_so(&snapshot.qualified_name_of(id))
                } else {
                    starts_so(snapshot.name_of(id))
                }
        };
        let mut found: Vec<_> =
            files.into_iter().flat_map(|file| snapshot.symbols_in(file)).map(|(id, _)| id).filter(fits).collect();
        found.sort_by_key(|&id| (snapshot.symbol(id).flags.has(Flags::TEST), snapshot.name_of(id).len()));
        let renamed = self.earlier_operations().filter_map(|operation| match operation {
            Operation::Rename { name, .. } if file.is_none() && starts_so(name) => Some(Completion {
                text: name.value.clone(),
                kind: CompletionKind::Keyword,
                detail: operation.to_string(),
            }),
            _ => None,
        });
        let completion = |id: SymbolId| {
            let (symbol, path, name) =
                (snapshot.symbol(id), &snapshot.file(id.file).path, snapshot.qualified_name_of(id));
            let text = if file.is_some() { format!("{path}::{name}") } else { name };
            let detail = format!("{} in {path}:{}", symbol.kind.label(), symbol.line);
            Completion { text, kind: CompletionKind::Symbol(symbol.kind), detail }
        };
        renamed.chain(found.into_iter().take(MOST).map(completion)).chain(self.paths()).collect()
    }
}
