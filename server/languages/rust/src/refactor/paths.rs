//! Rewrites the paths that lead to a module that moves, or out of it.

use std::collections::BTreeSet;
use std::ops::Range;

use cairn_language_api::refactor::text::{extend_to_lines, get_indentation};
use cairn_language_api::refactor::{RefactorError, Rewrite};
use cairn_language_api::{FileId, ReferenceKind, Site, Span, SymbolId};

use super::module_tree::{ModuleMove, ModuleTree};
use super::tokens::{find_path_start, get_span, list_inline_modules, with_tokens};
use crate::resolve::Modules;
use crate::syntax::{Header, TokenKind, Tokens};

/// Each run of `super`s that leads out of the moved module, with the `mod` items down to the module it leads to.
pub(super) fn find_escaping_supers(
    tree: &ModuleTree,
    moved: &ModuleMove,
    file: FileId,
    tokens: &Tokens,
) -> Vec<(Range<usize>, Vec<SymbolId>)> {
    let chain = tree.get_chain(file);
    let depth = tree.get_chain(moved.file).len();
    let starts = (0..tokens.count())
        .filter(|&index| tokens.text(index) == "super" && tokens.previous(index.wrapping_sub(1)) != "super");
    let climb = |first: usize| {
        let count = (first..)
            .step_by(2)
            .take_while(|&index| tokens.text(index) == "super" && (index == first || tokens.previous(index) == "::"))
            .count();
        let mut chain = chain.clone();
        chain.extend(list_inline_modules(tree.database, file, tokens.range(first).start as u32));
        chain.truncate(chain.len().saturating_sub(count));
        (chain.len() < depth).then(|| (find_path_start(tokens, first)..first + count * 2 - 1, chain))
    };
    starts.filter_map(climb).collect()
}

pub(super) fn make_supers_absolute(
    rewrite: &mut Rewrite,
    tree: &ModuleTree,
    moved: &ModuleMove,
) -> Result<(), RefactorError> {
    for file in tree.list_subtree(moved.file) {
        with_tokens(rewrite, file, |rewrite, tokens| {
            let is_restriction = |index: usize| tokens.previous(index) == "(" && tokens.previous(index - 1) == "pub";
            for (run, chain) in find_escaping_supers(tree, moved, file, tokens) {
                let path = if is_restriction(run.start) { Vec::new() } else { tree.get_new_path(&chain) };
                rewrite.replace(file, get_span(tokens, run), format_absolute_path("crate", &path));
            }
            // `pub(in path)` has to name a module around the item.
            for keyword in (0..tokens.count()).filter(|&index| tokens.text(index) == "in" && is_restriction(index)) {
                rewrite.replace(file, get_span(tokens, tokens.inside(keyword - 1)), "crate");
            }
        })?;
    }
    Ok(())
}

fn format_absolute_path(root: &str, path: &[String]) -> String {
    [root].into_iter().chain(path.iter().map(String::as_str)).collect::<Vec<_>>().join("::")
}

/// Makes every path through the module's name lead to its new location.
pub(super) fn update_uses(rewrite: &mut Rewrite, tree: &ModuleTree, moved: &ModuleMove) -> Result<(), RefactorError> {
    let database = rewrite.database;
    let modules = Modules::of(rewrite.database);
    let mut uses = database.uses_of(&[moved.declaration]);
    uses.unresolved.retain(|site| modules.can_depend_on(site.file, moved.declaration));
    let name = database.symbol(moved.declaration).name;
    let sites: Vec<Site> =
        uses.sites.into_iter().chain(uses.unresolved).filter(|site| site.reference.name == name).collect();
    for file in sites.iter().map(|site| site.file).collect::<BTreeSet<_>>() {
        let text = rewrite.read_text(file)?;
        let tokens = &Tokens::new(&text);
        let sites: Vec<&Site> = sites.iter().filter(|site| site.file == file).collect();
        let user = User { tree, moved, file, text: &text, tokens, sites: &sites };
        sites.iter().for_each(|site| user.update_site(rewrite, site));
    }
    Ok(())
}

/// A file that names the moved module.
struct User<'a> {
    tree: &'a ModuleTree<'a>,
    moved: &'a ModuleMove,
    file: FileId,
    text: &'a str,
    tokens: &'a Tokens<'a>,
    sites: &'a [&'a Site],
}

