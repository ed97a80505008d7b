//! Finds paths in text that a move or a deletion breaks and that no language accounts for.
//!
//! A token is a run of path characters. It is resolved against the directory of its file and then each ancestor, since
//! a script's working directory is unknown; the first base at which it names a file wins. For
//! `move: src/job.ts -> src/jobs/run.ts`:
//!
//! ```text
//! Dockerfile     CMD node src/job.ts      base ""      becomes src/jobs/run.ts
//! bin/cli        require("../src/job")    base bin     becomes ../src/jobs/run
//! big.js         import "@/job"           base src     becomes @/jobs/run, with any ancestor of the file as the alias
//! ```

use std::cell::LazyCell;
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::iter::successors;

use aho_corasick::AhoCorasick;
use cairn_language_api::refactor::text::{LineIndex, get_relative_path};
use cairn_language_api::refactor::{AmbiguousSite, Occurrence, Rewrite};
use cairn_language_api::{Database, LanguageId, Span, install, list_languages};
use cairn_workspace::RelPath;

use super::file_kind::{is_inert_file, is_on_comment_line};
use super::symlinks::find_broken_symlinks;
use super::workspace_text::build_matcher;
use crate::answers::Answer;
use crate::{SiteAnswers, Staging};

const MAX_TOKEN_BYTES: usize = 400;
/// A first component that starts with one of these is an alias or a variable.
const ALIAS_MARKERS: [char; 4] = ['@', '~', '$', '#'];
const QUOTES: [char; 3] = ['"', '\'', '`'];

struct PathSearch<'a> {
    staging: &'a Staging,
    /// The workspace before the operation.
    database: &'a dyn Database,
    /// The files and directories that move, or with `None` are deleted.
    destinations: BTreeMap<RelPath, Option<RelPath>>,
    /// The keys of `destinations`, by each word that can end a path to them.
    paths_by_name: HashMap<String, Vec<RelPath>>,
}

/// A token that names `target`, relative to `base`.
struct ResolvedToken {
    base: RelPath,
    /// The bytes of the token that stand for `base`, such as `./` or `@/`.
    prefix_length: usize,
    /// The path as written, which may omit the end of `target`.
    written_path: RelPath,
    target: RelPath,
}

struct PathMention {
    occurrence: Occurrence,
    span: Span,
    target: RelPath,
    replacement: Option<String>,
}

/// Reports each path that the moves of `rewrite` break and that its edits do not cover.
pub(super) fn add_path_mentions(staging: &Staging, rewrite: &mut Rewrite, directories: &BTreeMap<RelPath, RelPath>) {
    let moves = rewrite.moves.iter().chain(directories);
    let destinations = moves.map(|(source, destination)| (source.clone(), Some(destination.clone()))).collect();
    let search = PathSearch::new(staging, rewrite.database, destinations);
    for PathMention { occurrence, span, replacement, .. } in search.find_mentions() {
        if !rewrite.database.id_of(&occurrence.path).is_some_and(|file| rewrite.is_edited(file, span)) {
            rewrite.ambiguous_sites.push(AmbiguousSite { occurrence, edit: replacement.map(|text| (span, text)) });
        }
    }
}

impl Staging {
    /// For each of `deletions`, lists the remaining lines that name it and are not excluded. A deletion is the path of a
    /// file or directory that existed when this staging was created. Imports are left to the diagnostics.
    pub fn find_deleted_path_mentions(&mut self, deletions: &[(RelPath, SiteAnswers)]) -> Vec<Vec<Occurrence>> {
        self.snapshot();
        let initial = &self.initial_texts.snapshot;
        let mut deletion_indexes = HashMap::new();
        for (index, (path, _)) in deletions.iter().enumerate() {
            let paths = initial.files_below(path).map(|(_, file)| &file.path).chain([path]);
            deletion_indexes.extend(paths.filter(|path| !self.exists(path)).map(|path| (path.clone(), index)));
        }
        let search = PathSearch::new(self, initial, deletion_indexes.keys().map(|path| (path.clone(), None)).collect());
        let mut occurrences = vec![Vec::new(); deletions.len()];
        for PathMention { occurrence, target, .. } in search.find_mentions() {
            deletion_indexes.get(&target).into_iter().for_each(|&index| occurrences[index].push(occurrence.clone()));
        }
        let get_destination = |path: &RelPath| (!deletion_indexes.contains_key(path)).then(|| path.clone());
        let has_broken_symlink = !find_broken_symlinks(self, get_destination).is_empty();
        let complete_list = |(mut occurrences, (path, answers)): (Vec<Occurrence>, &(RelPath, SiteAnswers))| {
            if has_broken_symlink {
                let get_destination =
                    |other: &RelPath| get_destination(other).or((!other.is_within(path)).then(|| other.clone()));
                occurrences.extend(find_broken_symlinks(self, get_destination));
            }
            occurrences.retain(|site| answers.get_answer(&site.path, site.line) != Some(Answer::Exclude));
            self.quote_occurrences(occurrences, path.file_name())
        };
        occurrences.into_iter().zip(deletions).map(complete_list).collect()
    }
}

