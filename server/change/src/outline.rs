//! A file as declarations, exports and other statements, each with token hashes, so that two versions can be compared.
//!
//! Each token belongs to the innermost declaration, import or top-level statement around it. In
//! `class A { x = 1 } start();` the class owns `class A { }`, the field owns `x = 1`, and `start();` is a statement.

use std::collections::BTreeMap;
use std::ops::Range;

use cairn_index::{Snapshot, SymbolId};
use cairn_language_api::{
    AttributeKind, Binding, Facts, FileSyntax, Flags, ImportKind, LanguageId, Name, Span, Symbol, SymbolIndex,
    SymbolKind, Token, TokenKind, hash_tokens,
};
use cairn_workspace::RelPath;

use crate::{ChangeSet, Content};

/// A violation quotes at most this much of a statement.
const MAX_QUOTED_BYTES: usize = 120;

/// The names from the top of a file down to a declaration. Overloads, and a type and its `impl` blocks, share one.
pub(crate) type Key = Vec<String>;

#[derive(Default)]
pub(crate) struct Outline {
    pub declarations: BTreeMap<Key, Vec<Declaration>>,
    /// The code that is in no declaration and no import, in text order.
    pub statements: Vec<LooseStatement>,
    /// What other code relies on among the imports: re-exports, export lists and modules loaded for their effects.
    pub exports: Vec<Export>,
    pub has_tests: bool,
}

pub(crate) struct Declaration {
    pub index: SymbolIndex,
    pub kind: SymbolKind,
    pub line: u32,
    pub signature: String,
    pub signature_hash: u64,
    /// The `signature_hash` of its parent, which tells two `impl` blocks of one type apart.
    pub parent_hash: u64,
    /// Of its tokens and comment words, without those of its members.
    pub content_hash: u64,
    pub attributes: AttributeSummary,
    /// Whether every implementer of its parent has to supply it.
    pub is_required: bool,
    /// The name and the kind of each member, in text order.
    pub members: Vec<(String, SymbolKind)>,
}

/// The attributes that are part of a declaration's interface.
#[derive(Default)]
pub(crate) struct AttributeSummary {
    /// The text of each attribute that counts.
    pub texts: Vec<String>,
    /// The sorted hashes of the attributes that can be neither added, changed nor removed.
    pub fixed: Vec<u64>,
    /// The hashes of each derived trait and of the name of each other attribute. More can be added.
    pub extensible: Vec<u64>,
}

pub(crate) struct LooseStatement {
    /// The key of the inline module around it; empty at the top of the file.
    pub module: Key,
    pub first_line: String,
    pub tokens: Vec<Name>,
    pub hash: u64,
    pub has_effect: bool,
    pub contains_test: bool,
}

pub(crate) struct Export {
    pub module: Key,
    pub line: u32,
    pub binding: Binding,
    pub is_side_effect: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Owner {
    File,
    Symbol(SymbolIndex),
    /// With its index in [`FileSyntax::statements`].
    Statement(usize),
    Import,
}

struct OutlineBuilder<'a> {
    text: &'a str,
    facts: &'a Facts,
    syntax: &'a FileSyntax,
    /// By token.
    owners: Vec<Owner>,
    /// For each declaration, its comment words and the sorted bindings of the imports in its body.
    extra_content: BTreeMap<SymbolIndex, Vec<&'a str>>,
    /// The module around each statement.
    modules: Vec<Option<SymbolIndex>>,
    outline: Outline,
}

impl Outline {
    /// Empty for anything but source text.
    pub fn parse(path: &RelPath, content: &Content) -> Self {
        let Some((language, text)) = LanguageId::of_path(path).zip(content.text()) else { return Self::default() };
        let parse = || Some((language.extract(path, text).ok()?, language.parse_syntax(path, text).ok()?));
        let Some((facts, syntax)) = cairn_index::install(parse) else { return Self::default() };
        let mut builder = OutlineBuilder {
            text,
            facts: &facts,
            syntax: &syntax,
            owners: vec![Owner::File; syntax.tokens.len()],
            extra_content: BTreeMap::new(),
            modules: Vec::new(),
            outline: Self::default(),
        };
        let symbols: Vec<_> = (0..).zip(facts.symbols()).filter(|&(index, _)| !is_local(&facts, index)).collect();
        builder.assign_declarations(&symbols);
        builder.assign_imports();
        builder.assign_statements();
        builder.finish(&symbols)
    }

