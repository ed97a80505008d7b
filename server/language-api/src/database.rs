use std::any::Any;
use std::ops::Deref;
use std::sync::Arc;

use cairn_protocol::RelPath;

use crate::{FileId, LanguageId, Resolver, Site, Sources, SymbolId, Uses};

/// The read-only view of a workspace at one moment, through which a language sees resolved files.
pub trait Database: Deref<Target = Sources> + Sync {
    fn get_resolver(&self, language: LanguageId) -> &dyn Resolver;

    /// Resolves these files in parallel, ahead of asking for each.
    fn resolve(&self, files: &[FileId]);

    /// Every reference in a file, in the order of the text.
    fn sites_in(&self, file: FileId) -> Vec<Site>;

    /// Every reference to any of `symbols`.
    fn uses_of(&self, symbols: &[SymbolId]) -> Uses;

    /// A file's text, with its secrets. No part of it may go into an answer.
    fn unmasked_text(&self, file: FileId) -> Arc<str>;

    /// Returns the workspace as it would be with these texts written; `None` deletes a file.
    fn create_fork(&self, changes: Vec<(RelPath, Option<Arc<str>>)>) -> Box<dyn Database>;
}

impl dyn Database + '_ {
    /// Returns the resolver of `language` as its own type.
    pub fn downcast_resolver<R: Resolver>(&self, language: LanguageId) -> &R {
        let resolver: &dyn Any = self.get_resolver(language);
        resolver.downcast_ref().expect("a language asks for the resolver that it created")
    }
}
