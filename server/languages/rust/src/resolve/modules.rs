//! The module tree and its privacy, as refactorings need them.

use cairn_language_api::{Database, FileId, Name, RelPath, SymbolId};

use super::context::{Context, ItemId, ScopeId};
use super::names::{Bindings, Def, Namespace, declared_name};
use super::ty::Head;
use crate::syntax::{Binds, Builds, ItemKind, Shape, Visibility};

/// Answers for Rust files only.
#[derive(Clone, Copy)]
pub struct Modules<'a>(Context<'a>);

/// A file's place among the modules.
pub struct ModuleFile {
    /// The file that `crate` names.
    pub root: FileId,
    /// The `mod` line that leads here; `None` for a crate's root and for a file that nothing declares.
    pub declaration: Option<SymbolId>,
    /// The `mod` line comes from a macro's expansion, so the spans of `declaration` cover only its name.
    pub is_declared_by_macro: bool,
    /// Where its `mod name;` lines look for files.
    pub directory: RelPath,
    /// Each of its `mod` lines with a file that it leads to.
    pub children: Vec<(SymbolId, FileId)>,
    pub builds: Builds,
}

impl<'a> Modules<'a> {
    pub fn of(database: &'a dyn Database) -> Self {
        Modules(Context {
            sources: database,
            crates: &database.downcast_resolver::<super::RustResolver>(crate::ID).crates,
        })
    }

    pub fn file(self, file: FileId) -> ModuleFile {
        let (context, module) = (self.0, self.0.home(file).1);
        let child = |&(index, _, child)| Some((context.symbol(ItemId { file, index })?, child));
        ModuleFile {
            root: module.root,
            declaration: module.declaration.and_then(|id| context.symbol(id)),
            is_declared_by_macro: module.declaration.is_some_and(|id| context.is_generated(id)),
            directory: module.directory.clone(),
            children: module.children.iter().filter_map(child).collect(),
            builds: context.file_builds(file),
        }
    }

    /// The Rust files of the package that `file` is in.
    pub fn package_files(self, file: FileId) -> &'a [FileId] {
        &self.0.package(file).files
    }

    /// Whether Cargo looks for this very path.
    pub fn is_named_target(self, file: FileId) -> bool {
        let (package, path) = (self.0.package(file), &self.0.sources.file(file).path);
        let usual = ["src/main.rs", "build.rs"].map(|usual| package.directory.join(usual).ok());
        package.library == Some(file)
            || package.manifest.target_paths.iter().chain(usual.iter().flatten()).any(|it| it == path)
    }

    /// The name by which code in `user` knows the library whose root is `root`.
    pub fn crate_name(self, user: FileId, root: FileId) -> Option<&'a str> {
        let package = self.0.package(user);
        let names = package.manifest.dependencies.keys().chain(&self.0.package(root).manifest.library_name);
        names
            .map(String::as_str)
            .find(|name| package.externs.get(&Name::new(&name.replace('-', "_"))) == Some(&Some(root)))
    }

    fn item(self, symbol: SymbolId) -> Option<ItemId> {
        self.0.find_item(symbol)
    }

    /// What a path in a doc comment may stand for, in any namespace. `module` is the inline one around the comment.
    pub fn linked(self, file: FileId, module: Option<SymbolId>, path: &[Name]) -> Vec<SymbolId> {
        let context = self.0;
        let inline = module.and_then(|module| context.scopes_of(Def::Item(self.item(module)?)).next());
        let scope = inline.map_or(ScopeId::of_file(file), |(scope, _)| scope);
        let look_up = |outer: &Option<Bindings>, name, namespace| match outer {
            Some(outer) => context.step(outer, name, namespace),
            None => context.lexical(scope, name, namespace),
        };
        let Some((&last, leading)) = path.split_last() else { return Vec::new() };
        let outer = leading.iter().fold(None, |outer, &name| Some(look_up(&outer, name, Namespace::Type)));
        let items = |bindings: Bindings| {
            bindings.into_iter().filter_map(|it| if let Def::Item(id) = it.def { Some(id) } else { None })
        };
        let named = [Namespace::Type, Namespace::Value, Namespace::Macro].map(|it| look_up(&outer, last, it));
        let members = outer.clone().into_iter().flat_map(items).flat_map(|owner| {
            let inherent = context.impls(context.unit(owner.file)).inherent.get(&(Head::Item(owner), last));
            // As for rustdoc, a method comes before a field.
            inherent.map_or_else(|| context.members_named(owner, last).collect(), Clone::clone)
        });
        named.into_iter().flat_map(items).chain(members).filter_map(|id| context.symbol(id)).collect()
    }

    /// Whether privacy lets code at the top of `file` name the symbol.
    pub fn is_visible(self, symbol: SymbolId, file: FileId) -> bool {
        self.item(symbol).is_none_or(|id| self.0.can_see(id, ScopeId::of_file(file)))
    }

    /// Returns the number of a function's parameters, with `self`.
    pub fn count_parameters(self, function: SymbolId) -> Option<usize> {
        match &self.0.item(self.item(function)?).kind {
            ItemKind::Function { parameters, .. } => Some(parameters.len()),
            _ => None,
        }
    }

    /// Whether this is a tuple struct with a field that code at the top of `file` cannot use.
    pub fn hides_fields(self, symbol: SymbolId, file: FileId) -> bool {
        let tuple = self
            .item(symbol)
            .filter(|&id| matches!(self.0.item(id).kind, ItemKind::Struct { shape: Shape::Tuple, .. }));
        tuple.is_some_and(|id| self.0.members(id).any(|(field, _)| !self.0.can_see(field, ScopeId::of_file(file))))
    }

    /// The names that `file` imports for itself and its descendants alone; `None` for such a glob.
    pub fn private_imports(self, file: FileId) -> impl Iterator<Item = Option<Name>> {
        let imports = self.0.declarations(file).imports.iter().filter(|import| import.scope == 0);
        imports.filter(|import| matches!(import.visibility, Visibility::Private | Visibility::Super)).map(|import| {
            match import.binds {
                Binds::Name(word) | Binds::Type(word) => Some(declared_name(word)),
                Binds::Glob => None,
            }
        })
    }

    /// Whether the crate that `file` is in can use the symbol at all.
    pub fn can_depend_on(self, file: FileId, symbol: SymbolId) -> bool {
        let (context, layout) = (self.0, &self.0.crates.layout);
        if std::ptr::eq(context.unit(file), context.unit(symbol.file)) {
            // Targets whose roots are in one directory may share modules.
            let [one, other] =
                [file, symbol.file].map(|file| &context.sources.file(context.crate_root(file).file).path);
            let is_around =
                |root: &RelPath, path: &RelPath| root.parent().is_none_or(|directory| path.is_within(&directory));
            return is_around(one, other) || is_around(other, one);
        }
        let (mut roots, mut next) = (vec![file], 0);
        while let Some(&root) = roots.get(next) {
            let externs = layout.packages[layout.package_of(root)].externs.values().flatten();
            roots.extend(externs.filter(|root| !roots.contains(root)).collect::<Vec<_>>());
            next += 1;
        }
        let is_exported = |id| {
            context.item(id).visibility == Visibility::Public || matches!(context.item(id).kind, ItemKind::Macro { .. })
        };
        roots.contains(&context.crate_root(symbol.file).file) && self.item(symbol).is_none_or(is_exported)
    }
}
