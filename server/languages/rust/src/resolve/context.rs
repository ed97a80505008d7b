//! Access to any file's declarations and tables, the standard library's model included.

use std::sync::OnceLock;

use cairn_language_api::{Confidence, Facts, FileId, Name, Sources, SymbolId, Target};

use super::expansion::ExpandedFile;
use super::layout::{Crates, Package};
use super::lower::Lowering;
use super::standard::{STANDARD, STD_FILE};
use super::ty::Signature;
use super::unit::{MemberIndex, Module, Unit, module_scope};
use crate::syntax::{Builds, Condition, Declarations, Item, ItemIndex, ItemKind, Scope, ScopeIndex, Visibility};

/// The members of an owner with more items inside it are found through a hash table.
const MAX_SCANNED_MEMBERS: u32 = 64;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct ItemId {
    pub file: FileId,
    pub index: ItemIndex,
}

impl ItemId {
    pub fn is_standard(self) -> bool {
        self.file == STD_FILE
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct ScopeId {
    pub file: FileId,
    pub index: ScopeIndex,
}

impl ScopeId {
    pub fn of_file(file: FileId) -> Self {
        ScopeId { file, index: 0 }
    }
}

#[derive(Clone, Copy)]
pub(super) struct Context<'a> {
    pub sources: &'a Sources,
    pub crates: &'a Crates,
}

pub(super) fn rust_declarations(facts: Option<&Facts>) -> &Declarations {
    static NONE: Declarations = Declarations {
        scopes: Vec::new(),
        items: Vec::new(),
        imports: Vec::new(),
        invocations: Vec::new(),
        has_feature_gates: false,
    };
    facts.and_then(|facts| facts.declarations(crate::ID)).unwrap_or(&NONE)
}

/// Empty for a file that was skipped.
#[inline]
pub(super) fn declarations_of(sources: &Sources, file: FileId) -> &Declarations {
    rust_declarations(if file == STD_FILE { Some(&STANDARD.facts) } else { sources.facts(file) })
}

impl<'a> Context<'a> {
    /// With the items that macros generate after those that are written.
    #[inline]
    pub fn declarations(self, file: FileId) -> &'a Declarations {
        let written = declarations_of(self.sources, file);
        if written.invocations.is_empty() {
            return written;
        }
        self.get_expanded_file(file).map_or(written, |expanded| &expanded.declarations)
    }

