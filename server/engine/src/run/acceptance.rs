//! The errors in a run's result that the user has accepted.

use std::collections::BTreeSet;

use cairn_protocol::check::{Diagnostic, DiagnosticSite};
use cairn_workspace::RelPath;
use serde::{Deserialize, Serialize};

/// One site of an error, without its line number, which any edit can change. This is the stored format.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct ErrorSite {
    file: RelPath,
    code: String,
    message: String,
    /// The source line.
    text: String,
}

#[derive(Clone, Default)]
pub struct AcceptedErrors {
    sites: BTreeSet<ErrorSite>,
    /// Includes the sites that are equal to another.
    pub count: usize,
}

impl ErrorSite {
    fn new(code: &str, shared_message: &str, site: &DiagnosticSite) -> Self {
        let message = site.message.as_deref().unwrap_or(shared_message).to_owned();
        Self { file: site.file.clone(), code: code.to_owned(), message, text: site.text.clone() }
    }
}

impl AcceptedErrors {
    pub fn add(&mut self, sites: Vec<ErrorSite>) {
        self.count += sites.len();
        self.sites.extend(sites);
    }

    /// Removes the accepted sites from `diagnostics`, and the diagnostics that have no other.
    pub fn remove_from(&self, diagnostics: &mut Vec<Diagnostic>) {
        diagnostics.retain_mut(|diagnostic| {
            let code = diagnostic.code.as_str();
            let message = diagnostic.message.clone();
            diagnostic.retain_sites(|site| !self.sites.contains(&ErrorSite::new(code, &message, site)))
        });
    }
}

pub fn list_errors(diagnostics: &[Diagnostic]) -> Vec<ErrorSite> {
    let list_sites = |diagnostic: &Diagnostic| -> Vec<_> {
        diagnostic
            .sites
            .iter()
            .map(|site| ErrorSite::new(diagnostic.code.as_str(), &diagnostic.message, site))
            .collect()
    };
    diagnostics.iter().flat_map(list_sites).collect()
}
