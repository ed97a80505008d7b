//! From problems to findings: their codes, causes and messages.

use cairn_language_api::{Certainty, Code, FileId, Name, Span, SymbolId};

use super::mismatch::{Mismatch, Problem};
use super::values::Problems;
use super::{FileCheck, get_certainty};
use crate::resolve::builtins;
use crate::resolve::checker::signatures::Sig;
use crate::resolve::checker::types::Kind;
use crate::resolve::checker::{Decl, Ty};
use crate::syntax::{EntityKind, Expr, Literal, Primitive, Type};

/// How many parts of a union, or missing keys, a message lists.
const MAX_LISTED_NAMES: usize = 6;
/// A longer string literal is data, and possibly a secret, so a message does not quote it.
const MAX_SPELLING_BYTES: usize = 40;

impl FileCheck<'_> {
    /// `value_span` is that of the whole value or call that has the problems.
    pub(super) fn report_problems(&mut self, problems: Problems, value_span: Option<Span>) {
        for (problem, span) in problems {
            let code = self.get_code(&problem.mismatch);
            self.report_mismatch(problem, code, span, value_span);
        }
    }

    pub(super) fn report_problem(&mut self, problem: Problem, span: Span) {
        self.report_problems(vec![(problem, span)], None);
    }

    pub(super) fn report_missing_props(&mut self, problem: Problem, tag_span: Span, element_span: Span) {
        self.report_mismatch(problem, Code::ArgumentMismatch, tag_span, Some(element_span));
    }

    fn report_mismatch(&mut self, problem: Problem, code: Code, span: Span, value_span: Option<Span>) {
        let Some(certainty) = get_certainty(problem.imprecision) else { return };
        let cause = match &problem.mismatch {
            Mismatch::Type { source, target } => {
                self.find_type_symbol(*target).or_else(|| self.find_type_symbol(*source))
            }
            Mismatch::Missing { target, keys, .. } => {
                let owner = self.find_key_symbol(*target, keys[0]).and_then(|key| self.sources.parent_of(key));
                owner.or_else(|| self.find_type_symbol(*target))
            }
            Mismatch::Excess { target, .. } => self.find_type_symbol(*target),
            Mismatch::Parameters { target, .. } => self.find_signature_symbol(*target),
        };
        let certainty = self.limit_certainty(certainty, value_span);
        let message = self.describe_mismatch(&problem.mismatch);
        self.report(code, span, certainty, cause, message);
    }

    /// The compiler may report on another line of a value, so a directive anywhere in `span` may be meant for it.
    pub(super) fn limit_certainty(&self, certainty: Certainty, span: Option<Span>) -> Certainty {
        let overlaps = |span: Span| {
            self.details.suppressed_spans.iter().any(|other| other.start < span.end && span.start < other.end)
        };
        if span.is_some_and(overlaps) { certainty.max(Certainty::Likely) } else { certainty }
    }

    fn get_code(&self, mismatch: &Mismatch) -> Code {
        match *mismatch {
            Mismatch::Missing { source, .. } if self.is_object_literal(source) => Code::MissingField,
            Mismatch::Missing { source, .. } if self.is_class_instance(source) => Code::MissingMember,
            Mismatch::Excess { .. } => Code::UndefinedName,
            _ => Code::TypeMismatch,
        }
    }

    fn is_class_instance(&self, ty: Ty) -> bool {
        matches!(self.kind(ty), Kind::Nominal(decl, _) if matches!(self.entity(decl).kind, EntityKind::Class(_)))
    }

    pub(super) fn describe_mismatch(&mut self, mismatch: &Mismatch) -> String {
        match mismatch {
            Mismatch::Type { source, target } => {
                format!("{} does not fit {}", self.describe_type(*source), self.describe_type(*target))
            }
            Mismatch::Missing { target, keys, .. } => {
                let describe = |&key: &Ty| match (self.find_key_symbol(*target, key), self.get_string_literal(key)) {
                    (Some(symbol), _) => format!("`{}`", self.sources.qualified_name_of(symbol)),
                    (None, Some(name)) => format!("`{}`", self.spell_name(name)),
                    (None, None) => self.describe_type(key),
                };
                let mut names: Vec<String> = keys.iter().map(describe).collect();
                names.sort_unstable();
                let noun = if names.len() == 1 { "property" } else { "properties" };
                format!("missing required {noun} {}", join_names(names, ", "))
            }
            Mismatch::Excess { target, name } if self.is_callable(*target) => {
                format!("the component takes no props, but is given `{}`", self.spell_name(*name))
            }
            Mismatch::Excess { target, name } => {
                format!("{} has no member `{}`", self.describe_type(*target), self.spell_name(*name))
            }
            Mismatch::Parameters { required, target } => {
                let required = describe_count(*required, Some(*required), "argument");
                format!("the function requires {required}, but is called with {}", self.parameters(*target).len())
            }
        }
    }

    /// Returns the type's name in backticks, or else a phrase for it.
    pub(super) fn describe_type(&mut self, ty: Ty) -> String {
        match (self.format_type(ty, 0), self.find_type_symbol(ty)) {
            (Some(text), _) => format!("`{text}`"),
            _ if self.is_callable(ty) => "a function".to_owned(),
            _ if self.is_object_literal(ty) => "the object literal".to_owned(),
            (None, Some(symbol)) => format!("the type in `{}`", self.sources.qualified_name_of(symbol)),
            (None, None) => "the type".to_owned(),
        }
    }

    /// Describes an anonymous variant of a union by its discriminant.
    pub(super) fn describe_variant(&mut self, variant: Ty) -> String {
        if self.format_type(variant, 0).is_none() {
            for name in self.member_names(variant) {
                let ty = self.member(variant, name).map_or(Ty::ANY, |member| self.type_of_member(member));
                if matches!(self.kind(ty), Kind::Literal(_) | Kind::Enum(_)) {
                    return self.describe_type(ty);
                }
            }
        }
        self.describe_type(variant)
    }

    /// Returns `None` for a type that has no short spelling.
    fn format_type(&mut self, ty: Ty, depth: usize) -> Option<String> {
        const MAX_DEPTH: usize = 3;
        let format_all = |this: &mut Self, types: &[Ty]| -> Option<Vec<String>> {
            types.iter().map(|&ty| this.format_type(ty, depth + 1)).collect()
        };
        Some(match self.kind(ty) {
            _ if depth > MAX_DEPTH => return None,
            Kind::Primitive(Primitive::Nothing) => "null".to_owned(),
            Kind::Primitive(primitive) => format!("{primitive:?}").to_lowercase(),
            Kind::Literal(Literal::String(name)) => format!("\"{}\"", self.spell_name(name)),
            Kind::Literal(Literal::Number(value)) => value.to_string(),
            Kind::Literal(Literal::Boolean(value)) => value.to_string(),
            Kind::Enum(decl) => self.sources.qualified_name_of(self.symbol(decl)?),
            Kind::Statics(decl) => self.spell_decl(decl),
            Kind::Nominal(decl, arguments) => {
                let (name, arguments) = (self.spell_decl(decl), self.items(arguments));
                match format_all(self, &arguments).filter(|arguments| !arguments.is_empty()) {
                    Some(arguments) => format!("{name}<{}>", arguments.join(", ")),
                    None => name,
                }
            }
            _ if let Some(alias) = self.find_alias(ty) => self.spell_decl(alias),
            Kind::Union(_) => {
                let present = self.without_nothing(ty);
                if present != ty {
                    return self.format_type(present, depth);
                }
                join_names(format_all(self, &self.alternatives(ty))?, " | ")
            }
            Kind::Tuple(elements) => format!("[{}]", join_names(format_all(self, &self.items(elements))?, ", ")),
            _ => return None,
        })
    }

    /// Returns the workspace's alias that evaluated to `ty`, since types do not keep their names.
    fn find_alias(&self, ty: Ty) -> Option<Decl> {
        let aliases = self.aliases.iter().filter(|(_, result)| result.is_some_and(|(result, _)| result == ty));
        let aliases = aliases.map(|(&(decl, arguments), _)| (decl, arguments != Default::default()));
        let own_aliases = aliases.filter(|(decl, _)| decl.file != builtins::FILE);
        let rank = |&(decl, is_generic): &(Decl, bool)| (is_generic, &self.sources.file(decl.file).path, decl.entity);
        own_aliases.min_by_key(rank).map(|(decl, _)| decl)
    }

    /// Returns the declaration that names `ty`, or in which it is written.
    pub(super) fn find_type_symbol(&mut self, ty: Ty) -> Option<SymbolId> {
        let ty = self.without_nothing(ty);
        match self.kind(ty) {
            Kind::Nominal(decl, _) | Kind::Statics(decl) => self.symbol(decl),
            Kind::Enum(member) => self.symbol(self.enum_of(member)),
            Kind::Primitive(_) | Kind::Literal(_) => None,
            _ if let Some(alias) = self.find_alias(ty) => self.symbol(alias),
            Kind::Function(file, id, env) => self.find_signature_symbol(Sig { file, id: Some(id), env, class: None }),
            Kind::Shape(file, shape, _) => {
                let module = self.module(file);
                let &entity = module[module[module[shape].members].entries].first()?;
                self.sources.parent_of(self.symbol(Decl { file, entity })?)
            }
            _ => None,
        }
    }

    fn find_key_symbol(&mut self, owner: Ty, key: Ty) -> Option<SymbolId> {
        let decl = match self.kind(key) {
            Kind::Enum(member) => member,
            _ => {
                let name = self.get_string_literal(key)?;
                self.member(owner, name)?.decl?
            }
        };
        self.symbol(decl)
    }

    /// Returns the function, constructor, property or alias that declares `sig`.
    pub(super) fn find_signature_symbol(&self, sig: Sig) -> Option<SymbolId> {
        let (id, module) = (sig.id.filter(|_| sig.file != builtins::FILE)?, self.module(sig.file));
        let is_signature = |ty| matches!(module[ty], Type::Function(other) if other == id);
        let declaration = module.entities.iter().find(|entity| match entity.kind {
            EntityKind::Function(other) => other == id,
            EntityKind::Value { annotation: Some(ty), .. } | EntityKind::TypeAlias { body: ty, .. } => is_signature(ty),
            EntityKind::Value { value, .. } => value.is_some() && value == module[id].expr,
            _ => false,
        });
        let class = || module.shapes.iter().find(|shape| module[shape.constructors].contains(&id));
        let index = declaration.map_or_else(|| class()?.constructor_symbol, |entity| entity.symbol)?;
        Some(SymbolId { file: sig.file, index })
    }

    pub(super) fn spell_decl(&self, decl: Decl) -> String {
        let facts = if decl.file == builtins::FILE { Some(&*builtins::FACTS) } else { self.sources.facts(decl.file) };
        let spelling = facts.zip(self.entity(decl).symbol).map(|(facts, index)| facts.name_of(facts.symbol(index)));
        spelling.unwrap_or("(anonymous)").to_owned()
    }

    /// Returns the text of a key or a string literal. The index keeps only its hash, so the text is searched for in
    /// the files that the checker has read.
    pub(super) fn spell_name(&mut self, name: Name) -> String {
        if let Some(spelling) = self.spellings.get(&name) {
            return spelling.clone();
        }
        let literal = Literal::String(name);
        let spells_name = |&file: &FileId| {
            self.resolver.module(self.sources, file).is_some_and(|module| {
                module.types.iter().any(|ty| matches!(*ty, Type::Literal(other) if other == literal))
                    || module.exprs.iter().any(|expr| matches!(*expr, Expr::Literal(other) if other == literal))
                    || module.entities.iter().any(|entity| entity.name == name)
            })
        };
        let mut files =
            [self.file].into_iter().chain(self.reads.iter().copied()).chain(self.sources.files_mentioning(name));
        let spelling =
            files.find_map(|file| find_spelling(&self.database.unmasked_text(Some(file).filter(spells_name)?), name));
        let fallback = if name == super::literals::CHILDREN { "children" } else { "…" };
        self.spellings.entry(name).or_insert(spelling.unwrap_or_else(|| fallback.to_owned())).clone()
    }
}

