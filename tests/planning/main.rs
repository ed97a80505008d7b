//! The `plan` commands, the fixtures' plans and the pages that teach them, through the binary.

mod checking;
mod drafts;
mod git_rules;
mod long_plans;
mod move_batches;
mod paths;
mod shell_words;
#[cfg(unix)]
mod tutorial;