    /// Returns each declaration for which `is_kept` accepts none of those with the same key in `after`.
    pub fn find_missing<'a>(
        &'a self,
        after: &'a Self,
        is_kept: fn(&Declaration, &Declaration) -> bool,
    ) -> impl Iterator<Item = (&'a Key, &'a Declaration)> {
        self.declarations.iter().flat_map(move |(key, declarations)| {
            let candidates = after.get_declarations(key);
            // Trying the same position first keeps the comparison of many overloads linear.
            let is_missing = move |&(position, old): &(usize, &Declaration)| {
                !candidates.get(position).into_iter().chain(candidates).any(|new| is_kept(old, new))
            };
            declarations.iter().enumerate().filter(is_missing).map(move |(_, declaration)| (key, declaration))
        })
    }

    pub fn get_declarations(&self, key: &[String]) -> &[Declaration] {
        self.declarations.get(key).map_or(&[], Vec::as_slice)
    }
}

impl<'a> OutlineBuilder<'a> {
    fn find_token_range(&self, span: Span) -> Range<usize> {
        let count_before = |offset| self.syntax.tokens.partition_point(|token| token.span.start < offset);
        count_before(span.start)..count_before(span.end)
    }

    /// Returns the module that `owner` is, `Some(None)` for the file, and `None` for any other owner.
    fn as_module(&self, owner: Owner) -> Option<Option<SymbolIndex>> {
        match owner {
            Owner::File => Some(None),
            Owner::Symbol(index) if self.facts.symbol(index).kind == SymbolKind::Module => Some(Some(index)),
            Owner::Statement(statement) => Some(self.modules[statement]),
            Owner::Symbol(_) | Owner::Import => None,
        }
    }

    fn get_module_key(&self, module: Option<SymbolIndex>) -> Key {
        module.map(|module| get_key(self.facts, module)).unwrap_or_default()
    }

    fn assign_declarations(&mut self, symbols: &[(SymbolIndex, &Symbol)]) {
        let conventions = self.facts.language.conventions();
        for &(index, symbol) in symbols {
            let range = self.find_token_range(symbol.span);
            // The members of a type literal in a function's header are part of that function.
            if symbol.parent.is_none_or(|parent| !self.facts.symbol(parent).kind.is_callable()) {
                self.owners[range].fill(Owner::Symbol(index));
            }
            // A comment between members may describe a member that is free to change.
            let has_members = symbol.kind.is_type() || matches!(symbol.kind, SymbolKind::Impl | SymbolKind::Module);
            let end = if has_members { symbol.name_span.start } else { symbol.span.end };
            let comments = self.syntax.get_comments(Span { start: symbol.span.start, end });
            let lines = comments.iter().flat_map(|comment| comment.of(self.text).lines());
            let words =
                lines.flat_map(|line| conventions.strip_comment_markers(line).unwrap_or(line).split_whitespace());
            self.extra_content.insert(index, words.collect());
        }
    }

    fn assign_imports(&mut self) {
        let mut local_bindings: Vec<(SymbolIndex, &str)> = Vec::new();
        let mut lines = LineCounter::default();
        for import in &self.syntax.imports {
            let range = self.find_token_range(import.span);
            let Some(&owner) = self.owners[range.clone()].first() else { continue };
            match (self.as_module(owner), owner) {
                (Some(module), _) if import.kind != ImportKind::Private => {
                    let line = lines.advance_to(self.text, import.span.start);
                    for binding in import.bindings.iter().cloned() {
                        let is_side_effect = import.kind == ImportKind::SideEffect;
                        let module = self.get_module_key(module);
                        self.outline.exports.push(Export { module, line, binding, is_side_effect });
                    }
                }
                // `const a = require("a")` in a function has no bindings that stand for its text.
                (None, _) if import.bindings.is_empty() => continue,
                (None, Owner::Symbol(index)) => {
                    local_bindings.extend(import.bindings.iter().map(|binding| (index, &*binding.canonical_text)));
                }
                _ => {}
            }
            self.owners[range].fill(Owner::Import);
        }
        local_bindings.sort_unstable();
        for (index, binding) in local_bindings {
            self.extra_content.entry(index).or_default().push(binding);
        }
    }

    fn assign_statements(&mut self) {
        for (index, statement) in self.syntax.statements.iter().enumerate() {
            self.modules.push(None);
            for token in self.find_token_range(statement.span) {
                let is_around = |module: &Option<SymbolIndex>| {
                    module.is_none_or(|module| self.facts.symbol(module).signature.end <= statement.span.start)
                };
                if let Some(module) = self.as_module(self.owners[token]).filter(is_around) {
                    self.modules[index] = module;
                    self.owners[token] = Owner::Statement(index);
                }
            }
        }
    }

