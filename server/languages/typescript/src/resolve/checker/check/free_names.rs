//! Names that no scope declares.
//!
//! A dependency can declare any global, so such a name is certainly an error only where nothing suggests one: it is
//! not a standard global, no dependency is named after it, and no other file uses it without a declaration.

use cairn_language_api::{Certainty, Code, FileId, Flags, Name};
use rustc_hash::FxHashMap;

use super::FileCheck;
use crate::resolve::builtins;
use crate::resolve::checker::names::Named;
use crate::syntax::{EntityKind, Expr, Meaning, Module, Owner, Site, TableId, Type};

/// How many other files are searched for a use of the same free name.
const MAX_SEARCHED_FILES: usize = 32;

impl FileCheck<'_> {
    pub(super) fn check_free_names(&mut self) {
        let mut certainties = FxHashMap::default();
        for (site, span) in self.list_sites() {
            let (entity, is_value) = match site {
                Site::Expr(expr) if let Expr::Name { entity, .. } = self.module[expr] => (entity, true),
                Site::Type(ty) if let Type::Named { entity, .. } = self.module[ty] => (entity, false),
                _ => continue,
            };
            if !matches!(self.module[entity].kind, EntityKind::Global) {
                continue;
            }
            let (name, spelling) = (self.module[entity].name, span.of(self.text));
            let certainty =
                certainties.entry(name).or_insert_with(|| self.classify_free_name(name, spelling, is_value));
            if let Some(certainty) = *certainty {
                self.report(Code::UndefinedName, span, certainty, None, format!("cannot find name `{spelling}`"));
            }
        }
    }

    /// Returns `None` for a known global.
    fn classify_free_name(&mut self, name: Name, spelling: &str, is_value: bool) -> Option<Certainty> {
        let file = self.file;
        if builtins::is_standard_global(name)
            || matches!(self.find_free_name(file, name, Meaning::Any), Named::Decl(_) | Named::Space(_))
        {
            return None;
        }
        let other_files: Vec<FileId> = self.sources.files_mentioning(name).filter(|&file| file != self.file).collect();
        let is_free_elsewhere = other_files.iter().take(MAX_SEARCHED_FILES).any(|&file| {
            let entities = self.resolver.module(self.sources, file).map_or(&[][..], |module| &module.entities);
            entities.iter().any(|entity| entity.name == name && matches!(entity.kind, EntityKind::Global))
        });
        let is_exported = other_files.iter().any(|&file| {
            let mut symbols = self.sources.symbols_in(file).map(|(_, symbol)| symbol);
            symbols.any(|symbol| symbol.name == name && symbol.parent.is_none() && symbol.flags.has(Flags::PUBLIC))
        });
        let dependencies = self.resolver.project.list_dependencies(self.sources, &self.sources.file(self.file).path);
        let names_dependency =
            |dependency: &&str| dependency.split(['@', '/', '-', '.']).any(|word| word.eq_ignore_ascii_case(spelling));
        let is_module = self.module[Module::EXPORTS].owner == Owner::File;
        // Inside `declare module "dependency"`, the dependency's exports are in scope.
        let is_augmentation = |&table: &TableId| matches!(self.module[table].owner, Owner::Ambient(_));
        if self.options.has_generated_base
            || dependencies.iter().any(names_dependency)
            || self.module.ambient.iter().any(is_augmentation)
        {
            return Some(Certainty::IfChanged);
        }
        let is_certain = if !self.checks_types {
            is_exported && is_module && !is_free_elsewhere
        } else if dependencies.is_empty() {
            is_exported || !is_free_elsewhere
        } else {
            // Dependencies declare global types and constructors freely, but few functions and variables.
            let is_local_style = is_value && spelling.starts_with(char::is_lowercase);
            !is_free_elsewhere && (is_exported || is_local_style)
        };
        Some(match (is_certain, is_exported || !is_free_elsewhere) {
            (true, _) => Certainty::Certain,
            (false, true) if is_module => Certainty::Likely,
            (false, _) => Certainty::IfChanged,
        })
    }
}
