//! From a step's operations to a change set. The checker and a real run both go through here.

use cairn_change::{Bounds, ChangeError, ChangeSet, Guard, Patterns, Staging, Violation};
use cairn_index::{LookupError, Snapshot, SymbolId};

use crate::sites::create_site_fixes;
use crate::{Code, Diagnostic, Fix, Located, Operation, Plan, Step};

pub(crate) fn patterns(list: &[Located]) -> Patterns {
    Patterns::new(list.iter().map(|pattern| pattern.as_str()))
}

impl Plan {
    /// The paths that the Scope section allows.
    pub fn scope_bounds(&self) -> Bounds {
        self.get_lookup_tables().scope_bounds.clone()
    }

    /// The paths that a step may change. Call [`Bounds::resolve`] before matching with them, as [`Self::guard`] does.
    pub fn bounds(&self, step: &Step) -> Bounds {
        step.bounds_in(&self.scope_bounds())
    }

    /// The guard for a step that is about to run on `snapshot`.
    pub fn guard(&self, step: &Step, snapshot: &Snapshot) -> Guard {
        let [symbols, changes] =
            [&step.symbols, &step.changes].map(|names| names.iter().map(|name| name.as_str()).collect::<Vec<_>>());
        Guard::new(snapshot, self.bounds(step), &symbols, &changes, self.scope.keep_signatures)
    }

    /// What the operations of an [`Action::Change`](crate::Action::Change) do to `snapshot`, if the guard allows it.
    pub fn changes(
        &self,
        step: &Step,
        operations: &[Operation],
        snapshot: &Snapshot,
        guard: &Guard,
    ) -> Result<ChangeSet, Diagnostic> {
        let mut staging = Staging::new(snapshot);
        let mut all = ChangeSet::default();
        let in_step = |diagnostic| Diagnostic { step: Some(step.id.clone()), ..diagnostic };
        for operation in operations {
            let changes = stage(self, operation, &mut staging).map_err(in_step)?;
            self.check_scope(step, operation, &changes, guard).map_err(in_step)?;
            all.append(changes);
        }
        Ok(all)
    }

    /// Asks the guard about what one operation did.
    pub(crate) fn check_scope(
        &self,
        step: &Step,
        operation: &Operation,
        changes: &ChangeSet,
        guard: &Guard,
    ) -> Result<(), Diagnostic> {
        let verdict = if operation.is_refactoring() { guard.check_paths(changes) } else { guard.check_listed(changes) };
        verdict.map_err(|violations| self.out_of_scope(step, operation.subject(), &violations))
    }

    pub(crate) fn out_of_scope(&self, step: &Step, at: &Located, violations: &[Violation]) -> Diagnostic {
        const SHOWN: usize = 10;
        let more = (violations.len() > SHOWN).then(|| format!("and {} more", violations.len() - SHOWN));
        let lines: Vec<_> = violations.iter().take(SHOWN).map(Violation::to_string).chain(more).collect();
        let mut diagnostic = Diagnostic::error(Code::OutOfScope, at, lines.join("\n  "));
        let (mut unlisted, mut not_included) = (Vec::new(), Vec::new());
        for violation in violations {
            match violation {
                Violation::NotInFiles { path, .. } => unlisted.push(path.as_str()),
                Violation::NotIncluded { path, .. } => not_included.push(path.as_str()),
                _ => {}
            }
        }
        diagnostic.fixes.extend(self.add_files(step, &unlisted));
        if let Some(last) = self.scope.include.last().filter(|_| !not_included.is_empty()) {
            diagnostic.fixes.push(self.extend_list("the plan's `in:`", last, &not_included));
        }
        diagnostic
    }

    /// The fix that adds paths to a step's `files:`.
    pub(crate) fn add_files(&self, step: &Step, paths: &[&str]) -> Option<Fix> {
        let last = step.files.as_ref()?.last().filter(|_| !paths.is_empty())?;
        Some(self.extend_list(&format!("the files of step {}", step.id), last, paths))
    }

    fn extend_list(&self, list: &str, last: &Located, paths: &[&str]) -> Fix {
        let quote = if self.text[last.span.end..].starts_with('`') { "`" } else { "" };
        let end = last.span.end + quote.len();
        let text: String = paths.iter().map(|path| format!(", {quote}{path}{quote}")).collect();
        let what = if let [only] = paths { (*only).to_owned() } else { format!("{} files", paths.len()) };
        Fix::replace(format!("Add {what} to {list}"), end..end, text)
    }
}

impl Step {
    pub(crate) fn bounds_in(&self, scope: &Bounds) -> Bounds {
        Bounds { files: self.files.as_deref().map(patterns), ..scope.clone() }
    }
}

impl Operation {
    /// Whether it finds the files to change by itself.
    pub(crate) fn is_refactoring(&self) -> bool {
        matches!(self, Self::Rename { .. } | Self::Move { .. })
    }
}

