//! Reads the sections around the steps.

use super::blocks::{Block, Source};
use super::entries::{Entry, Item, items};
use super::heading::Section;
use super::keys::{Labelled, SCOPE_KEYS, bullet_text};
use super::values;
use crate::{Artifact, ArtifactKind, Diagnostic, Plan};

const ARTIFACT_KEYS: [&str; 11] =
    ["create", "add", "new", "modify", "edit", "change", "update", "delete", "remove", "move", "rename"];

pub(crate) fn read<'a>(source: &Source<'a>, section: Section, blocks: &'a [Block<'a>], plan: &mut Plan) {
    let keys: &[&str] = match section {
        Section::Context => return read_context(source, blocks, plan),
        Section::Steps | Section::Risks => return,
        Section::CriticalFiles => &[],
        Section::Scope => &SCOPE_KEYS.map(|(key, _)| key),
        Section::Setup => &["run", "setup"],
        Section::Artifacts => &ARTIFACT_KEYS,
        Section::Verification => &["run", "check", "manual"],
    };
    let mut items = items(source, blocks, keys, &mut plan.problems).into_iter().peekable();
    while let Some(item) = items.next() {
        let problem = match item {
            Item::Key(entry) => match items.peek() {
                Some(Item::Fence { content, .. }) if entry.values.is_empty() && is_command(&entry) => {
                    commands_of(section, plan).push(content.with(content.trim().to_owned()));
                    items.next();
                    None
                }
                _ => read_entry(source, section, &entry, plan).err(),
            },
            Item::Fence { whole, .. } => matches!(section, Section::Verification | Section::Setup)
                .then(|| source.warning(whole, "this block is not run; put `- run:` above it if it should be")),
            Item::Prose(line) => read_prose(source, section, line, plan),
        };
        plan.problems.extend(problem);
    }
}

fn read_context(source: &Source, blocks: &[Block], plan: &mut Plan) {
    for block in blocks {
        let (Block::Heading { line: text, .. } | Block::Line(text) | Block::Fence { whole: text, .. }) = block;
        plan.context.extend(text.split('\n').flat_map(|line| [line.trim_end(), "\n"]));
        plan.context_lines.extend(matches!(block, Block::Line(_)).then(|| source.quote(text)));
    }
    plan.context = plan.context.trim().to_owned();
}

fn is_command(entry: &Entry) -> bool {
    matches!(entry.key, "run" | "check" | "setup")
}

fn commands_of(section: Section, plan: &mut Plan) -> &mut Vec<crate::Located> {
    if section == Section::Verification { &mut plan.verification } else { &mut plan.setup }
}

fn read_entry(source: &Source, section: Section, entry: &Entry, plan: &mut Plan) -> Result<(), Diagnostic> {
    let paths = || entry.list(source, values::path);
    let artifact = |kind| move |path| Artifact { kind: Some(kind), path };
    match entry.key {
        _ if is_command(entry) => commands_of(section, plan).extend(entry.commands(source)?),
        "manual" => plan.manual_verification.push(entry.text(source)?),
        "in" => {
            let paths = paths()?;
            if paths.is_empty() {
                return Err(
                    source.error(entry.name, "`in:` takes paths; for a step that only reads, say `files: none`")
                );
            }
            plan.scope.include.extend(paths);
        }
        "out" => plan.scope.exclude.extend(paths()?),
        "generated" => plan.scope.generated.extend(paths()?),
        "keep" => {
            let choices = [("signatures", true), ("signature", true), ("none", false)];
            plan.scope.keep_signatures |= entry.choice(source, &choices, "`signatures`")?;
        }
        "create" | "add" | "new" => plan.artifacts.extend(paths()?.into_iter().map(artifact(ArtifactKind::Create))),
        "delete" | "remove" => plan.artifacts.extend(paths()?.into_iter().map(artifact(ArtifactKind::Delete))),
        "move" | "rename" => {
            for (from, to) in entry.pairs(source, "`PATH -> PATH`")? {
                plan.artifacts.push(artifact(ArtifactKind::Delete)(values::path(source, from)));
                plan.artifacts.push(artifact(ArtifactKind::Create)(values::path(source, to)));
            }
        }
        _ => plan.artifacts.extend(paths()?.into_iter().map(artifact(ArtifactKind::Modify))),
    }
    Ok(())
}

/// Prose is welcome in any section, but a line that looks as if it bound the run must not pass for one that does.
fn read_prose(source: &Source, section: Section, line: &str, plan: &mut Plan) -> Option<Diagnostic> {
    let text = bullet_text(line)?;
    let is_path = |text: &str| text.contains(['/', '.']) && !text.contains(' ') && !text.ends_with('.');
    match section {
        Section::CriticalFiles => plan.critical_files.push(source.quote(text)),
        Section::Artifacts if is_path(values::bare(text)) => {
            plan.artifacts.push(Artifact { kind: None, path: values::path(source, text) });
        }
        Section::Scope => {
            let value = Labelled::read(line).map_or(text, |label| label.value);
            if is_path(values::bare(value.split(',').next()?)) {
                return Some(source.error(text, "say whether this path is `in:`, `out:` or `generated:`"));
            }
        }
        Section::Verification | Section::Setup if text.starts_with('`') && text.ends_with('`') => {
            let warning = source.warning(text, "this line is not run; put `run:` before it if it should be");
            return Some(warning.or_write(format!("run: {text}")));
        }
        _ => {}
    }
    None
}
