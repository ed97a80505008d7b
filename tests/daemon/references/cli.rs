use clap::{Arg, Command};

use super::{check_page, table};

/// Every visible command that has no subcommands of its own, with its full name.
fn leaves(command: &Command, name: &str) -> Vec<(String, Command)> {
    let visible = command.get_subcommands().filter(|sub| !sub.is_hide_set() && sub.get_name() != "help");
    let below: Vec<_> = visible.flat_map(|sub| leaves(sub, &format!("{name} {}", sub.get_name()))).collect();
    if below.is_empty() { vec![(name.to_owned(), command.clone())] } else { below }
}

fn commands() -> Vec<(String, Command)> {
    let mut tree = cairn_cli::command_tree();
    tree.build();
    leaves(&tree, "cairn")
}

fn argument_row(argument: &Arg) -> Vec<String> {
    let mut help = argument.get_long_help().or(argument.get_help()).map(ToString::to_string).unwrap_or_default();
    if argument.get_action().takes_values() {
        let values: Vec<_> = argument.get_possible_values().iter().map(|it| format!("`{}`", it.get_name())).collect();
        if !values.is_empty() {
            help += &format!(" ({})", values.join(", "));
        }
        if let Some(default) = argument.get_default_values().first() {
            help += &format!(" [default: {}]", default.display());
        }
    }
    vec![format!("`{argument}`"), help]
}

fn section((name, command): &(String, Command)) -> String {
    let own = |argument: &&Arg| !argument.is_hide_set() && !argument.is_global_set() && argument.get_id() != "help";
    let rows: Vec<_> = command.get_arguments().filter(own).map(argument_row).collect();
    let about = command.get_long_about().or(command.get_about()).unwrap();
    let after = command.get_after_help().map(ToString::to_string).unwrap_or_default();
    format!("### {name}\n\n{about}\n\n{}```text\n{after}\n```\n\n", table(&["argument", "meaning"], &rows))
}

#[test]
fn the_command_line_page_is_current() {
    let commands = commands();
    let summary = |(name, command): &(String, Command)| {
        vec![format!("[{name}](#{})", name.replace(' ', "-")), command.get_about().unwrap().to_string()]
    };
    let overview = table(&["command", "does"], &commands.iter().map(summary).collect::<Vec<_>>());
    check_page("cli.md", &format!("## Commands\n\n{overview}{}", commands.iter().map(section).collect::<String>()));
}

#[test]
fn every_command_has_an_example_and_explains_its_arguments() {
    cairn_cli::command_tree().debug_assert();
    let mut lacking = Vec::new();
    for (name, command) in commands() {
        if !command.get_after_help().is_some_and(|help| help.to_string().contains("cairn ")) {
            lacking.push(format!("{name}: an example"));
        }
        let bare = command.get_arguments().filter(|argument| argument.get_help().is_none() && !argument.is_hide_set());
        lacking.extend(bare.map(|argument| format!("{name}: help for {argument}")));
    }
    assert!(lacking.is_empty(), "{lacking:#?}");
}
