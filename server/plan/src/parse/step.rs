//! Reads what stands under one numbered heading.

use super::blocks::{Block, Source};
use super::entries::{Entry, Item, items};
use super::keys::{Labelled, SCOPE_KEYS, STEP_KEYS};
use super::values;
use crate::sites::parse_site_location;
use crate::{Diagnostic, Located, Operation, Risk, SiteLists, Step, StepKind};

/// The settings a node states itself, before defaults and its phases fill the gaps.
#[derive(Default)]
pub(crate) struct Stated {
    pub kind: Option<StepKind>,
    pub risk: Option<Risk>,
    pub confirm: Option<bool>,
    pub skip_on_failure: Option<bool>,
}

/// A key whose fenced block is still to come.
enum Awaiting {
    Content(Located),
    Diff { path: Located, has_one: bool },
    Run(Located),
    Check(Located),
}

struct Reader<'a, 'b> {
    source: &'b Source<'a>,
    step: &'b mut Step,
    stated: Stated,
    awaiting: Option<Awaiting>,
    problems: &'b mut Vec<Diagnostic>,
}

pub(crate) fn read<'a>(
    source: &Source<'a>,
    blocks: &'a [Block<'a>],
    step: &mut Step,
    problems: &mut Vec<Diagnostic>,
) -> Stated {
    let items = items(source, blocks, &STEP_KEYS.map(|(key, _)| key), problems);
    let mut reader = Reader { source, step, stated: Stated::default(), awaiting: None, problems };
    for item in items {
        match item {
            Item::Key(entry) => {
                let outcome = reader.entry(&entry);
                reader.problems.extend(outcome.err());
            }
            Item::Fence { whole, content } => reader.fence(whole, content),
            Item::Prose(line) => reader.prose(line),
        }
    }
    reader.await_block(None);
    reader.step.prose = reader.step.prose.trim().to_owned();
    reader.stated
}

impl Reader<'_, '_> {
    fn entry(&mut self, entry: &Entry) -> Result<(), Diagnostic> {
        let source = self.source;
        match entry.key {
            "rename" | "move" | "create" | "edit" | "delete" | "run" => return self.operation(entry),
            "include-sites" | "exclude-sites" => return self.read_sites(entry),
            "check" if entry.values.is_empty() => self.await_block(Some(Awaiting::Check(source.quote(entry.name)))),
            "check" => self.step.checks.extend(entry.commands(source)?),
            "files" => self.step.files.get_or_insert_default().extend(entry.list(source, values::path)?),
            "symbols" => self.step.symbols.extend(entry.list(source, values::name)?),
            "creates" => self.step.creates.extend(entry.list(source, values::name)?),
            "changes" => self.step.changes.extend(entry.list(source, values::name)?),
            "after" => self.step.after.extend(entry.list(source, values::name)?.iter().flat_map(step_numbers)),
            "parallel" => self.step.parallel = entry.flag(source)?,
            "manual" => {
                let text = entry.text(source)?;
                match &mut self.step.manual {
                    Some(manual) => manual.value = format!("{}\n{}", manual.value, text.value),
                    None => self.step.manual = Some(text),
                }
            }
            "confirm" => set(&mut self.stated.confirm, entry.flag(source)?, source, entry)?,
            "type" => {
                let kinds = [("fixed", StepKind::Fixed), ("flexible", StepKind::Flexible)];
                set(&mut self.stated.kind, entry.choice(source, &kinds, "`fixed` or `flexible`")?, source, entry)?;
            }
            "risk" => {
                let risks = [("low", Risk::Low), ("med", Risk::Med), ("medium", Risk::Med), ("high", Risk::High)];
                set(&mut self.stated.risk, entry.choice(source, &risks, "`low`, `med` or `high`")?, source, entry)?;
            }
            _ => {
                let skip = entry.choice(source, &[("skip", true), ("stop", false)], "`stop` or `skip`")?;
                set(&mut self.stated.skip_on_failure, skip, source, entry)?;
            }
        }
        if ["confirm", "type", "risk", "parallel", "on-failure"].contains(&entry.key) {
            entry.continued.iter().for_each(|line| self.prose(line));
        }
        Ok(())
    }