/// Returns the word or the quoted string in `text` whose hash is `name`.
fn find_spelling(text: &str, name: Name) -> Option<String> {
    let words = text.split(|letter: char| !letter.is_alphanumeric() && !matches!(letter, '_' | '$' | '#'));
    let mut candidates = words.chain(text.split('"')).chain(text.split('\''));
    candidates
        .find(|candidate| candidate.len() <= MAX_SPELLING_BYTES && Name::new(candidate) == name)
        .map(str::to_owned)
}

fn join_names(mut names: Vec<String>, separator: &str) -> String {
    if names.len() > MAX_LISTED_NAMES {
        names.truncate(MAX_LISTED_NAMES);
        names.push("…".to_owned());
    }
    names.join(separator)
}

/// Returns, for example, "1 argument", "1 to 3 arguments" or "at least 2 arguments".
pub(super) fn describe_count(minimum: usize, maximum: Option<usize>, noun: &str) -> String {
    let plural = if maximum.unwrap_or(minimum) == 1 && minimum == 1 { "" } else { "s" };
    match maximum {
        Some(maximum) if maximum == minimum => format!("{minimum} {noun}{plural}"),
        Some(maximum) => format!("{minimum} to {maximum} {noun}s"),
        None => format!("at least {minimum} {noun}{plural}"),
    }
}