    /// Returns the tokens of each owner. Separators next to another owner's tokens depend on those, and are omitted.
    fn group_tokens(&self) -> BTreeMap<Owner, Vec<&'a Token>> {
        let mut groups: BTreeMap<Owner, Vec<&Token>> = BTreeMap::new();
        let mut start = 0;
        for run in self.owners.chunk_by(|left, right| left == right) {
            let tokens = &self.syntax.tokens[start..start + run.len()];
            let is_text = |token: &Token| token.kind == TokenKind::Text;
            if let Some((first, last)) = tokens.iter().position(is_text).zip(tokens.iter().rposition(is_text)) {
                groups.entry(run[0]).or_default().extend(&tokens[first..=last]);
            }
            start += run.len();
        }
        groups
    }

    fn finish(mut self, symbols: &[(SymbolIndex, &Symbol)]) -> Outline {
        let groups = self.group_tokens();
        let mut members: BTreeMap<SymbolIndex, Vec<(String, SymbolKind)>> = BTreeMap::new();
        for (parent, member) in symbols.iter().filter_map(|&(_, symbol)| Some((symbol.parent?, symbol))) {
            members.entry(parent).or_default().push((self.facts.name_of(member).to_owned(), member.kind));
        }
        let file_attributes = self.list_file_attributes();
        for &(index, symbol) in symbols {
            let token_hash = hash_tokens(groups.get(&Owner::Symbol(index)).into_iter().flatten().copied());
            let parent = symbol.parent.map(|parent| self.facts.symbol(parent));
            let declaration = Declaration {
                index,
                kind: symbol.kind,
                line: symbol.line,
                signature: symbol.signature.of(self.text).to_owned(),
                signature_hash: self.syntax.hash_span(symbol.signature),
                parent_hash: parent
                    .filter(|parent| parent.kind == SymbolKind::Impl)
                    .map_or(0, |parent| self.syntax.hash_span(parent.signature)),
                content_hash: token_hash ^ Name::new(&self.extra_content[&index].join(" ")).bits(),
                attributes: self.summarize_attributes(symbol, &file_attributes),
                is_required: self.syntax.is_required_member(symbol),
                members: members.remove(&index).unwrap_or_default(),
            };
            self.outline.declarations.entry(get_key(self.facts, index)).or_default().push(declaration);
        }
        let tests = self.facts.symbols().iter().filter(|symbol| symbol.flags.has(Flags::TEST));
        let mut test_offsets: Vec<u32> = tests.map(|test| test.name_span.start).collect();
        test_offsets.sort_unstable();
        self.outline.has_tests = !test_offsets.is_empty();
        for (&owner, tokens) in &groups {
            let (module, has_effect) = match owner {
                Owner::File => (None, false),
                Owner::Statement(index) => (self.modules[index], self.syntax.statements[index].has_effect),
                Owner::Symbol(_) | Owner::Import => continue,
            };
            let span = Span { start: tokens[0].span.start, end: tokens[tokens.len() - 1].span.end };
            let next_test = test_offsets.get(test_offsets.partition_point(|&offset| offset < span.start));
            let line_end = self.text.ceil_char_boundary((span.start as usize + MAX_QUOTED_BYTES).min(self.text.len()));
            let statement = LooseStatement {
                module: self.get_module_key(module),
                first_line: self.text[span.start as usize..line_end]
                    .lines()
                    .next()
                    .unwrap_or_default()
                    .trim()
                    .to_owned(),
                tokens: tokens.iter().map(|token| token.value).collect(),
                hash: hash_tokens(tokens.iter().copied()),
                has_effect,
                contains_test: next_test.is_some_and(|&offset| span.contains(offset)),
            };
            self.outline.statements.push(statement);
        }
        self.outline
    }

    /// Returns the interface attributes that are statements of their own, and so apply to the whole file.
    fn list_file_attributes(&self) -> Vec<Span> {
        let is_statement = |span: &Span| {
            let index = self.syntax.statements.binary_search_by_key(&span.start, |statement| statement.span.start);
            index.is_ok_and(|index| self.syntax.statements[index].span == *span && self.modules[index].is_none())
        };
        let attributes = self.syntax.attributes.iter().filter(|attribute| attribute.kind == AttributeKind::Interface);
        attributes.map(|attribute| attribute.span).filter(is_statement).collect()
    }

    fn summarize_attributes(&self, symbol: &Symbol, file_attributes: &[Span]) -> AttributeSummary {
        let mut summary = AttributeSummary::default();
        let mut fixed = if symbol.parent.is_none() { file_attributes.to_vec() } else { Vec::new() };
        // An `impl` block can be split or merged, so its conditions are compared on its members.
        let block =
            symbol.parent.map(|parent| self.facts.symbol(parent)).filter(|parent| parent.kind == SymbolKind::Impl);
        let inherited = block.into_iter().flat_map(|block| self.syntax.get_attributes(block));
        let inherited = inherited.filter(|attribute| attribute.kind == AttributeKind::Interface);
        for attribute in inherited.chain(self.syntax.get_attributes(symbol)) {
            match attribute.kind {
                AttributeKind::Hint => continue,
                AttributeKind::Interface => fixed.push(attribute.span),
                AttributeKind::Derive => {
                    // `serde::Serialize` and `Serialize` are the same trait.
                    let names = attribute.arguments.iter().filter_map(|&path| self.syntax.get_tokens(path).last());
                    summary.extensible.extend(names.map(|name| name.value.bits()));
                }
                AttributeKind::Other => summary.extensible.push(self.syntax.hash_span(attribute.name)),
            }
            summary.texts.push(attribute.span.of(self.text).lines().next().unwrap_or_default().to_owned());
        }
        summary.fixed = fixed.into_iter().map(|span| self.syntax.hash_span(span)).collect();
        summary.fixed.sort_unstable();
        summary
    }
}