    fn operation(&mut self, entry: &Entry) -> Result<(), Diagnostic> {
        let source = self.source;
        let (path, name) = (|text| values::path(source, text), |text| values::name(source, text));
        self.await_block(None);
        let operations = &mut self.step.operations;
        match (entry.key, entry.values.as_slice()) {
            ("rename", _) => {
                let pairs = entry.pairs(source, "`SYMBOL -> NAME`")?.into_iter();
                operations.extend(pairs.map(|(from, to)| Operation::Rename {
                    symbol: name(from),
                    name: name(to),
                    sites: SiteLists::default(),
                }));
            }
            ("move", _) => {
                let pairs = entry.pairs(source, "`PATH -> PATH`")?.into_iter();
                operations.extend(pairs.map(|(from, to)| Operation::Move {
                    from: path(from),
                    to: path(to),
                    sites: SiteLists::default(),
                }));
            }
            ("delete", _) => {
                operations.extend(
                    entry
                        .list(source, values::path)?
                        .into_iter()
                        .map(|path| Operation::Delete { path, sites: SiteLists::default() }),
                );
                return Ok(());
            }
            ("run", []) => self.awaiting = Some(Awaiting::Run(source.quote(entry.name))),
            ("run", _) => {
                operations.extend(entry.commands(source)?.into_iter().map(|command| Operation::Run { command }));
                return Ok(());
            }
            ("create", [only]) => self.awaiting = Some(Awaiting::Content(path(only))),
            ("edit", [only]) => self.awaiting = Some(Awaiting::Diff { path: path(only), has_one: false }),
            (key, _) => return Err(source.error(entry.name, format!("`{key}:` takes one path"))),
        }
        entry.continued.iter().for_each(|line| self.prose(line));
        Ok(())
    }

    /// Adds the values of `include-sites:` or `exclude-sites:` to the operations on the line above.
    fn read_sites(&mut self, entry: &Entry) -> Result<(), Diagnostic> {
        let locations = entry.list(self.source, values::path)?;
        if let Some(invalid) = locations.iter().find(|location| parse_site_location(location).is_none()) {
            let message =
                format!("`{}:` takes `FILE:LINE` or a path in the workspace, not `{}`", entry.key, invalid.value);
            return Err(Diagnostic::error(crate::Code::Syntax, invalid, message));
        }
        let is_included = entry.key == "include-sites";
        let accepts_key = |operation: &&Operation| match operation {
            Operation::Delete { .. } => !is_included,
            operation => operation.get_site_lists().is_some(),
        };
        let operation = self.step.operations.last().filter(accepts_key).filter(|_| self.awaiting.is_none());
        let Some(line) = operation.map(|operation| operation.subject().line) else {
            let operations = if is_included { "`rename:` or `move:`" } else { "`rename:`, `move:` or `delete:`" };
            return Err(self
                .source
                .error(entry.name, format!("`{}:` belongs directly under a {operations}", entry.key)));
        };
        let operations = self.step.operations.iter_mut().rev().take_while(|operation| operation.subject().line == line);
        for sites in operations.filter_map(Operation::get_site_lists_mut) {
            let (list, other_list) = if is_included {
                (&mut sites.included, &sites.excluded)
            } else {
                (&mut sites.excluded, &sites.included)
            };
            if let Some(conflict) =
                locations.iter().find(|location| other_list.iter().any(|other| other.value == location.value))
            {
                let message = format!("{} is both included and excluded; keep one", conflict.value);
                return Err(Diagnostic::error(crate::Code::Syntax, conflict, message));
            }
            list.extend(locations.iter().cloned());
        }
        Ok(())
    }