impl User<'_> {
    fn get_token(&self, site: &Site) -> usize {
        self.tokens.at(site.reference.span.start as usize)
    }

    /// The token that brings the module itself into scope, if this site is such an import.
    fn find_binding(&self, site: &Site) -> Option<usize> {
        let tokens = self.tokens;
        let index = self.get_token(site);
        let list = (tokens.text(index + 1) == "::").then(|| tokens.inside(index + 2));
        let last = list.map_or(Some(index), |list| tokens.find(list, "self"));
        last.filter(|&last| site.reference.kind == ReferenceKind::Import && tokens.text(last + 1) != "as")
    }

    fn update_site(&self, rewrite: &mut Rewrite, site: &Site) {
        let tree = self.tree;
        let tokens = self.tokens;
        let index = self.get_token(site);
        let modules = Modules::of(tree.database);
        let start = find_path_start(tokens, index);
        let chain = tree.get_chain(self.moved.file);
        // A `pub(in path)` inside the moved module has become `pub(crate)`, and a macro's use of the name goes with it.
        let is_declaration = self.file == self.moved.declaration.file
            && site.reference.span == tree.database.symbol(self.moved.declaration).name_span;
        if is_declaration || tokens.previous(start) == "in" && rewrite.is_edited(self.file, site.reference.span) {
            return;
        } else if site.target.symbol().is_none() {
            return self.update_unresolved(rewrite, site, &chain);
        }
        let list = tokens
            .enclosing(start)
            .filter(|&brace| site.reference.kind == ReferenceKind::Import && tokens.previous(brace) == "::");
        let is_imported = start == index
            && list.is_none()
            && self.sites.iter().any(|other| *other != site && self.find_binding(other).is_some());
        let root = modules.file(self.moved.file).root;
        let is_outside = modules.file(self.file).root != root;
        let is_reexported = is_outside && !chain.iter().all(|&line| modules.is_visible(line, self.file));
        let Some(parent) = self.moved.parent.as_ref().filter(|_| !is_imported && !is_reexported) else {
            return rewrite.replace(self.file, site.reference.span, &self.moved.name);
        };
        let root_name = if is_outside {
            modules.crate_name(self.file, root).map(|name| name.replace('-', "_"))
        } else {
            Some("crate".to_owned())
        };
        let is_reachable =
            !is_outside || tree.get_chain(parent.host).iter().all(|&line| modules.is_visible(line, self.file));
        let Some(root_name) = root_name.filter(|_| is_reachable) else {
            return rewrite.add_obstacle(
                self.file,
                site.reference.line,
                "this crate could not reach the module's new location",
            );
        };
        let path = format_absolute_path(&root_name, &tree.get_new_path(&chain));
        let is_in_new_parent = self.file == parent.host && parent.missing.is_empty() && site.container().is_none();
        match (self.find_binding(site).filter(|_| is_in_new_parent), list) {
            // The `mod` line replaces this import.
            (Some(binding), _) if binding == index => self.remove(rewrite, start..index + 1),
            (Some(_), _) => {
                rewrite.add_obstacle(self.file, site.reference.line, "this import would clash with the module itself")
            }
            (None, None) => rewrite.replace(self.file, get_span(tokens, start..index + 1), path),
            (None, Some(list)) => self.update_in_list(rewrite, list, start..index + 1, &path),
        }
    }

    /// In a macro's body, a path from `crate` or `$crate` is all that can be update_path.
    fn update_unresolved(&self, rewrite: &mut Rewrite, site: &Site, chain: &[SymbolId]) {
        let tokens = self.tokens;
        let index = self.get_token(site);
        let database = self.tree.database;
        let start = find_path_start(tokens, index);
        let is_own_crate =
            Modules::of(database).file(self.file).root == Modules::of(database).file(self.moved.file).root;
        if tokens.text(start) == "crate" && is_own_crate {
            if (start + 2..=index)
                .step_by(2)
                .map(|index| tokens.name(index))
                .eq(chain.iter().map(|&line| database.name_of(line)))
            {
                rewrite.replace(
                    self.file,
                    get_span(tokens, start..index + 1),
                    format_absolute_path("crate", &self.tree.get_new_path(chain)),
                );
            }
        } else if tokens.text(index + 1) == "::" && !matches!(tokens.text(start), "std" | "core" | "alloc")
            || tokens.kind(index) == TokenKind::Quoted
        {
            rewrite.add_ambiguous_site(self.file, site.reference.line, "this path may lead through the module");
        }
    }

    /// `segments` start an entry of the `use` list that opens at `list`, and are to become the absolute `path`.
    fn update_in_list(&self, rewrite: &mut Rewrite, list: usize, segments: Range<usize>, path: &str) {
        let tokens = self.tokens;
        let lists = std::iter::successors(Some(list), |&inner| {
            tokens.enclosing(inner).filter(|&outer| matches!(tokens.previous(outer), "::" | "use"))
        });
        let prefixes: Vec<Range<usize>> = lists
            .map(|list| if tokens.previous(list) == "::" { find_path_start(tokens, list) } else { list }..list)
            .collect();
        let prefix: String = prefixes.iter().rev().flat_map(Range::clone).map(|index| tokens.text(index)).collect();
        if let Some(rest) = path.strip_prefix(&prefix) {
            return rewrite.replace(self.file, get_span(tokens, segments), rest);
        }
        // It no longer shares the list's prefix, and gets a `use` of its own.
        let end = tokens.find(segments.end..tokens.partner(list), ",").unwrap_or(tokens.partner(list));
        let outermost = prefixes[prefixes.len() - 1].clone();
        let header = Header::before(tokens, outermost.start - 1);
        let first_byte = tokens.range(header.attributes.start).start;
        let lead = &self.text[first_byte..tokens.range(outermost.start).start];
        let indent = get_indentation(self.text, first_byte);
        let tail = &self.text[tokens.range(segments.end - 1).end..tokens.range(end - 1).end];
        let after = tokens.range(tokens.after(outermost.end)).end;
        self.remove(rewrite, segments.start..end);
        rewrite.replace(self.file, Span::from(after..after), format!("\n{indent}{lead}{path}{tail};"));
    }

    /// Takes an entry out of a `use` list, or a whole `use` away.
    fn remove(&self, rewrite: &mut Rewrite, entry: Range<usize>) {
        let tokens = self.tokens;
        let span = match (tokens.previous(entry.start), tokens.text(entry.end)) {
            ("use", _) => extend_to_lines(
                self.text,
                get_span(tokens, Header::before(tokens, entry.start - 1).attributes.start..entry.end + 1),
            ),
            (_, ",") if tokens.text(entry.end + 1) != "}" => {
                (tokens.range(entry.start).start..tokens.range(entry.end + 1).start).into()
            }
            (_, ",") => extend_to_lines(self.text, get_span(tokens, entry.start..entry.end + 1)),
            (",", _) => get_span(tokens, entry.start - 1..entry.end),
            _ => get_span(tokens, entry),
        };
        rewrite.replace(self.file, span, "");
    }
}
