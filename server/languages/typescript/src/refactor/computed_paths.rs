//! Keeps path expressions pointing at the same files after a move.

use std::iter::successors;

use cairn_language_api::refactor::text::{LineIndex, get_relative_path};
use cairn_language_api::refactor::{RefactorError, Rewrite};
use cairn_language_api::{FileId, FileSyntax, Language, RelPath, Span};
use globset::GlobBuilder;

use super::path_expressions::{MARKERS, PathExpression, PathKind, find_path_expressions};
use super::paths::{get_relative_specifier, rebase_specifier};
use crate::resolve::is_relative;

pub(super) fn update_computed_paths(rewrite: &mut Rewrite) -> Result<(), RefactorError> {
    let database = rewrite.database;
    for (file, _) in rewrite.reader.search_source_files(&MARKERS) {
        if database.facts(file).is_none_or(|facts| facts.language != crate::ID) {
            continue;
        }
        let text = match rewrite.read_text(file) {
            Err(_) if !rewrite.is_moved(file) => continue,
            text => text?,
        };
        let Ok(syntax) = crate::TypeScript.parse_syntax(&database.file(file).path, &text) else { continue };
        let user = PathUser { file, text: &text, syntax: &syntax, lines: LineIndex::new(&text) };
        find_path_expressions(&syntax, &text).iter().for_each(|expression| user.update_expression(rewrite, expression));
    }
    Ok(())
}

struct PathUser<'a> {
    file: FileId,
    text: &'a str,
    syntax: &'a FileSyntax,
    lines: LineIndex,
}

impl PathUser<'_> {
    fn update_expression(&self, rewrite: &mut Rewrite, PathExpression { span, written_path, kind }: &PathExpression) {
        let old_file = &rewrite.database.file(self.file).path;
        let new_file = rewrite.get_destination(self.file).clone();
        let [old_directory, new_directory] = [old_file, &new_file].map(|path| path.parent().unwrap_or_default());
        let line = self.lines.get_line_number(span.start);
        match kind {
            PathKind::Opaque => {
                let moves_with_directory = rewrite.moves.len() > 1 && rewrite.find_moved_path(&old_directory).is_some();
                if old_directory != new_directory && !moves_with_directory {
                    rewrite.add_ambiguous_site(
                        self.file,
                        line,
                        "this depends on the directory of its file, which changes",
                    );
                }
                return;
            }
            // An alias or a root-relative pattern does not depend on its file's location.
            PathKind::Pattern(glob) if !is_relative(written_path) && !written_path.is_empty() => {
                let directory = written_path.split_once('/').map_or("", |(_, directory)| directory);
                let glob = format!("**/{}{glob}", globset::escape(directory));
                return self.check_pattern(rewrite, line, &glob, [&RelPath::root(), &RelPath::root()]);
            }
            _ if written_path.starts_with('/') => return,
            _ => {}
        }
        let new_path = match old_directory.join(written_path) {
            Ok(old_target) => {
                let new_target = find_new_target(rewrite, &old_target, &old_directory);
                if let PathKind::Pattern(glob) = kind {
                    self.check_pattern(rewrite, line, glob, [&old_target, &new_target]);
                }
                if new_directory.join(written_path).is_ok_and(|target| target == new_target) {
                    return;
                } else if is_relative(written_path) || new_target == new_directory {
                    get_relative_specifier(&new_directory, &new_target)
                } else {
                    get_relative_path(&new_directory, &new_target)
                }
            }
            Err(_) if old_directory == new_directory => return,
            Err(_) => rebase_specifier(written_path, old_file, &new_file),
        };
        let slash = if written_path.ends_with('/') || written_path.is_empty() { "/" } else { "" };
        let new_path = format!("{}{slash}", new_path.trim_end_matches('/'));
        if new_path.contains(['"', '\'', '`', '\\', '$']) {
            return rewrite.add_ambiguous_site(self.file, line, "this path would need escapes");
        }
        if matches!(kind, PathKind::Pattern(_)) {
            self.report_pattern_keys(rewrite, *span, &new_path);
        }
        rewrite.replace(self.file, *span, new_path);
    }

    /// Reports a pattern whose matches change. `directories` are its base before and after the move.
    fn check_pattern(&self, rewrite: &mut Rewrite, line: u32, glob: &str, directories: [&RelPath; 2]) {
        let Ok(glob) = GlobBuilder::new(glob).literal_separator(true).empty_alternates(true).build() else { return };
        let matcher = glob.compile_matcher();
        let get_key = |path: &RelPath, directory: &RelPath| {
            path.is_within(directory).then(|| get_relative_path(directory, path)).filter(|key| matcher.is_match(key))
        };
        let mut moves = rewrite.moves.iter().filter(|(source, _)| rewrite.database.id_of(source) != Some(self.file));
        let changed_match =
            moves.find(|(source, destination)| get_key(source, directories[0]) != get_key(destination, directories[1]));
        if let Some((source, _)) = changed_match {
            let reason = format!("moving {source} changes the files that this pattern matches");
            rewrite.add_ambiguous_site(self.file, line, reason);
        }
    }

    /// The keys of a glob import start with its directory as written, so other strings may spell that too.
    fn report_pattern_keys(&self, rewrite: &mut Rewrite, directory: Span, new_directory: &str) {
        let prefix = directory.of(self.text);
        let is_call_argument = |start: u32| {
            let before = self.text[..start as usize].trim_end();
            ["import(", "require(", "from", "import"].iter().any(|callee| before.ends_with(callee))
        };
        let globs: Vec<_> =
            self.syntax.calls.iter().filter(|call| call.callee.of(self.text).starts_with("glob")).collect();
        if !globs.iter().any(|call| call.argument_list.contains(directory.start)) {
            return;
        }
        for string in self.syntax.strings.iter().filter(|string| string.content.of(self.text).starts_with(prefix)) {
            let start = string.content.start;
            if !is_call_argument(string.span.start) && !globs.iter().any(|call| call.argument_list.contains(start)) {
                let edit = (Span { start, end: start + prefix.len() as u32 }, new_directory.to_owned());
                let reason = "this may be a key of the glob import, whose keys change";
                rewrite.add_ambiguous_edit(self.file, self.lines.get_line_number(start), reason, edit);
            }
        }
    }
}

/// Returns the later path of `target`, which may be generated, and so not exist. `own_directory` has the path's user.
fn find_new_target(rewrite: &Rewrite, target: &RelPath, own_directory: &RelPath) -> RelPath {
    let find_moved_ancestor = |ancestor: RelPath| {
        // A single file can leave a directory empty without being that directory.
        let is_candidate = rewrite.moves.len() > 1 || ancestor == *target && !own_directory.is_within(&ancestor);
        let destination = is_candidate.then(|| rewrite.find_moved_path(&ancestor))??;
        destination.join(target[ancestor.len()..].trim_start_matches('/')).ok()
    };
    let ancestors = successors(Some(target.clone()), RelPath::parent).take_while(|ancestor| !ancestor.is_empty());
    ancestors.into_iter().find_map(find_moved_ancestor).unwrap_or_else(|| target.clone())
}
