//! Reads what `cairn recover` offers.

use std::fs;
use std::path::Path;

use crate::model::{Invariant, Verdict, require};
use crate::session::Session;
use crate::tree::{Markers, find_markers};

/// Exports every entry, and returns the markers in the exported files.
pub fn read_recoverable_markers(session: &mut Session) -> Verdict<Markers> {
    let listing = run_recover(session, &["--all"])?;
    let mut markers = Markers::new();
    for entry in listing["entries"].as_array().unwrap() {
        let output_directory = tempfile::tempdir_in(session.project.scratch("")).unwrap();
        run_recover(session, &[entry["id"].as_str().unwrap(), "--to", output_directory.path().to_str().unwrap()])?;
        markers.extend(collect_markers(output_directory.path()));
    }
    Ok(markers)
}

fn run_recover(session: &mut Session, arguments: &[&str]) -> Verdict<serde_json::Value> {
    let output = session.run_client(&[&["recover"], arguments].concat())?;
    require(output.exit_code == 0, Invariant::UserLineIsRecoverable, || {
        format!("`cairn recover` {arguments:?} exited with {}: {}", output.exit_code, output.get_last_line())
    })?;
    Ok(output.get_last_line().clone())
}

fn collect_markers(path: &Path) -> Markers {
    match path.is_dir() {
        true => fs::read_dir(path).unwrap().flat_map(|entry| collect_markers(&entry.unwrap().path())).collect(),
        false => find_markers("", Some(&fs::read_to_string(path).unwrap())),
    }
}
