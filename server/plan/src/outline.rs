//! The start of a plan, written from the index alone.

use std::collections::BTreeSet;

use cairn_index::Snapshot;
use cairn_language_api::{Flags, ReferenceKind, list_conventions};
use cairn_workspace::RelPath;

use crate::parse::Section;

const MAX_FILES: usize = 6;
const MAX_TITLE_BYTES: usize = 80;

/// A plan with one flexible step for the whole task, around the lines that a search for it found, best first.
pub fn outline(task: &str, snapshot: &Snapshot, found: &[(RelPath, u32)]) -> String {
    let mut seen = BTreeSet::new();
    let is_writable =
        |path: &RelPath| !path.is_secret() && !path.contains(|c: char| c.is_control() || "`,".contains(c));
    let is_wanted = |(file, _): &&(RelPath, u32)| !file.is_within("plans") && is_writable(file);
    let places: Vec<_> = found.iter().filter(is_wanted).filter(|(file, _)| seen.insert(file)).take(MAX_FILES).collect();
    // Quoted, no line of the task can be read as a key or a heading.
    let quoted: String =
        task.split(['\r', '\n']).filter(|line| !line.trim().is_empty()).map(|line| format!("> {line}\n")).collect();
    let files: Vec<_> = places.iter().map(|(file, _)| format!("`{file}`")).collect();
    let (title, files) = (title(task), if files.is_empty() { "`**`".to_owned() } else { files.join(", ") });
    let mut text = format!(
        "# {title}\n\n## Context\n{quoted}\n\
         This is an outline, written from the index without a model. It shows where to look; the steps are yours to \
         write. A step is prose with `files:`, or bullets that need no model: `rename: OLD -> NEW`, `move: PATH -> PATH`, \
         `edit: PATH` above a fenced diff, `run: COMMAND`. Any step can have `check: COMMAND`. Check the plan with \
         `cairn plan check`.\n\n\
         ## Steps\n\n### 1. {title}\n- files: {files}\n\n{quoted}"
    );
    if !places.is_empty() {
        text += "\n## Critical Files\n";
        text.extend(places.iter().map(|(file, line)| critical_file(snapshot, file, *line)));
    }
    let commands = verification_commands(snapshot, &places.iter().map(|(file, _)| file).collect::<Vec<_>>());
    if !commands.is_empty() {
        text += "\n## Verification\n";
        text.extend(commands.iter().map(|command| format!("- run: {command}\n")));
    }
    text
}

fn title(task: &str) -> String {
    let first_line = task.trim().split(['\r', '\n']).next().unwrap_or_default().replace("<!--", "");
    let line = first_line.split_whitespace().collect::<Vec<_>>().join(" ");
    let cut = &line[..line.floor_char_boundary(MAX_TITLE_BYTES)];
    let cut = if cut.len() < line.len() { cut.rsplit_once(' ').map_or(cut, |(words, _)| words) } else { cut };
    if Section::named(cut).is_some() || !cut.contains(char::is_alphanumeric) {
        format!("Plan {cut}")
    } else {
        cut.to_owned()
    }
}

fn critical_file(snapshot: &Snapshot, file: &RelPath, line: u32) -> String {
    let symbol = snapshot.lookup_all(&format!("{file}:{line}")).unwrap_or_default().into_iter().next();
    let is_nameable = |&id: &_| !snapshot.symbol(id).flags.has(Flags::LOCAL) && !snapshot.name_of(id).contains('`');
    let Some(symbol) = symbol.filter(is_nameable) else { return format!("- `{file}:{line}`\n") };
    let sites = snapshot.uses_of(&[symbol]).sites;
    let users = sites.iter().filter(|site| site.reference.kind != ReferenceKind::Import && site.file != symbol.file);
    let reach = match users.map(|site| site.file).collect::<BTreeSet<_>>().len() {
        0 => String::new(),
        1 => ", used in 1 other file".to_owned(),
        count => format!(", used in {count} other files"),
    };
    let (declared, name) = (snapshot.symbol(symbol), snapshot.qualified_name_of(symbol));
    format!("- `{file}:{}` {} `{name}`{reach}\n", declared.line, declared.kind.label())
}

/// Projects whose language has no crate yet: the manifest, a text that it must contain, and the test command.
const OTHER_PROJECTS: [(&str, &str, &str); 2] =
    [("go.mod", "", "go test ./..."), ("pyproject.toml", "pytest", "pytest")];

type ReadFile<'a> = &'a dyn Fn(&str) -> Option<String>;

/// The commands that build and test the projects which hold these files, or the workspace's own.
fn verification_commands(snapshot: &Snapshot, files: &[&RelPath]) -> Vec<String> {
    let around = files.iter().flat_map(|file| std::iter::successors(file.parent(), RelPath::parent));
    let mut directories: Vec<_> = around.chain([RelPath::root()]).collect();
    directories.sort();
    directories.dedup();
    // A directory's name goes into a shell command, so only plain ones are used.
    directories.retain(|directory| {
        directory.chars().all(|c| c.is_alphanumeric() || "/._-@".contains(c)) && !directory.starts_with('-')
    });
    let find_outermost = |find_command: &dyn Fn(ReadFile) -> Option<String>| {
        directories.iter().find_map(|directory| {
            let command =
                find_command(&|name| Some(snapshot.text(snapshot.id_of(&directory.join(name).ok()?)?).to_string()))?;
            Some(if directory.is_empty() { command } else { format!("cd {directory} && {command}") })
        })
    };
    let other_commands = OTHER_PROJECTS.into_iter().filter_map(|(manifest, marker, command)| {
        find_outermost(&|read_file| read_file(manifest)?.contains(marker).then(|| command.to_owned()))
    });
    let commands =
        list_conventions().filter_map(|language| find_outermost(&|read_file| language.find_test_command(read_file)));
    commands.chain(other_commands).collect()
}
