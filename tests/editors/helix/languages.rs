//! The configuration that `cairn setup helix` prints, compared with the languages of the installed Helix.

use std::fs;

use cairn_test_support::Project;
use regex::Regex;

use super::Helix;
use crate::process::{eventually, finish};
use crate::scenarios::Editor;
use crate::setup;

/// Returns each language of `hx --health languages` with the commands of its language servers.
fn list_language_servers(project: &Project) -> Vec<(String, Vec<String>)> {
    let mut command = project.program("hx");
    command.args(["--health", "languages"]).env("COLUMNS", "400").env("TERM", "xterm");
    let table = finish(&mut command).success().stdout;
    let table = Regex::new(r"\x1b\[[0-9;]*m").unwrap().replace_all(&table, "");
    let mut lines = table.lines();
    let header = lines.next().unwrap();
    let column_width = header[1..].find("Language").unwrap() + 1;
    let mut languages: Vec<(String, Vec<String>)> = Vec::new();
    for line in lines {
        let read_cell = |index: usize| -> String {
            line.chars().skip(index * column_width).take(column_width).collect::<String>().trim().to_owned()
        };
        if !read_cell(0).is_empty() {
            languages.push((read_cell(0), Vec::new()));
        }
        let server = read_cell(1);
        languages.last_mut().unwrap().1.extend(server.split_once(' ').map(|(_, command)| command.to_owned()));
    }
    languages
}

#[test]
#[ignore = "needs Helix"]
fn setup_adds_cairn_after_the_default_servers_of_every_language() {
    let project = Project::new(&[]);
    let mut expected = list_language_servers(&project);
    assert!(expected.len() > 200, "{expected:?}");
    expected.push(("plain-text".to_owned(), Vec::new()));
    expected.iter_mut().for_each(|(_, servers)| servers.push("cairn".to_owned()));
    expected.sort();

    let directory = project.scratch("user/.config/helix");
    let binary = Project::binary().canonicalize().unwrap();
    fs::create_dir_all(&directory).unwrap();
    let configuration = setup::printed(&project, "helix").replace(binary.to_str().unwrap(), "cairn");
    fs::write(directory.join("languages.toml"), configuration).unwrap();
    let mut actual = list_language_servers(&project);
    actual.sort();
    assert_eq!(actual, expected);
}

#[test]
#[ignore = "needs Helix and tmux"]
fn unsaved_text_is_seen_in_python_and_in_plain_text() {
    let project = Project::new(&[("tool.py", "first = 1\n"), ("notes.txt", "first\n")]);
    project.commit_all();
    let mut helix = Helix::start(&project);
    for path in ["tool.py", "notes.txt"] {
        helix.open(path);
        helix.append(" # unsaved_word");
        eventually(&format!("the daemon has the buffer of {path}"), || {
            project.cairn(&["--json", "impact", "--text", "unsaved_word"]).stdout.contains(path)
        });
    }
}