    fn await_block(&mut self, next: Option<Awaiting>) {
        let (at, message) = match std::mem::replace(&mut self.awaiting, next) {
            None | Some(Awaiting::Diff { has_one: true, .. }) => return,
            Some(Awaiting::Content(path)) => (path, "`create:` needs a fenced block with the file's text below it"),
            Some(Awaiting::Diff { path, .. }) => (path, "`edit:` needs a fenced diff below it"),
            Some(Awaiting::Run(key) | Awaiting::Check(key)) => {
                (key, "a command must follow, here or in a fenced block")
            }
        };
        self.problems.push(Diagnostic::error(crate::Code::Syntax, &at, message));
    }

    fn fence(&mut self, whole: &str, content: &Located) {
        let info = whole.trim_start().trim_start_matches(['`', '~']).lines().next().unwrap_or_default().trim();
        let is_diff = ["diff", "patch"].iter().any(|name| info.eq_ignore_ascii_case(name));
        let command = || content.with(content.trim().to_owned());
        match self.awaiting.take() {
            Some(Awaiting::Content(path)) => {
                self.step.operations.push(Operation::Create { path, content: content.clone() });
            }
            // Further diffs under one `edit:` are further edits of that file.
            Some(Awaiting::Diff { path, has_one }) if is_diff || !has_one => {
                self.step.operations.push(Operation::Edit { path: path.clone(), diff: content.clone() });
                self.awaiting = Some(Awaiting::Diff { path, has_one: true });
            }
            Some(Awaiting::Run(_)) => self.step.operations.push(Operation::Run { command: command() }),
            Some(Awaiting::Check(_)) => self.step.checks.push(command()),
            awaiting => {
                self.awaiting = awaiting;
                if is_diff && !self.step.operations.is_empty() && self.stated.kind != Some(StepKind::Flexible) {
                    self.problems.push(self.source.error(whole, "this diff has no `- edit: PATH` above it"));
                }
                let fence = if content.contains("```") { "``````" } else { "```" };
                self.step.prose += &format!("{fence}{info}\n{}{fence}\n", content.value);
            }
        }
    }

    fn prose(&mut self, line: &str) {
        let line = line.trim_end();
        if line.chars().all(|c| c.is_whitespace() || "-*_".contains(c)) {
            if !self.step.prose.ends_with("\n\n") {
                self.step.prose.push('\n');
            }
            return;
        }
        if let Some(label) = Labelled::read(line).filter(|label| label.is_bullet) {
            let key = label.key();
            if SCOPE_KEYS.iter().any(|(known, _)| *known == key) && !label.value.contains(' ') {
                let message = format!("`{key}:` belongs in the Scope section; `files:` bounds one step");
                self.problems.push(self.source.error(label.name, message));
            } else if key == label.name && self.step.prose_lines.is_empty() && !key.starts_with("note") {
                let message = format!("`{key}:` is not a key, so this line is read as prose");
                self.problems.push(self.source.warning(label.name, message));
            }
        }
        self.step.prose += line;
        self.step.prose.push('\n');
        self.step.prose_lines.push(self.source.quote(line));
    }
}

fn set<T: PartialEq>(slot: &mut Option<T>, value: T, source: &Source, entry: &Entry) -> Result<(), Diagnostic> {
    if slot.as_ref().is_some_and(|earlier| *earlier != value) {
        return Err(source.error(entry.name, format!("`{}:` is given twice, differently; keep one", entry.key)));
    }
    *slot = Some(value);
    Ok(())
}

/// The numbers in `Step 1.2`, `#3` or `1 and 2`. Anything else stays as it is, for the checker to refuse.
fn step_numbers(item: &Located) -> Vec<Located> {
    let is_filler = |word: &&str| ["step", "steps", "phase", "and", "&"].contains(&word.to_lowercase().as_str());
    let words = item.split_whitespace().filter(|word| !is_filler(word));
    words.map(|word| item.with(word.trim_start_matches('#').trim_end_matches('.').to_owned())).collect()
}
