//! What the compiler would reject in one file.
//!
//! The file is parsed again for its [`Details`], and each use is compared with its declaration. A type that is not
//! completely known accepts everything, and a finding's certainty follows from the [`Imprecision`] of its types.

mod calls;
mod classes;
mod completeness;
mod free_names;
mod imports;
mod literals;
mod members;
mod messages;
mod mismatch;
mod overloads;
mod unions;
mod values;

use std::ops::{Deref, DerefMut};

use cairn_language_api::{Certainty, Code, Database, FileId, Finding, Name, Sources, Span, SymbolId};
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Checker, Imprecision, Ty};
use crate::resolve::TypeScriptResolver;
use crate::resolve::project::CheckOptions;
use crate::syntax::{self, Details, ExprId, Module, Site};

/// A type, with how it may differ from the compiler's.
#[derive(Clone, Copy)]
struct Measured {
    ty: Ty,
    imprecision: Imprecision,
}

impl Measured {
    fn with_type(self, ty: Ty) -> Self {
        Self { ty, ..self }
    }
}

struct FileCheck<'a> {
    checker: Checker<'a>,
    database: &'a dyn Database,
    file: FileId,
    text: &'a str,
    module: &'a Module,
    details: &'a Details,
    /// The span of the name of each reference.
    site_spans: FxHashMap<Site, Span>,
    options: CheckOptions,
    /// `false` for JavaScript that the compiler does not check.
    checks_types: bool,
    /// No finding from here on is more certain than this.
    certainty_limit: Certainty,
    /// Source and target types that fit or are being compared, with whether the target's literals are widened.
    accepted_pairs: FxHashSet<(Ty, Ty, bool)>,
    spellings: FxHashMap<Name, String>,
    findings: Vec<Finding>,
}

impl<'a> Deref for FileCheck<'a> {
    type Target = Checker<'a>;

    fn deref(&self) -> &Checker<'a> {
        &self.checker
    }
}

impl DerefMut for FileCheck<'_> {
    fn deref_mut(&mut self) -> &mut Self::Target {
        &mut self.checker
    }
}

pub(in crate::resolve) fn check_file(
    resolver: &TypeScriptResolver,
    database: &dyn Database,
    file: FileId,
    text: &str,
) -> Vec<Finding> {
    let sources: &Sources = database;
    let path = &sources.file(file).path;
    let mut details = Details::default();
    let Ok(facts) = syntax::extract_with_details(path, text, Some(&mut details)) else { return Vec::new() };
    // Other files refer to this one by the indexed ids, which are not valid for another version of the text.
    let is_indexed_version = sources.facts(file).is_some_and(|indexed| indexed.symbols() == facts.symbols())
        && sources.facts(file).map(crate::resolve::specifiers) == Some(crate::resolve::specifiers(&facts));
    let module: Option<Box<Module>> = facts.bodies(crate::ID);
    let Some(module) = module.filter(|_| is_indexed_version && details.check_directive != Some(false)) else {
        return Vec::new();
    };

    let options = resolver.project.get_check_options(sources, path);
    let reference_spans = facts.references().into_iter().map(|reference| reference.span);
    let mut check = FileCheck {
        checker: Checker { checked_module: Some((file, &module)), ..Checker::new(resolver, sources) },
        database,
        file,
        text,
        module: &module,
        details: &details,
        site_spans: module.sites.iter().copied().zip(reference_spans).collect(),
        checks_types: !module.is_javascript || details.check_directive.unwrap_or(options.checks_javascript),
        options,
        // A page's scripts may come from the server's other directories.
        certainty_limit: if path.extension() == Some("html") { Certainty::IfChanged } else { Certainty::Certain },
        accepted_pairs: FxHashSet::default(),
        spellings: FxHashMap::default(),
        findings: Vec::new(),
    };
    check.check_specifiers();
    check.check_imported_names();
    // A framework declares names of its own in a component file, and unwraps values in its template.
    if details.has_markup {
        check.certainty_limit = Certainty::IfChanged;
    }
    // Around a syntax error, scopes and argument lists are guesses.
    if !facts.has_errors {
        check.check_free_names();
        check.check_member_accesses();
        check.check_calls();
        if check.checks_types {
            check.check_type_references();
            check.check_assignments();
            check.check_imported_meanings();
            check.check_overload_lists();
            check.check_casts();
            check.check_classes();
            check.check_comparisons();
            check.check_switches();
        }
    }
    let mut findings = check.findings;
    findings.sort_by_key(|finding| finding.span);
    findings.dedup();
    findings
}

impl<'a> FileCheck<'a> {
    fn report(&mut self, code: Code, span: Span, certainty: Certainty, cause: Option<SymbolId>, message: String) {
        let certainty = certainty.max(self.certainty_limit);
        // Without a cause, the finding is an error if its line is unchanged and was valid in the base snapshot.
        let cause = cause.filter(|_| certainty != Certainty::IfChanged);
        if !self.details.suppressed_spans.iter().any(|suppressed| suppressed.contains(span.start)) {
            self.findings.push(Finding { code, span, certainty, cause, message });
        }
    }

    fn measure_type(&mut self, compute: impl FnOnce(&mut Checker<'a>) -> Ty) -> Measured {
        let (ty, imprecision) = self.measure(compute);
        Measured { ty, imprecision }
    }

    /// Measures a type that is computed from `origin`, and so shares its imprecision.
    fn derive_type(&mut self, origin: Measured, compute: impl FnOnce(&mut Checker<'a>) -> Ty) -> Measured {
        let (ty, imprecision) = self.measure(compute);
        Measured { ty, imprecision: imprecision | origin.imprecision }
    }

    fn measure_expr(&mut self, expr: ExprId) -> Measured {
        let file = self.file;
        self.measure_type(|checker| checker.type_of_expr(file, expr))
    }

    fn list_exprs(&self) -> impl Iterator<Item = (ExprId, syntax::Expr)> + use<'a> {
        (0..).map(ExprId::at).zip(self.module.exprs.iter().copied())
    }

    /// Returns the sites in the order of extraction, in which the types of earlier sites are cached for later ones.
    fn list_sites(&self) -> Vec<(Site, Span)> {
        self.module.sites.iter().map(|site| (*site, self.site_spans[site])).collect()
    }
}

/// Returns the certainty of a finding that depends on `imprecision`, or `None` if there is to be no finding.
fn get_certainty(imprecision: Imprecision) -> Option<Certainty> {
    if imprecision.has(Imprecision::UNRELIABLE) {
        None
    } else if imprecision.has(Imprecision::APPROXIMATE) {
        Some(Certainty::Likely)
    } else {
        Some(Certainty::Certain)
    }
}
