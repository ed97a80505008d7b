//! Calls, references and call paths.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Confidence, Location, ReferenceKind, SymbolLocation};
use crate::RelPath;

/// How sure it is that a site reaches a symbol, from weakest to strongest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Certainty {
    /// The receiver's type is unknown, and this is the only symbol that fits.
    Guess,
    /// The site names a trait, interface or base method, of which this is one implementation.
    Dynamic,
    /// Follows from the language's rules for names and types.
    Certain,
}

impl From<Confidence> for Certainty {
    fn from(confidence: Confidence) -> Self {
        match confidence {
            Confidence::Guess => Self::Guess,
            Confidence::Certain => Self::Certain,
        }
    }
}

/// Ordered from the most telling to the least.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum EntryKind {
    /// A function called `main`.
    Main,
    /// The handler of an HTTP route.
    Route,
    /// The handler of a command.
    Command,
    /// A scheduled or queued job.
    Job,
    /// Code at the top level of a file, which runs when the file is loaded.
    Script,
    /// Exported from a package's root, or public and called by nothing but tests.
    PublicApi,
}

impl EntryKind {
    /// Such as `route GET /users`.
    pub fn describe(self, trigger: Option<&str>) -> String {
        let label = match self {
            Self::Main => "main",
            Self::Route => "route",
            Self::Command => "command",
            Self::Job => "job",
            Self::Script => "script",
            Self::PublicApi => "public API",
        };
        trigger.map_or(label.to_owned(), |trigger| format!("{label} {trigger}"))
    }
}

/// An entry point of the program.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct EntryPoint {
    /// The function; for a handler written inline, the site inside it.
    #[serde(flatten)]
    pub location: SymbolLocation,
    /// Its kind.
    pub entry: EntryKind,
    /// The route, command name or schedule.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub trigger: Option<String>,
}

/// A use of a symbol, or a symbol used.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Link {
    /// For a caller or a reference, the site. For a callee, its declaration.
    #[serde(flatten)]
    pub location: SymbolLocation,
    /// How sure the link is.
    pub confidence: Certainty,
    /// What the site does with the symbol; absent for a match in plain text.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub usage: Option<ReferenceKind>,
    /// The trait, interface or implementing method by way of which the link holds.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub through: Option<String>,
    /// For a callee, where it is first called.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub site: Option<Location>,
    /// 1 for a direct link.
    pub depth: u32,
    /// The position in `results` of the link that this one continues.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub parent: Option<usize>,
}

/// Why a mention of a name could not be resolved.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum UnresolvedReason {
    /// A reference in indexed code whose target is unknown.
    Reference,
    /// A string in indexed code that is exactly the name.
    String,
    /// The file is a template, configuration, or in a language that is not indexed.
    UnindexedFile,
    /// The file is minified, too large or could not be parsed. Its text is not quoted.
    SkippedFile,
}

impl UnresolvedReason {
    /// `None` for a reference, which needs no explanation.
    pub fn label(self) -> Option<&'static str> {
        match self {
            Self::Reference => None,
            Self::String => Some("in a string"),
            Self::UnindexedFile => Some("not indexed as code"),
            Self::SkippedFile => Some("minified, too large or not parsed"),
        }
    }
}

/// A mention of a name that may or may not be a use of the symbol.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct UnresolvedSite {
    /// The site.
    #[serde(flatten)]
    pub location: SymbolLocation,
    /// Why it is unresolved.
    pub reason: UnresolvedReason,
}

/// What uses a symbol, or what it calls.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Links {
    /// The symbol asked about.
    pub symbol: SymbolLocation,
    /// Nearest first.
    pub results: Vec<Link>,
    /// Sites that could not be resolved. They might belong to the answer, but are not known to.
    pub unresolved: Vec<UnresolvedSite>,
    /// Whether deeper levels were omitted because of their size.
    pub truncated: bool,
    /// What the reader should know about the answer, such as that unresolved sites were omitted.
    pub notes: Vec<String>,
}

/// One function on a path.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Hop {
    /// Its declaration.
    #[serde(flatten)]
    pub location: SymbolLocation,
    /// How sure it is that the hop before leads here.
    pub confidence: Certainty,
    /// Where the hop before calls it, or passes it on; absent on the first hop.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub site: Option<Location>,
    /// The trait or interface method that the site names.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub through: Option<String>,
    /// On the first hop, the kind of entry point that it is.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub entry: Option<EntryKind>,
    /// The entry point's route, command name or schedule.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub trigger: Option<String>,
}

/// The ways in which calls lead to a symbol.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Paths {
    /// The end of every path.
    pub target: SymbolLocation,
    /// The most telling first, each from its start to the target.
    pub paths: Vec<Vec<Hop>>,
    /// Whether there may be more paths than these.
    pub truncated: bool,
    /// The unresolved sites by which there might be a path; if there are paths, those of the target and the handlers.
    pub unresolved: Vec<UnresolvedSite>,
    /// What the reader should know about the answer, such as that unresolved sites were omitted.
    pub notes: Vec<String>,
}

/// One resolved call, with the target that a compiler would name.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Call {
    /// The calling file.
    pub file: RelPath,
    /// The line of the callee's name at the site.
    pub line: u32,
    /// The target's name.
    pub name: String,
    /// The file that declares the target.
    pub target_file: RelPath,
    /// The line of the target's name.
    pub target_line: u32,
    /// How sure the target is.
    pub confidence: Confidence,
}
