use super::rewrite::Rewrite;
use crate::{FileId, Name, Site, Span, SymbolId};

/// A rename as proposed to the language.
pub struct Rename<'a> {
    pub old: &'a str,
    /// As the user wrote it.
    pub new: &'a str,
    /// `new`, as the facts store it.
    pub new_name: Name,
    /// The declarations that get the new name; the requested one comes first.
    pub symbols: Vec<SymbolId>,
    /// The certain references to them that spell the old name.
    pub sites: Vec<Site>,
    /// References by the old name that are guessed or unresolved. Those that remain are reported as ambiguous.
    pub unresolved_sites: Vec<Site>,
    /// References by the old name whose text is something else: an implicit call, a name that a macro builds, or
    /// `user-name` in a template. They stay as they are, unless the language adds them to the lists above.
    pub indirect_sites: Vec<Site>,
    /// Already replaces the name of each declaration and site.
    pub rewrite: Rewrite<'a>,
}

impl Rename<'_> {
    /// Reports an occurrence of the old name that `include-sites:` replaces with the new one.
    pub fn add_ambiguous_name(&mut self, file: FileId, line: u32, span: Span, reason: impl Into<String>) {
        self.rewrite.add_ambiguous_edit(file, line, reason, (span, self.new.to_owned()));
    }

    /// Returns the reason that an unresolved site is reported with.
    pub fn describe_unresolved_site(&self) -> String {
        format!("this `{}` may or may not be the same one", self.old)
    }
}
