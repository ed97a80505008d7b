//! Imports of a file that does not exist, or of a name that a module does not export.

use cairn_language_api::{Certainty, Code, FileId, Name, RelPath, Span, SymbolId};
use gix_ignore::glob::pattern::Case;
use rustc_hash::FxHashSet;

use super::FileCheck;
use crate::resolve::checker::Decl;
use crate::resolve::checker::names::Named;
use crate::resolve::project::EXTENSIONS;
use crate::resolve::{Imported, is_relative, specifiers};
use crate::syntax::{DEFAULT, EntityKind, ExportStyle, Expr, Meaning, Module, Owner, Site, Type, WHOLE_EXPORT};

impl FileCheck<'_> {
    pub(super) fn check_specifiers(&mut self) {
        let all_specifiers = self.sources.facts(self.file).map_or(&[][..], specifiers);
        for (index, specifier) in (0..).zip(all_specifiers) {
            if self.details.optional_specifiers.contains(&index)
                || matches!(self.resolver.imported(self.sources, self.file, index), Imported::File(_))
            {
                continue;
            }
            if let Some(certainty) = self.classify_missing_module(specifier, index) {
                let span = self.module.specifier_spans[index as usize];
                self.report(Code::UndefinedName, span, certainty, None, format!("cannot find module `{specifier}`"));
            }
        }
    }

    /// Returns `None` if `specifier`, which leads to no indexed file, may still be valid.
    fn classify_missing_module(&self, specifier: &str, index: u32) -> Option<Certainty> {
        let importer = &self.sources.file(self.file).path;
        let path = specifier.split('?').next()?;
        let path = path.rsplit_once('#').filter(|(before, _)| !before.is_empty()).map_or(path, |(before, _)| before);
        let candidates = self.resolver.project.list_expected_paths(self.sources, importer, path);
        if candidates.is_empty()
            || candidates.iter().any(|candidate| self.has_variant(candidate) || self.is_ignored(candidate))
        {
            return None;
        }
        let extension = path.rfind('.').map(|dot| &path[dot..]).filter(|extension| !extension.contains('/'));
        // The compiler accepts an asset through `declare module "*.css"`, so a build step may be what creates it.
        let is_declared = self.is_declared_module(specifier);
        let is_asset = extension.is_some_and(|extension| !EXTENSIONS.contains(&extension) && extension != ".json");
        if is_declared && !is_asset {
            return None;
        }
        let is_bound = self
            .module
            .entities
            .iter()
            .any(|entity| matches!(entity.kind, EntityKind::Import { from, .. } if from == index))
            || self.module.stars.iter().any(|&(_, from)| from == index)
            || self.module.types.iter().any(|ty| matches!(*ty, Type::Import(from) if from == index));
        // A `require` in an expression often stands in a `try`, or in a branch for another platform.
        let is_conditional = !is_bound
            && self.module.is_javascript
            && self.module.exprs.iter().any(|expr| matches!(*expr, Expr::Import(from) if from == index));
        // A configuration that a framework generates may have `rootDirs` and `paths` for other generated files.
        let may_be_generated = self.options.has_generated_base && is_relative(path) && path.contains('$');
        let is_certain = !is_declared && !is_conditional && !may_be_generated;
        Some(if is_certain { Certainty::Certain } else { Certainty::IfChanged })
    }

    /// Returns `true` for `button` beside `button.ios.tsx` or `button.vue`, which a bundler may choose.
    fn has_variant(&self, path: &RelPath) -> bool {
        let Some(directory) = path.parent() else { return false };
        let is_variant = |sibling: &str, stem: &str| {
            let Some(suffix) = sibling.strip_prefix(stem).filter(|suffix| suffix.starts_with('.')) else {
                return false;
            };
            let platform = EXTENSIONS.iter().filter_map(|extension| suffix.strip_suffix(extension)).min();
            match platform {
                Some(platform) => self.options.module_suffixes.iter().any(|suffix| suffix == platform),
                None => matches!(suffix, ".vue" | ".svelte" | ".node" | ".coffee" | ".astro" | ".mdx"),
            }
        };
        let index = format!("{path}/index");
        self.sources
            .files_below(&directory)
            .any(|(_, file)| file.path == *path || is_variant(&file.path, path) || is_variant(&file.path, &index))
    }

    /// Returns `true` if a `.gitignore` excludes the module at `path`, which is then generated or installed.
    fn is_ignored(&self, path: &RelPath) -> bool {
        if path.split('/').any(|component| component == "node_modules") {
            return true;
        }
        let stem = EXTENSIONS.iter().find_map(|extension| path.strip_suffix(extension)).unwrap_or(path);
        let mut spellings = vec![path.to_string(), format!("{path}/index.ts"), format!("{path}/index.js")];
        spellings.extend(EXTENSIONS.iter().chain(&[".json"]).map(|extension| format!("{stem}{extension}")));
        // `*.js` and `*.d.ts` exclude the compiler's output, and say nothing about one module.
        let is_blanket = |pattern: &[u8]| {
            let name = pattern.rsplit(|&byte| byte == b'/').next().unwrap_or(pattern);
            EXTENSIONS.iter().any(|extension| name.strip_prefix(b"*") == Some(extension.as_bytes()))
                && !pattern.split(|&byte| byte == b'/').any(|part| part.starts_with(b"gen"))
                && !name.ends_with(b"*.ts")
        };
        std::iter::successors(path.parent(), RelPath::parent).chain([path.clone()]).any(|directory| {
            let Some(ignore_file) = directory.join(".gitignore").ok().and_then(|path| self.sources.id_of(&path)) else {
                return false;
            };
            let text = self.database.unmasked_text(ignore_file);
            let patterns = gix_ignore::parse(text.as_bytes(), false).map(|(pattern, ..)| pattern);
            let patterns: Vec<_> = patterns.filter(|pattern| !is_blanket(&pattern.text)).collect();
            let is_excluded = |entry: &str, is_directory: bool| {
                let name_start = entry.rfind('/').map(|slash| slash + 1);
                let mode = gix_ignore::glob::wildmatch::Mode::NO_MATCH_SLASH_LITERAL;
                let last_match = patterns.iter().rfind(|pattern| {
                    pattern.matches_repo_relative_path(
                        entry.into(),
                        name_start,
                        Some(is_directory),
                        Case::Sensitive,
                        mode,
                    )
                });
                last_match.is_some_and(|pattern| !pattern.is_negative())
            };
            let entries = spellings.iter().filter_map(|spelling| spelling.strip_prefix(directory.as_str()));
            entries.map(|entry| entry.trim_start_matches('/')).any(|entry| {
                is_excluded(entry, false)
                    || entry.match_indices('/').any(|(slash, _)| is_excluded(&entry[..slash], true))
            })
        })
    }

    /// Returns `true` if a `declare module` in the workspace matches `specifier`.
    fn is_declared_module(&self, specifier: &str) -> bool {
        let declarations = self.ambient.packages.values().flatten();
        declarations.filter(|&&(file, _)| file != crate::resolve::builtins::FILE).any(|&(file, table)| {
            let Owner::Ambient(index) = self.module(file)[table].owner else { return false };
            let Some(pattern) = self.sources.facts(file).map(|facts| &specifiers(facts)[index as usize]) else {
                return false;
            };
            match pattern.split_once('*') {
                Some((prefix, suffix)) => specifier.starts_with(prefix) && specifier.ends_with(suffix),
                None => **pattern == *specifier,
            }
        })
    }

    pub(super) fn check_imported_names(&mut self) {
        let all_specifiers = self.sources.facts(self.file).map_or(&[][..], specifiers);
        let mut checked_entities = FxHashSet::default();
        for (site, span) in self.list_sites() {
            if let Site::Alias(entity) = site
                && let EntityKind::Import { from, name: Some(name) } = self.module[entity].kind
                && checked_entities.insert(entity)
                // A query, as in `./worker?url`, makes the bundler supply other exports.
                && !all_specifiers[from as usize].contains('?')
                && let Some(target) = self.resolver.imported_file(self.sources, self.file, from)
                && let Some(certainty) = self.classify_missing_export(target, name)
            {
                self.report_missing_export(target, name, span, certainty);
            }
        }
    }

    /// Reports a use as a type of an import that is only a value, and the reverse.
    pub(super) fn check_imported_meanings(&mut self) {
        for (site, span) in self.list_sites() {
            let (entity, meaning, other_meaning) = match site {
                // A name without a span is that of an export, which may have any meaning.
                Site::Expr(expr)
                    if let Expr::Name { entity, .. } = self.module[expr]
                        && self.details.get_span(expr).is_some() =>
                {
                    (entity, Meaning::Value, Meaning::Type)
                }
                Site::Type(ty)
                    if let Type::Named { entity, .. } = self.module[ty]
                        && !self.module.is_qualifier(ty) =>
                {
                    (entity, Meaning::Type, Meaning::Value)
                }
                _ => continue,
            };
            let decl = Decl { file: self.file, entity };
            self.begin_question();
            if matches!(self.module[entity].kind, EntityKind::Import { .. })
                && !self.module.is_javascript
                && self.follow(decl, meaning) == Named::Unknown
                && let Named::Decl(other) = self.follow(decl, other_meaning)
                && !self.module(other.file).is_javascript
                && self.is_closed(other)
            {
                let noun = if meaning == Meaning::Value { "value" } else { "type" };
                let message = format!("the import `{}` is not a {noun}", span.of(self.text));
                // A declaration with the other meaning may come from a file that was not resolved.
                self.report(Code::UndefinedName, span, Certainty::Likely, self.symbol(other), message);
            }
        }
    }

    pub(super) fn report_missing_export(&mut self, target: FileId, name: Name, span: Span, certainty: Certainty) {
        let path = &self.sources.file(target).path;
        let spelling = span.of(self.text);
        if name == DEFAULT {
            return self.report(Code::UndefinedName, span, certainty, None, format!("`{path}` has no default export"));
        }
        match self.find_unexported(target, name, &mut FxHashSet::default()) {
            Some(symbol) => {
                let message = format!("`{spelling}` is not exported from `{}`", self.sources.file(symbol.file).path);
                self.report(Code::PrivateAccess, span, certainty, Some(symbol), message);
            }
            None => {
                self.report(Code::UndefinedName, span, certainty, None, format!("`{path}` has no export `{spelling}`"))
            }
        }
    }

    /// Returns a top-level declaration of `name` in `file`, or in a file behind its `export *`.
    fn find_unexported(&self, file: FileId, name: Name, visited: &mut FxHashSet<FileId>) -> Option<SymbolId> {
        let mut symbols = self.sources.symbols_in(file);
        let own = symbols.find(|(_, symbol)| symbol.name == name && symbol.parent.is_none()).map(|(id, _)| id);
        own.or_else(|| {
            let stars = self.resolver.module(self.sources, file).filter(|_| visited.insert(file))?.stars.iter();
            let mut targets = stars.filter_map(|&(_, from)| self.resolver.imported_file(self.sources, file, from));
            targets.find_map(|target| self.find_unexported(target, name, visited))
        })
    }

    /// Returns `None` if `file` exports `name`, or may. An export counts even if its own target is missing, because
    /// that is reported where it is written.
    pub(super) fn classify_missing_export(&self, file: FileId, name: Name) -> Option<Certainty> {
        let augmentations = self.ambient.augmentations.get(&name).map_or(&[][..], Vec::as_slice);
        let mut certainty = Certainty::Certain;
        let (mut pending, mut visited) = (vec![file], FxHashSet::from_iter([file]));
        while let Some(file) = pending.pop() {
            let (module, path) = (self.resolver.module(self.sources, file)?, &self.sources.file(file).path);
            let is_script = module[Module::EXPORTS].owner == Owner::Global;
            let is_declaration_file = path.file_name().contains(".d.");
            let has_export = |name| !is_script && module.find(Module::EXPORTS, name).is_some();
            if has_export(name)
                || has_export(WHOLE_EXPORT)
                || augmentations.iter().any(|&(_, augmented_file)| augmented_file == file)
                || self.sources.facts(file)?.has_errors
                || module.export_style == ExportStyle::Dynamic
                || is_script && (module.is_javascript || is_declaration_file)
                || !EXTENSIONS.iter().any(|extension| path.ends_with(extension))
            {
                return None;
            }
            if name == DEFAULT {
                // The default import of a CommonJS module is the whole module. `export *` passes no default on.
                let may_be_commonjs = module.export_style == ExportStyle::CommonJs && !is_script
                    || is_declaration_file
                    || matches!(path.extension(), Some("cts" | "cjs"));
                return (!may_be_commonjs).then_some(certainty);
            }
            if is_declaration_file {
                // It exports every declaration, and JavaScript imports the implementation rather than this file.
                if self.sources.symbols_in(file).any(|(_, symbol)| symbol.name == name && symbol.parent.is_none()) {
                    return None;
                } else if !self.checks_types {
                    certainty = Certainty::IfChanged;
                }
            }
            for &(_, from) in module.stars.iter().filter(|&&(table, _)| table == Module::EXPORTS) {
                let target = self.resolver.imported_file(self.sources, file, from)?;
                pending.extend(visited.insert(target).then_some(target));
            }
        }
        Some(certainty)
    }
}
