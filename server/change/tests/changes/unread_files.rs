//! Files on disk that the index cannot read, and symlinks.

use std::fs;

use cairn_change::{ChangeError, Staging};
use cairn_index::{Index, MAX_FILE_BYTES};
use cairn_workspace::{Directories, Workspace};
use tempfile::TempDir;

const IMPORTER: &str = "import { hello } from './lib';\n";

fn create_workspace(files: &[(&str, &[u8])]) -> TempDir {
    let directory = tempfile::tempdir().unwrap();
    fs::create_dir(directory.path().join("root")).unwrap();
    for (name, content) in files.iter().chain(&[("lib.ts", &b"export function hello() {}\n"[..])]) {
        fs::write(directory.path().join("root").join(name), content).unwrap();
    }
    directory
}

fn create_staging(directory: &TempDir) -> Staging {
    cairn_index_fixture::register_languages();
    let directories = Directories::under(&directory.path().join("home"));
    let workspace = Workspace::open(&directory.path().join("root"), directories).unwrap();
    Staging::new(&Index::open(workspace, None).snapshot().unwrap())
}

#[track_caller]
fn list_ambiguous_sites(result: Result<(), ChangeError>) -> Vec<String> {
    let Err(ChangeError::Ambiguous(sites)) = result else { panic!("{result:?}") };
    sites.iter().map(|site| format!("{}:{}", site.path, site.line)).collect()
}

#[test]
fn lists_importers_that_are_too_large_or_not_utf8() {
    let large = IMPORTER.to_owned() + &"0;\n".repeat(MAX_FILE_BYTES as usize / 2);
    let utf16: Vec<u8> = format!("\u{feff}\n{IMPORTER}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let directory =
        create_workspace(&[("large.ts", large.as_bytes()), ("wide.ts", &utf16), (".env", b"A=./lib.ts hello")]);
    let mut staging = create_staging(&directory);
    let symbol = staging.snapshot().lookup("hello").unwrap();
    assert_eq!(list_ambiguous_sites(staging.rename(symbol, "greet")), ["large.ts:1", "wide.ts:2"]);
    assert_eq!(list_ambiguous_sites(staging.relocate("lib.ts", "deep/lib.ts")), ["large.ts:1", "wide.ts:2"]);
}

#[cfg(unix)]
#[test]
fn lists_a_symlink_that_a_move_would_leave_dangling() {
    let directory = create_workspace(&[]);
    std::os::unix::fs::symlink("lib.ts", directory.path().join("root/link.ts")).unwrap();
    let mut staging = create_staging(&directory);
    assert_eq!(list_ambiguous_sites(staging.relocate("lib.ts", "deep/lib.ts")), ["link.ts:1"]);
    assert_eq!(list_ambiguous_sites(staging.relocate("link.ts", "deep/link.ts")), ["link.ts:1"]);
    staging.relocate("link.ts", "alias.ts").unwrap();
}
