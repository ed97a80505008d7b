//! Generates the reference pages and the editor clients' types from the code.
//! `UPDATE_DOCS=1 cargo test --test daemon references` rewrites them.

mod cli;
mod clients;
mod protocol;
mod schema;
mod settings;

use cairn_test_support::Project;

const MARKER: &str = "<!-- The rest is generated: UPDATE_DOCS=1 cargo test --test daemon references -->\n";

/// A page is written by hand up to the marker.
fn check_page(name: &str, generated: &str) {
    let path = Project::repository().join("docs").join(name);
    let page = std::fs::read_to_string(&path).unwrap().replace("\r\n", "\n");
    let (introduction, _) = page.split_once(MARKER).expect("the page has the marker");
    check_file(&format!("docs/{name}"), &format!("{introduction}{MARKER}\n{}\n", generated.trim()));
}

/// Asserts that the file at `relative_path` in the repository has the `expected` text, or writes it.
fn check_file(relative_path: &str, expected: &str) {
    let path = Project::repository().join(relative_path);
    if std::env::var_os("UPDATE_DOCS").is_some() {
        std::fs::write(path, expected).unwrap();
    } else {
        let actual = std::fs::read_to_string(path).unwrap().replace("\r\n", "\n");
        assert!(
            actual == expected,
            "{relative_path} is out of date: UPDATE_DOCS=1 cargo test --test daemon references"
        );
    }
}

/// Text for one cell of a table.
fn cell(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ").replace('|', "\\|").replace("[`", "`").replace("`]", "`")
}

fn table(header: &[&str], rows: &[Vec<String>]) -> String {
    if rows.is_empty() {
        return String::new();
    }
    let line = |cells: Vec<String>| format!("| {} |\n", cells.join(" | "));
    let head = line(header.iter().map(|&name| name.to_owned()).collect()) + &line(vec!["---".to_owned(); header.len()]);
    let body: String = rows.iter().map(|row| line(row.iter().map(|text| cell(text)).collect())).collect();
    format!("{head}{body}\n")
}