    fn get_expanded_file(self, file: FileId) -> Option<&'a ExpandedFile> {
        (!declarations_of(self.sources, file).invocations.is_empty()).then_some(())?;
        self.home(file).1.expanded.as_deref()
    }

    /// Returns `true` if the item comes from a macro's expansion.
    pub fn is_generated(self, id: ItemId) -> bool {
        id.index as usize >= declarations_of(self.sources, id.file).items.len()
    }

    #[inline]
    pub fn item(self, id: ItemId) -> &'a Item {
        &self.declarations(id.file).items[id.index as usize]
    }

    pub fn owner(self, id: ItemId) -> Option<ItemId> {
        self.item(id).owner.map(|index| ItemId { index, ..id })
    }

    pub fn scope_of(self, id: ItemId) -> ScopeId {
        ScopeId { file: id.file, index: self.item(id).scope }
    }

    pub fn members(self, owner: ItemId) -> impl Iterator<Item = (ItemId, &'a Item)> {
        let items = &self.declarations(owner.file).items;
        let generated = self.get_expanded_file(owner.file).and_then(|expanded| expanded.members.get(&owner.index));
        let indexes =
            (owner.index + 1..items[owner.index as usize].end).chain(generated.into_iter().flatten().copied());
        let inside = indexes.map(move |index| ItemId { index, ..owner });
        inside.map(|id| (id, &items[id.index as usize])).filter(move |(_, item)| item.owner == Some(owner.index))
    }

    pub fn members_named(self, owner: ItemId, name: Name) -> impl Iterator<Item = ItemId> {
        let is_large = self.item(owner).end - owner.index > MAX_SCANNED_MEMBERS;
        let indexed = is_large.then(|| self.index_members(owner.file).get(&(owner.index, name))).flatten();
        let scanned = (!is_large).then(|| self.members(owner)).into_iter().flatten();
        let scanned = scanned.filter(move |(_, item)| item.name == name).map(|(id, _)| id);
        scanned.chain(indexed.into_iter().flatten().map(move |&index| ItemId { index, ..owner }))
    }

    fn index_members(self, file: FileId) -> &'a MemberIndex {
        self.home(file).1.members.get_or_init(|| {
            let mut members = MemberIndex::default();
            for (index, item) in (0..).zip(&self.declarations(file).items) {
                if let Some(owner) = item.owner {
                    members.entry((owner, item.name)).or_default().push(index);
                }
            }
            members
        })
    }

    pub fn member(self, owner: ItemId, name: Name) -> Option<ItemId> {
        self.members_named(owner, name).next()
    }

    pub fn package(self, file: FileId) -> &'a Package {
        &self.crates.layout.packages[self.crates.layout.package_of(file)]
    }

    pub fn home(self, file: FileId) -> (&'a Unit, &'a Module) {
        let within = |unit: &'a Unit| Some((unit, unit.file(file)?));
        let package = self.crates.layout.package_of(file);
        let unit = if file == STD_FILE { &STANDARD.unit } else { self.crates.library(self.sources, package) };
        within(unit).or_else(|| within(self.crates.others(self.sources, package))).expect("a unit has each Rust file")
    }

    pub fn unit(self, file: FileId) -> &'a Unit {
        self.home(file).0
    }

    pub fn crate_root(self, file: FileId) -> ScopeId {
        ScopeId::of_file(self.home(file).1.root)
    }

    pub fn signature(self, id: ItemId) -> &'a Signature {
        self.signature_or(id, || Lowering::of_item(self, id, None).signature(id))
    }

    /// Lowering one signature never asks for another, so no thread can end up waiting for itself.
    pub fn signature_or(self, id: ItemId, lower: impl FnOnce() -> Signature) -> &'a Signature {
        let slots = || self.declarations(id.file).items.iter().map(|_| OnceLock::new()).collect();
        self.home(id.file).1.signatures.get_or_init(slots)[id.index as usize].get_or_init(|| Box::new(lower()))
    }

    pub fn block_parent(self, scope: ScopeId) -> Option<ScopeId> {
        match self.declarations(scope.file).scopes.get(scope.index as usize)? {
            Scope::Block { parent } => Some(ScopeId { index: *parent, ..scope }),
            Scope::Module => None,
        }
    }

    pub fn module_of(self, scope: ScopeId) -> ScopeId {
        ScopeId { index: module_scope(self.declarations(scope.file), scope.index), ..scope }
    }

    /// The `mod` item of the module that a scope is in.
    pub fn module_declaration(self, scope: ScopeId) -> Option<ItemId> {
        match self.module_of(scope) {
            ScopeId { file, index: 0 } => self.home(file).1.declaration,
            module => self
                .names(module.file)
                .inline_modules
                .get(&module.index)
                .map(|&index| ItemId { file: module.file, index }),
        }
    }

    pub fn parent_module(self, scope: ScopeId) -> Option<ScopeId> {
        Some(self.module_of(self.scope_of(self.module_declaration(scope)?)))
    }

    pub fn is_within(self, scope: ScopeId, module: ScopeId) -> bool {
        std::iter::successors(Some(self.module_of(scope)), |&inner| self.parent_module(inner)).any(|it| it == module)
    }

    /// Whether what is declared in `scope` with this visibility can be named from `from`.
    pub fn is_visible(self, visibility: Visibility, scope: ScopeId, from: ScopeId) -> bool {
        let layout = &self.crates.layout;
        match visibility {
            Visibility::Public => true,
            _ if scope.file == STD_FILE => true,
            Visibility::Crate => layout.package_of(scope.file) == layout.package_of(from.file),
            Visibility::Super => self.parent_module(scope).is_none_or(|parent| self.is_within(from, parent)),
            Visibility::Private => self.is_within(from, self.module_of(scope)),
            Visibility::Ancestor(_) | Visibility::BelowRoot(_) => {
                let module = self.find_visibility_module(visibility, scope);
                if self.parent_module(module).is_some() {
                    self.is_within(from, module)
                } else {
                    self.is_visible(Visibility::Crate, scope, from)
                }
            }
        }
    }

    /// Returns the module to which `visibility` restricts an item in `scope`; the crate root if it has no restriction.
    pub fn find_visibility_module(self, visibility: Visibility, scope: ScopeId) -> ScopeId {
        let modules = || std::iter::successors(Some(self.module_of(scope)), |&inner| self.parent_module(inner));
        let levels_up = match visibility {
            Visibility::Private => 0,
            Visibility::Super => 1,
            Visibility::Ancestor(levels_up) => levels_up.into(),
            Visibility::BelowRoot(depth) => modules().count().wrapping_sub(usize::from(depth) + 1),
            Visibility::Crate | Visibility::Public => usize::MAX,
        };
        modules().nth(levels_up).unwrap_or_else(|| self.crate_root(scope.file))
    }

    pub fn can_see(self, id: ItemId, from: ScopeId) -> bool {
        self.is_visible(self.item(id).visibility, self.scope_of(id), from)
    }

    /// The builds that meet a condition in `file`, counting what the macros around it impose.
    pub fn builds(self, file: FileId, condition: &Condition) -> Builds {
        let imposed = |name| match self.item(*self.unit(file).macros.get(name)?.first()?).kind {
            ItemKind::Macro { imposes, .. } => Some(imposes),
            _ => None,
        };
        condition.wrappers.iter().filter_map(imposed).fold(condition.builds, |all, one| all & one)
    }

    pub fn file_builds(self, file: FileId) -> Builds {
        let declarations = std::iter::successors(self.home(file).1.declaration, |id| self.home(id.file).1.declaration);
        declarations.fold(Builds::ALL, |all, id| all & self.builds(id.file, &self.item(id).condition))
    }

    pub fn item_builds(self, id: ItemId) -> Builds {
        self.builds(id.file, &self.item(id).condition) & self.names(id.file).builds
    }

    pub fn symbol(self, id: ItemId) -> Option<SymbolId> {
        match self.item(id).symbol {
            _ if id.is_standard() => None,
            Some(index) => Some(SymbolId { file: id.file, index }),
            None => self.get_expanded_file(id.file)?.template_symbols.get(&id.index).copied(),
        }
    }

    /// An expansion's item comes after the one that was read from its input, and replaces it.
    pub fn find_item(self, symbol: SymbolId) -> Option<ItemId> {
        let index = self.declarations(symbol.file).items.iter().rposition(|item| item.symbol == Some(symbol.index))?;
        Some(ItemId { file: symbol.file, index: index as ItemIndex })
    }

    pub fn target(self, id: ItemId, confidence: Confidence) -> Target {
        self.symbol(id).map_or(Target::External, |symbol| Target::Symbol(symbol, confidence))
    }
}
