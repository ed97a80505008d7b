//! A file's references, each with the resolver's own record of it.

use cairn_language_api::{Database, FileId, Reference, Site};

use crate::resolve::TypeScriptResolver;
use crate::syntax::{self, EntityKind, Expr, Module};

/// How a reference is written.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum ReferenceForm {
    /// Found through lexical scope or an import.
    Name,
    /// `x.name`, or a key in a pattern.
    Access,
    /// A key in an object literal.
    Key,
    Unparsed,
}

pub(super) struct FileReferences<'a> {
    pub module: &'a Module,
    /// Sorted by span.
    pub references: Vec<(Reference, syntax::Site)>,
}

impl<'a> FileReferences<'a> {
    pub fn new(database: &'a dyn Database, file: FileId) -> Option<Self> {
        let module = TypeScriptResolver::of(database).module(database, file)?;
        let mut references: Vec<_> =
            database.facts(file)?.references().into_iter().zip(module.sites.iter().copied()).collect();
        references.sort_by_key(|(reference, _)| reference.span);
        Some(Self { module, references })
    }

    pub fn get_site(&self, site: &Site) -> syntax::Site {
        let first = self.references.partition_point(|(reference, _)| reference.span < site.reference.span);
        let entry = self.references[first..].iter().find(|(reference, _)| *reference == site.reference);
        entry.map_or(syntax::Site::Unparsed, |&(_, site)| site)
    }

    pub fn get_form(&self, site: &Site) -> ReferenceForm {
        match self.get_site(site) {
            syntax::Site::Expr(expr) if !matches!(self.module[expr], Expr::Name { .. }) => ReferenceForm::Access,
            syntax::Site::Key(_) => ReferenceForm::Key,
            syntax::Site::Unparsed => ReferenceForm::Unparsed,
            _ => ReferenceForm::Name,
        }
    }

    /// Whether the site is a template's `title` that stands for `this.title`.
    pub fn is_implicit_member(&self, site: &Site) -> bool {
        matches!(self.get_site(site), syntax::Site::Expr(expr) if self.module.is_implicit_member(expr))
    }

    /// Whether the file holds a module of the workspace as a value, whose type it may have lost.
    pub fn holds_module(&self, database: &dyn Database, file: FileId) -> bool {
        let is_workspace_file = |from| TypeScriptResolver::of(database).imported_file(database, file, from).is_some();
        let is_namespace = |kind| matches!(kind, EntityKind::Import { from, name: None } if is_workspace_file(from));
        self.module.exprs.iter().any(|expr| matches!(*expr, Expr::Import(from) if is_workspace_file(from)))
            || self.module.entities.iter().any(|entity| is_namespace(entity.kind))
    }
}
