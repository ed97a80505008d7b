//! What makes a step high risk, whatever its author wrote.

use crate::{Operation, Step, StepKind};

/// Words that name an act with effects outside the workspace, as in `git push`, `npm run db:migrate` or `./deploy.sh`.
const ACTS: [&str; 8] = ["push", "publish", "unpublish", "migrate", "deploy", "yank", "destroy", "dropdb"];

/// A program, and words that must all follow it.
const USES: [(&str, &[&str]); 19] = [
    ("git", &["reset", "--hard"]),
    ("git", &["clean"]),
    ("git", &["filter-branch"]),
    ("git", &["branch", "-D"]),
    ("git", &["stash", "drop"]),
    ("git", &["stash", "clear"]),
    ("gh", &["merge"]),
    ("gh", &["release", "create"]),
    ("gh", &["delete"]),
    ("terraform", &["apply"]),
    ("tofu", &["apply"]),
    ("pulumi", &["up"]),
    ("kubectl", &["apply"]),
    ("kubectl", &["delete"]),
    ("helm", &["upgrade"]),
    ("diesel", &["migration", "run"]),
    ("typeorm", &["migration:run"]),
    ("alembic", &["upgrade"]),
    ("twine", &["upload"]),
];

/// Programs whose arguments are only looked at.
const READERS: [&str; 12] = ["echo", "printf", "grep", "rg", "cat", "ls", "test", "[", "touch", "mkdir", "diff", "wc"];

/// What a step does that cannot simply be taken back, if anything.
pub(crate) fn irreversible(step: &Step) -> Option<String> {
    let deletion = step.operations.iter().find_map(|operation| match operation {
        Operation::Delete { path, .. } => Some(format!("deletes {}", path.value)),
        _ => None,
    });
    let command = step.commands().find(|command| step.kind != StepKind::Phase && is_irreversible(command));
    deletion.or_else(|| command.map(|command| format!("runs `{}`, which cannot be undone", command.value)))
}

/// Whether a shell command is known to have effects that no checkpoint takes back. A courtesy, not a sandbox.
pub fn is_irreversible(command: &str) -> bool {
    // shlex has no operators, so each becomes the word `;`. A newline stays too, since it ends a comment.
    let script = command.replace([';', '&', '|', '(', ')', '`'], " ; ").replace('\n', "\n ; ");
    // A here-document can have an unpaired quote.
    let words = shlex::split(&script).or_else(|| shlex::split(&script.replace(['"', '\'', '\\'], "")));
    words.unwrap_or_default().split(|word| word == ";").any(is_irreversible_simple_command)
}

fn is_irreversible_simple_command(words: &[String]) -> bool {
    let words: Vec<&str> = words.iter().map(String::as_str).collect();
    let Some(program) = words.first() else { return false };
    let is_harmless = READERS.contains(program)
        || matches!(words[..], ["cargo", "test" | "check" | "build", ..] | ["git", "stash", "push", ..])
        || words.contains(&"--dry-run");
    // A quoted word can be a script, as in `sh -c "git push"`, or contain one, as in `echo "$(git push)"`.
    let has_irreversible_script = |word: &str| {
        let script_words: Vec<String> = shlex::Shlex::new(word).collect();
        let mut commands = script_words.split(|word| word == ";").skip(usize::from(is_harmless));
        commands.any(is_irreversible_simple_command)
    };
    let is_act = |word: &&str| {
        let name = word.rsplit('/').next().unwrap_or(word);
        !name.starts_with('-') && name.trim_end_matches(".sh").split(':').any(|part| ACTS.contains(&part))
    };
    let is_use =
        |(program, rest): &(&str, &[&str])| words.contains(program) && rest.iter().all(|word| words.contains(word));
    words.iter().copied().filter(|word| word.contains([' ', '\t', '\n'])).any(has_irreversible_script)
        || !is_harmless && (words.iter().any(is_act) || USES.iter().any(is_use))
}