impl<'a> PathSearch<'a> {
    fn new(staging: &'a Staging, database: &'a dyn Database, destinations: BTreeMap<RelPath, Option<RelPath>>) -> Self {
        let mut paths_by_name: HashMap<String, Vec<RelPath>> = HashMap::new();
        for path in destinations.keys() {
            let module_names =
                list_languages().iter().filter_map(|language| language.refactorings().get_module_name(path));
            for name in module_names.chain([path.file_name()]).map(get_stem).collect::<BTreeSet<_>>() {
                paths_by_name.entry(name.to_owned()).or_default().push(path.clone());
            }
        }
        paths_by_name.remove("");
        Self { staging, database, destinations, paths_by_name }
    }

    fn find_mentions(&self) -> Vec<PathMention> {
        let names = || self.paths_by_name.keys().map(String::as_str);
        if names().next().is_none() {
            return Vec::new();
        }
        let matcher = build_matcher(names());
        let mut mentions = Vec::new();
        let files = self.staging.search_unparsed_files(&matcher).into_iter();
        for (path, text) in files.chain(self.staging.search_parsed_files(&matcher)) {
            if !self.destinations.contains_key(&path) {
                mentions.extend(self.search_file(&path, &text, &matcher));
            }
        }
        // A file that moves also breaks its own relative paths.
        let own_matcher = build_matcher(names().chain(["./"]));
        for (path, _) in self.destinations.iter().filter(|(_, destination)| destination.is_some()) {
            let is_searched = !path.is_secret() && (LanguageId::of_path(path).is_some() || !is_inert_file(path));
            if let Some(text) = is_searched.then(|| self.staging.read_decoded_text(path)).flatten() {
                mentions.extend(self.search_file(path, &text, &own_matcher));
            }
        }
        mentions
    }

    fn search_file(&self, path: &RelPath, text: &str, matcher: &AhoCorasick) -> Vec<PathMention> {
        let snapshot = self.staging.get_forked_snapshot();
        let is_source = LanguageId::of_path(path).is_some();
        let parsed_file = snapshot.id_of(path).and_then(|file| Some((file, snapshot.facts(file)?.language)));
        let import_offsets = LazyCell::new(|| {
            let imports = parsed_file.map(|(file, language)| language.refactorings().list_path_imports(snapshot, file));
            imports.into_iter().flatten().map(|import| (import.span.start, import.span.end)).collect::<BTreeMap<_, _>>()
        });
        let is_import =
            |span: Span| import_offsets.range(..=span.start).next_back().is_some_and(|(_, &end)| span.start < end);
        let comments =
            LazyCell::new(|| parsed_file.map(|(_, language)| list_comments(language, path, text)).unwrap_or_default());
        let is_comment = |span: Span| {
            is_on_comment_line(text, span.start as usize)
                || comments.iter().any(|comment: &Span| comment.contains(span.start))
        };
        let lines = LazyCell::new(|| LineIndex::new(text));
        let mut mentions = Vec::new();
        for span in find_tokens(text, matcher) {
            let token = span.of(text);
            // In code, `response.json` is a member access.
            let is_quoted =
                text[..span.start as usize].ends_with(QUOTES) && text[span.end as usize..].starts_with(QUOTES);
            let is_path = token.contains('/') || token.contains('.') && (is_quoted || !is_source);
            // A short relative string in code names a module only where it is passed to a function.
            let is_plain_string = parsed_file.is_some()
                && token.strip_prefix("./").is_some_and(|name| !name.contains(['/', '.']))
                && !text[..span.start as usize].trim_end_matches(QUOTES).trim_end().ends_with('(');
            if !is_path || is_plain_string || is_import(span) {
                continue;
            }
            let Some(resolved) = self.resolve_token(path, token, is_source) else { continue };
            let replacement = self.respell_token(path, token, &resolved);
            if replacement.as_deref() != Some(token) && !is_comment(span) {
                let reason = format!("this path may refer to {}", resolved.target);
                let occurrence = Occurrence::at_path(path.clone(), lines.get_line_number(span.start), reason);
                mentions.push(PathMention { occurrence, span, target: resolved.target, replacement });
            }
        }
        mentions
    }