/// Computes the line numbers of ascending offsets.
#[derive(Default)]
struct LineCounter {
    offset: usize,
    newline_count: usize,
}

impl LineCounter {
    fn advance_to(&mut self, text: &str, offset: u32) -> u32 {
        self.newline_count += text[self.offset..offset as usize].matches('\n').count();
        self.offset = offset as usize;
        self.newline_count as u32 + 1
    }
}

/// Returns the symbol at `index` and then the symbols around it.
fn list_ancestors(facts: &Facts, index: SymbolIndex) -> impl Iterator<Item = &Symbol> {
    std::iter::successors(Some(facts.symbol(index)), |symbol| symbol.parent.map(|parent| facts.symbol(parent)))
}

/// What is declared inside a function or an expression is part of the declaration around it.
fn is_local(facts: &Facts, index: SymbolIndex) -> bool {
    list_ancestors(facts, index).any(|symbol| symbol.flags.has(Flags::LOCAL))
}

fn get_key(facts: &Facts, index: SymbolIndex) -> Key {
    let ancestors = list_ancestors(facts, index).skip_while(|symbol| symbol.flags.has(Flags::LOCAL));
    let mut key: Key = ancestors.map(|symbol| facts.name_of(symbol).to_owned()).collect();
    key.reverse();
    key
}

pub(crate) fn get_path_and_key(snapshot: &Snapshot, symbol: SymbolId) -> (RelPath, Key) {
    let key = snapshot.facts(symbol.file).map(|facts| get_key(facts, symbol.index));
    (snapshot.file(symbol.file).path.clone(), key.unwrap_or_default())
}

/// A declaration that a change removes, or gives another signature.
#[derive(Clone, Debug)]
pub struct SignatureChange {
    /// The file before the change, and the declaration's index among its symbols then.
    pub path: RelPath,
    pub index: SymbolIndex,
    pub name: String,
    pub before: String,
    /// `None` if it is gone.
    pub after: Option<String>,
}

/// Every signature that a change set alters or removes.
pub fn signature_changes(changes: &ChangeSet) -> Vec<SignatureChange> {
    let mut signature_changes = Vec::new();
    for (from, before, to, after) in
        changes.by_file().filter(|(_, before, _, after)| before.exists() && before != after)
    {
        let before = Outline::parse(from, before);
        let after = Outline::parse(to, after);
        let changed = before.find_missing(&after, |old, new| old.signature_hash == new.signature_hash);
        signature_changes.extend(changed.filter(|(_, old)| old.kind != SymbolKind::Impl).map(|(key, old)| {
            let new = after.get_declarations(key).iter().find(|new| new.kind == old.kind);
            SignatureChange {
                path: from.clone(),
                index: old.index,
                name: key.last().cloned().unwrap_or_default(),
                before: old.signature.clone(),
                after: new.map(|new| new.signature.clone()),
            }
        }));
    }
    signature_changes
}
