//! Files that tools find by their location relative to a module, and that therefore move with it.

use cairn_language_api::refactor::Rewrite;
use cairn_language_api::{LanguageId, RelPath};

use super::paths::split_extension;
use crate::resolve::EXTENSIONS;

/// The extensions of a script and of the declaration file that describes it.
pub(super) const DECLARATION_PAIRS: [(&str, &str); 4] =
    [(".js", ".d.ts"), (".jsx", ".d.ts"), (".mjs", ".d.mts"), (".cjs", ".d.cts")];

pub(super) fn add_companion_moves(rewrite: &mut Rewrite) {
    let source_moves = rewrite.moves.iter().filter(|(source, _)| LanguageId::of_path(source) == Some(crate::ID));
    let companions: Vec<_> =
        source_moves.flat_map(|(source, destination)| list_companions(source, destination)).collect();
    for (source, destination) in companions {
        if let (Some(file), Ok(destination)) = (rewrite.database.id_of(&source), RelPath::new(&destination)) {
            rewrite.moves.entry(rewrite.database.file(file).path.clone()).or_insert(destination);
        }
    }
}

/// Returns the moves of the companions that may exist: the script or its declarations, a manual mock, a test snapshot.
fn list_companions(source: &RelPath, destination: &RelPath) -> Vec<(String, String)> {
    let map_paths = |map_path: &dyn Fn(&RelPath) -> String| (map_path(source), map_path(destination));
    let get_sibling = |path: &RelPath, name: &str| [&path[..path.len() - path.file_name().len()], name].concat();
    let mut companions =
        vec![map_paths(&|path| get_sibling(path, &format!("__snapshots__/{}.snap", path.file_name())))];
    for extension in EXTENSIONS {
        let get_mock = |path: &RelPath| format!("__mocks__/{}{extension}", split_extension(path.file_name()).0);
        companions.push(map_paths(&|path| get_sibling(path, &get_mock(path))));
    }
    let pairs =
        DECLARATION_PAIRS.into_iter().flat_map(|(script, declaration)| [(script, declaration), (declaration, script)]);
    for (_, other) in pairs.filter(|(own, _)| [source, destination].iter().all(|path| split_extension(path).1 == *own))
    {
        companions.push(map_paths(&|path| format!("{}{other}", split_extension(path).0)));
    }
    companions
}