/// Plays one operation. A command does nothing here.
pub(crate) fn stage(plan: &Plan, operation: &Operation, staging: &mut Staging) -> Result<ChangeSet, Diagnostic> {
    let outcome = match operation {
        Operation::Rename { symbol, name, .. } => {
            let found = find_symbol(staging.snapshot(), symbol, |_| true)?;
            staging.rename_with_answers(found, last_name(name), &operation.get_site_answers())
        }
        Operation::Move { from, to, .. } => staging.relocate_with_answers(from, to, &operation.get_site_answers()),
        Operation::Create { path, content } => staging.create(path, content),
        Operation::Edit { path, diff } => staging.patch(path, diff),
        Operation::Delete { path, .. } => staging.delete(path),
        Operation::Run { .. } => Ok(()),
    };
    outcome.map_err(|error| explain(plan, operation, &error))?;
    Ok(staging.take_changes())
}

/// `name` in `FILE::Type::name` or `Type.name`.
pub(crate) fn last_name(symbol: &str) -> &str {
    symbol.rsplit([':', '.']).next().unwrap_or(symbol)
}

fn explain(plan: &Plan, operation: &Operation, error: &ChangeError) -> Diagnostic {
    let subject = operation.subject();
    let object = match operation {
        Operation::Rename { name: object, .. } | Operation::Move { to: object, .. } => object,
        _ => subject,
    };
    let (code, at) = match error {
        ChangeError::Missing(_) | ChangeError::Read(_) => (Code::UnknownFile, subject),
        ChangeError::Exists(_) | ChangeError::Collision { .. } => (Code::NameCollision, object),
        ChangeError::NotText(_) | ChangeError::Mismatch { .. } => (Code::PatchMismatch, subject),
        ChangeError::Outside(path) => (Code::OutOfScope, if *path == subject.value { subject } else { object }),
        ChangeError::InvalidName(_) | ChangeError::Refused(_) => (Code::Refused, object),
        ChangeError::Blocked(_) => (Code::Refused, subject),
        ChangeError::StaleSite(location) => (Code::StaleLine, operation.find_site_value(location).unwrap_or(subject)),
        ChangeError::RequiredSite(location) => (Code::Refused, operation.find_site_value(location).unwrap_or(subject)),
        ChangeError::NestedRepository(_)
        | ChangeError::ExposesIgnoredFiles(_)
        | ChangeError::TooManyIgnoredFiles { .. } => (Code::UnsafeChange, subject),
        ChangeError::Ambiguous(_) => (Code::AmbiguousSymbol, subject),
    };
    let mut diagnostic = Diagnostic::error(code, at, error.to_string());
    if let ChangeError::Ambiguous(sites) = error {
        diagnostic.fixes = create_site_fixes(&plan.text, operation, sites);
    }
    diagnostic
}

/// The one symbol that `name` means; of several, the one that is `preferred`. Near names are left to the caller.
pub(crate) fn find_symbol(
    snapshot: &Snapshot,
    name: &Located,
    preferred: impl Fn(SymbolId) -> bool,
) -> Result<SymbolId, Diagnostic> {
    let mut found = match snapshot.lookup_all(name) {
        Err(LookupError::UnknownFile(file)) => {
            let at =
                Located { span: name.span.start..(name.span.start + file.len()).min(name.span.end), ..name.clone() };
            return Err(Diagnostic::error(Code::UnknownFile, &at, format!("there is no file {file}; check the path")));
        }
        found => found.unwrap_or_default(),
    };
    if found.iter().any(|&symbol| preferred(symbol)) {
        found.retain(|&symbol| preferred(symbol));
    }
    let line = last_name(name).parse::<u32>().ok();
    // An overload or a setter repeats its symbol on another line.
    let is_declared_on = |id: SymbolId, line: u32| {
        snapshot.symbols_in(id.file).any(|(_, symbol)| symbol.line == line && symbol.name == snapshot.symbol(id).name)
    };
    match (found.as_slice(), line) {
        ([], None) => {
            let message = format!("there is no symbol `{}`; check the name", name.value);
            Err(Diagnostic::error(Code::UnknownSymbol, name, message))
        }
        ([], Some(line)) => {
            let message = format!("nothing is declared on line {line}; name the symbol, as in FILE::name");
            Err(Diagnostic::error(Code::StaleLine, name, message))
        }
        // Lines drift, and the declaration that now surrounds one may be another.
        (&[around], Some(line)) if !is_declared_on(around, line) => {
            let (address, declared) = (snapshot.address_of(around), snapshot.symbol(around).line);
            let message = format!("nothing is declared on line {line}; did you mean {address}, on line {declared}?");
            Err(Diagnostic::error(Code::StaleLine, name, message).or_write(address))
        }
        (&[only], _) => Ok(only),
        (several, _) => {
            let addresses: Vec<_> = several.iter().take(8).map(|&symbol| snapshot.address_of(symbol)).collect();
            let message =
                format!("`{}` fits {} symbols; name one: {}", name.value, several.len(), addresses.join(", "));
            let diagnostic = Diagnostic::error(Code::AmbiguousSymbol, name, message);
            Err(addresses.into_iter().fold(diagnostic, Diagnostic::or_write))
        }
    }
}