    fn resolve_token(&self, file: &RelPath, token: &str, is_source: bool) -> Option<ResolvedToken> {
        let is_relative = token.starts_with("./") || token.starts_with("../");
        let is_aliased = token.starts_with(ALIAS_MARKERS);
        let prefix_length = match token.split_once('/') {
            Some((first, _)) if is_aliased || matches!(first, "" | ".") => first.len() + 1,
            _ => 0,
        };
        let suffix = token[prefix_length..].trim_end_matches('/');
        // In code, `/api/users` is a route and `lodash/map` a dependency.
        let is_local = is_relative || is_aliased || !is_source && !token.starts_with('/');
        let may_be_module = is_local && token.contains('/');
        let mut bases: Vec<RelPath> = match token.starts_with("../") {
            true => file.parent().into_iter().collect(),
            false => successors(file.parent(), RelPath::parent).collect(),
        };
        let name = suffix.rsplit('/').next()?;
        if is_aliased || !is_relative && suffix.contains('/') && name.contains('.') {
            let targets = self.paths_by_name.get(get_stem(name)).into_iter().flatten();
            bases.extend(targets.flat_map(|target| successors(target.parent(), RelPath::parent)));
        }
        bases.into_iter().filter(|_| !suffix.is_empty() && !suffix.starts_with('/')).find_map(|base| {
            let written_path = base.join(suffix).ok()?;
            let locate_module = || {
                let mut languages = list_languages().iter().map(|language| language.refactorings());
                let module = languages.find_map(|language| language.locate_module(self.database, &written_path))?;
                Some(self.database.file(module).path.clone())
            };
            let is_directory = || {
                let has_slash = token.ends_with('/') || suffix.contains('/');
                (is_relative || has_slash && is_local) && self.database.files_below(&written_path).next().is_some()
            };
            let target = match self.database.id_of(&written_path) {
                Some(_) => written_path.clone(),
                None if may_be_module && let Some(module) = locate_module() => module,
                None => is_directory().then(|| written_path.clone())?,
            };
            Some(ResolvedToken { base, prefix_length, written_path, target })
        })
    }

    /// Returns the token that names the target after the operation, in the style of `token`, if there is one.
    fn respell_token(&self, file: &RelPath, token: &str, resolved: &ResolvedToken) -> Option<String> {
        let ResolvedToken { base, prefix_length, written_path, target } = resolved;
        let new_target = self.get_destination(target)?;
        let is_own_directory = file.parent().as_ref() == Some(base) && token.starts_with('.');
        let new_base = match is_own_directory {
            true => self.get_destination(file)?.parent()?,
            false => self.get_destination(base)?,
        };
        if get_relative_path(&new_base, &new_target) == get_relative_path(base, target) {
            return Some(token.to_owned());
        }
        // The new path omits or replaces the same ending as the old one.
        let common_length = target.bytes().zip(written_path.bytes()).take_while(|(left, right)| left == right).count();
        let kept_part = new_target.strip_suffix(target.get(common_length..)?).filter(|_| common_length < target.len());
        let new_path = kept_part.map_or(new_target.to_string(), |part| [part, &written_path[common_length..]].concat());
        let relative_path = get_relative_path(&new_base, &new_path);
        let prefix = match (&token[..*prefix_length], relative_path.starts_with("../")) {
            ("" | "./", true) => "",
            (_, true) => return None,
            ("", false) if token.starts_with("../") => "./",
            (prefix, false) => prefix,
        };
        Some([prefix, &relative_path, if token.ends_with('/') { "/" } else { "" }].concat())
    }

    /// Returns the path of a file or directory after the operation, or `None` if it is deleted.
    fn get_destination(&self, path: &RelPath) -> Option<RelPath> {
        let mut ancestors = successors(Some(path.clone()), RelPath::parent);
        match ancestors.find_map(|ancestor| self.destinations.get_key_value(&ancestor)) {
            Some((source, destination)) => {
                destination.as_ref()?.join(path[source.len()..].trim_start_matches('/')).ok()
            }
            None => Some(path.clone()),
        }
    }
}

fn list_comments(language: LanguageId, path: &RelPath, text: &str) -> Vec<Span> {
    install(|| language.parse_syntax(path, text).map_or_default(|syntax| syntax.comments))
}

/// Returns a file name up to its first dot.
fn get_stem(name: &str) -> &str {
    name.trim_start_matches('.').split('.').next().unwrap_or_default()
}

/// Returns the runs of path characters that contain a match.
fn find_tokens(text: &str, matcher: &AhoCorasick) -> Vec<Span> {
    let is_path_byte = |byte: &&u8| byte.is_ascii_alphanumeric() || !byte.is_ascii() || b"_-./@~$+".contains(byte);
    let bytes = text.as_bytes();
    let mut tokens = Vec::new();
    let mut searched_end = 0;
    for name in matcher.find_iter(text) {
        if name.start() < searched_end {
            continue;
        }
        let mut start = name.start() - bytes[searched_end..name.start()].iter().rev().take_while(is_path_byte).count();
        searched_end = name.end() + bytes[name.end()..].iter().take_while(is_path_byte).count();
        start -= usize::from(bytes[..start].ends_with(b"#"));
        if searched_end - start <= MAX_TOKEN_BYTES {
            tokens.push((start..start + text[start..searched_end].trim_end_matches('.').len()).into());
        }
    }
    tokens
}
