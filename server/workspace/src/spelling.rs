//! The spelling of paths on a file system that ignores letter case or Unicode normalization.

use std::fs;
use std::path::Path;

use crate::{RelPath, stamp};

/// Returns `path` with each component that exists below `root` spelled as its directory lists it.
pub fn get_disk_spelling(root: &Path, path: &RelPath) -> RelPath {
    let mut directory = root.to_owned();
    let mut names = Vec::new();
    for name in path.split('/') {
        let listed_name = find_other_spelling(&directory, name).unwrap_or_else(|| name.to_owned());
        directory.push(&listed_name);
        names.push(listed_name);
    }
    RelPath::new(&names.join("/")).expect("directory entries are plain names")
}

/// Returns whether `directory` ignores letter case, or `None` if no entry's name has a letter to test that with.
pub(crate) fn detect_case_insensitivity(directory: &Path) -> Option<bool> {
    let name = list_names(directory).find(|name| invert_case(name) != *name)?;
    Some(find_other_spelling(directory, &invert_case(&name)).is_some())
}

/// Returns the entry that `name` opens in `directory`, if that entry is spelled differently.
fn find_other_spelling(directory: &Path, name: &str) -> Option<String> {
    // On a case-sensitive file system this test nearly always saves the listing.
    if name.is_ascii() {
        let inverted_name = Some(invert_case(name)).filter(|inverted_name| inverted_name != name)?;
        directory.join(inverted_name).symlink_metadata().ok()?;
    }
    let metadata = directory.join(name).symlink_metadata().ok()?;
    let names: Vec<String> = list_names(directory).collect();
    if names.iter().any(|listed_name| listed_name == name) {
        return None;
    }
    let lowercase_name = name.to_lowercase();
    let has_same_letters = |listed_name: &&String| listed_name.to_lowercase() == lowercase_name;
    let has_same_inode = |listed_name: &&String| {
        let get_id = |name| directory.join(name).symlink_metadata().ok().as_ref().and_then(stamp::get_file_id);
        get_id(listed_name).is_some_and(|id| Some(id) == stamp::get_file_id(&metadata))
    };
    names.iter().find(has_same_letters).or_else(|| names.iter().find(has_same_inode)).cloned()
}

fn list_names(directory: &Path) -> impl Iterator<Item = String> {
    fs::read_dir(directory).into_iter().flatten().flatten().filter_map(|entry| entry.file_name().into_string().ok())
}

fn invert_case(name: &str) -> String {
    let invert_letter = |letter: char| {
        if letter.is_ascii_lowercase() { letter.to_ascii_uppercase() } else { letter.to_ascii_lowercase() }
    };
    name.chars().map(invert_letter).collect()
}
