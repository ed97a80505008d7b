//! The trait that a language implements, and the list of languages in this process.

use std::ops::Deref;
use std::sync::{Arc, OnceLock};

use cairn_protocol::RelPath;
use serde::{Deserialize, Serialize};

use crate::refactor::Refactorings;
use crate::{Conventions, Facts, FileSyntax, Name, Rejected, Resolver};

static LANGUAGES: OnceLock<&[&dyn Language]> = OnceLock::new();

/// A language, with every dialect whose files can refer to its files.
pub trait Language: Sync {
    fn spec(&self) -> &'static Spec;

    /// Broken code is normal input: whatever can be read of it is returned. `path` selects the dialect.
    fn extract(&self, path: &str, text: &str) -> Result<Facts, Rejected>;

    /// Parses the file again, for what only some queries need. See [`FileSyntax`].
    fn parse_syntax(&self, path: &str, text: &str) -> Result<FileSyntax, Rejected>;

    fn conventions(&self) -> &'static dyn Conventions;

    /// Whether a file that has no language's extension is source of this one, as a script with a `#!` line may be.
    fn recognizes(&self, _path: &RelPath, _text: &str) -> bool {
        false
    }

    /// Whether the file configures how names resolve, so that the index keeps its text.
    fn is_manifest(&self, path: &RelPath, text: &str) -> bool;

    fn refactorings(&self) -> &'static dyn Refactorings {
        &NoRefactorings
    }

    /// Returns the resolver of a workspace with no files.
    fn create_resolver(&self) -> Arc<dyn Resolver>;
}

struct NoRefactorings;

impl Refactorings for NoRefactorings {}

/// The constants of a language.
pub struct Spec {
    pub id: LanguageId,
    /// As the manual writes it.
    pub name: &'static str,
    /// Of its source files, with no dot.
    pub extensions: &'static [&'static str],
    /// What stands between a type and its member.
    pub separator: &'static str,
    /// The info string of a Markdown code block.
    pub fence: &'static str,
    /// The names of the other languages that it reads.
    pub dialect_names: &'static [&'static str],
    /// Whether a type can implement an interface without declaring it.
    pub has_structural_types: bool,
}

/// Identifies a language in stored facts, and dereferences to it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct LanguageId(Name);

impl LanguageId {
    pub const fn new(name: &str) -> Self {
        Self(Name::of(name))
    }

    pub fn of_path(path: &str) -> Option<Self> {
        let extension = path.rsplit_once('.')?.1;
        let mut specs = list_languages().iter().map(|language| language.spec());
        specs.find(|spec| spec.extensions.contains(&extension)).map(|spec| spec.id)
    }

    /// The language's index in [`list_languages`].
    pub fn to_index(self) -> usize {
        list_languages().iter().position(|language| language.spec().id == self).expect("the language is registered")
    }
}

impl Deref for LanguageId {
    type Target = dyn Language;

    fn deref(&self) -> &Self::Target {
        list_languages()[self.to_index()]
    }
}

/// Sets the languages of this process. The first call wins.
pub fn register_languages(languages: &'static [&'static dyn Language]) {
    LANGUAGES.get_or_init(|| languages);
}

pub fn list_languages() -> &'static [&'static dyn Language] {
    LANGUAGES.get().expect("`register_languages` is called at start-up")
}

/// Returns the names of all languages and dialects for a message, the last two joined by `conjunction`.
pub fn describe_languages(conjunction: &str) -> String {
    let specs = list_languages().iter().map(|language| language.spec());
    let names: Vec<&str> =
        specs.flat_map(|spec| std::iter::once(&spec.name).chain(spec.dialect_names)).copied().collect();
    match &names[..] {
        [others @ .., last] if !others.is_empty() => format!("{} {conjunction} {last}", others.join(", ")),
        _ => names.concat(),
    }
}
