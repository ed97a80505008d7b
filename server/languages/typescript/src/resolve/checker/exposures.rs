//! Where the name of a member becomes a run-time value, so that a rename can change behaviour and still compile.

use cairn_language_api::{FileId, Name, Span, SymbolId, SymbolKind};
use rustc_hash::FxHashSet;

use super::types::{Env, Kind};
use super::{Checker, Ty};
use crate::syntax::{EntityKind, Expr, ExprId, Literal, Module, Primitive, Site, Type};

/// How many members and type arguments deep a serialized value is searched.
const MAX_DEPTH: usize = 4;
const CODECS: [&str; 5] = ["JSON", "JSON5", "YAML", "yaml", "superjson"];
/// Functions whose type argument describes data from another process: `get<User>("/user")`.
const REQUEST_FUNCTIONS: [&str; 12] =
    ["get", "post", "put", "patch", "delete", "json", "fetch", "$fetch", "request", "query", "invoke", "useFetch"];
const KEY_ENUMERATORS: [&str; 4] = ["keys", "entries", "getOwnPropertyNames", "ownKeys"];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Exposure {
    /// The owner is encoded or decoded by a call of this expression.
    Serialized(ExprId),
    /// The owner's keys are enumerated, or it is indexed with any string.
    Enumerated,
    /// The owner is indexed with a literal type that spells the name and is not derived from the owner.
    IndexedByLiteral,
}

impl Checker<'_> {
    pub fn find_exposures(&mut self, file: FileId, symbols: &[SymbolId]) -> Vec<Exposure> {
        let module = self.module(file);
        let declaration = self.sources.symbol(symbols[0]);
        let name = declaration.name;
        let mut exposures = Vec::new();
        let mut serialized_types = Vec::new();
        for &(value, context) in &module.conversions {
            self.begin_question();
            if let Some(source) = self.find_decoder(file, value) {
                serialized_types.extend(self.expected_in(file, context).map(|ty| (source, ty)));
            }
        }
        for &expr in &module.exprs {
            self.begin_question();
            match expr {
                Expr::Call { callee, arguments, types, .. } => {
                    let first_argument = module[arguments].first().copied();
                    let is_encoder =
                        is_codec_method(module, callee, &["stringify", "dump"]) || has_name(module, callee, &["json"]);
                    let is_string = |argument: ExprId| {
                        matches!(
                            module[argument],
                            Expr::Literal(Literal::String(_)) | Expr::Primitive(Primitive::String) | Expr::Plus(..)
                        )
                    };
                    if has_name(module, callee, &REQUEST_FUNCTIONS) && first_argument.is_none_or(is_string) {
                        serialized_types
                            .extend(self.evaluate_all(file, types, Env::default()).into_iter().map(|ty| (callee, ty)));
                    }
                    let Some(argument) = first_argument else { continue };
                    if is_encoder {
                        serialized_types.push((callee, self.type_of_expr(file, argument)));
                    } else if has_name(module, callee, &KEY_ENUMERATORS)
                        && self.has_renamed_member(file, argument, symbols)
                    {
                        exposures.push(Exposure::Enumerated);
                    }
                }
                Expr::Index { object, index, .. } => {
                    let keys = self.type_of_expr(file, index);
                    let literal = self.intern(Kind::Literal(Literal::String(name)));
                    let exposure = match keys {
                        Ty::STRING | Ty::ANY => Exposure::Enumerated,
                        _ if self.key_owners.contains_key(&keys) => continue,
                        _ if self.alternatives(keys).contains(&literal) => Exposure::IndexedByLiteral,
                        _ => continue,
                    };
                    exposures.extend(self.has_renamed_member(file, object, symbols).then_some(exposure));
                }
                _ => {}
            }
        }
        for (source, ty) in serialized_types.into_iter().filter(|_| declaration.kind == SymbolKind::Field) {
            self.begin_question();
            if self.contains_member(ty, symbols, &mut FxHashSet::default(), 0) {
                exposures.push(Exposure::Serialized(source));
            }
        }
        exposures
    }

    /// Returns the strings in `file` that spell `name`. Unless `includes_typed_strings`, a literal type and a value of
    /// one are left out.
    pub fn find_key_candidates(&mut self, file: FileId, name: Name, includes_typed_strings: bool) -> Vec<Span> {
        let Some(module) = self.resolver.module(self.sources, file) else { return Vec::new() };
        let literal = self.intern(Kind::Literal(Literal::String(name)));
        let is_candidate = |&&(site, _): &&(Site, Span)| match site {
            Site::Type(ty) => {
                includes_typed_strings && matches!(module[ty], Type::Literal(Literal::String(text)) if text == name)
            }
            Site::Expr(expr) if matches!(module[expr], Expr::Literal(Literal::String(text)) if text == name) => {
                self.begin_question();
                includes_typed_strings
                    || self.expected_type(file, expr).is_none_or(|ty| !self.alternatives(ty).contains(&literal))
            }
            _ => false,
        };
        module.strings.iter().filter(is_candidate).map(|&(_, span)| span).collect()
    }

    /// Returns the callee or the member access that yields `value`, if that is untyped data from outside the program.
    fn find_decoder(&mut self, file: FileId, mut value: ExprId) -> Option<ExprId> {
        let module = self.module(file);
        for _ in 0..MAX_DEPTH * 2 {
            value = match module[value] {
                Expr::Await(inner) | Expr::NonNull(inner) | Expr::Or(inner, _) | Expr::And(_, inner) => inner,
                Expr::Either(first, second) => {
                    if matches!(module[first], Expr::Primitive(_)) {
                        second
                    } else {
                        first
                    }
                }
                Expr::Typed(cast) if matches!(module[cast], Type::Primitive(_)) => module.value_cast_to(cast)?,
                Expr::Name { entity, .. } => match module[entity].kind {
                    EntityKind::Value { value: Some(initializer), .. } => initializer,
                    _ => return None,
                },
                Expr::Call { callee, .. } => {
                    let is_decoder =
                        is_codec_method(module, callee, &["parse", "load"]) || has_name(module, callee, &["json"]);
                    return is_decoder.then_some(callee);
                }
                Expr::Member { name, .. } if name == Name::of("body") => {
                    let ty = self.type_of_expr(file, value);
                    return self.is_opaque(ty).then_some(value);
                }
                Expr::Member { object, .. } => object,
                _ => return None,
            };
        }
        None
    }

    fn has_renamed_member(&mut self, file: FileId, mut object: ExprId, symbols: &[SymbolId]) -> bool {
        let module = self.module(file);
        let name = self.sources.symbol(symbols[0]).name;
        if let Expr::Typed(cast) = module[object] {
            object = module.value_cast_to(cast).unwrap_or(object);
        }
        let ty = self.type_of_expr(file, object);
        self.has_one_of(ty, name, symbols)
    }

    /// Whether a value of `ty` has one of `symbols`, directly or in a nested value.
    fn contains_member(&mut self, ty: Ty, symbols: &[SymbolId], visited: &mut FxHashSet<Ty>, depth: usize) -> bool {
        if depth > MAX_DEPTH || self.is_opaque(ty) || self.is_primitive(ty) || !visited.insert(ty) {
            return false;
        }
        let inner_types: Vec<Ty> = match self.kind(ty) {
            Kind::Function(..) | Kind::Constructor(..) | Kind::Module(_) | Kind::Parameter(_) => return false,
            Kind::Union(parts) | Kind::Tuple(parts) => self.items(parts).into_iter().collect(),
            Kind::Nominal(_, arguments) if self.is_builtin(ty) => self.items(arguments).into_iter().collect(),
            _ if self.has_one_of(ty, self.sources.symbol(symbols[0]).name, symbols) => return true,
            _ => {
                let mut types = Vec::from_iter(self.indexed_value(ty));
                for name in self.member_names(ty) {
                    types.extend(self.member(ty, name).map(|member| self.type_of_member(member)));
                }
                types
            }
        };
        inner_types.into_iter().any(|inner| self.contains_member(inner, symbols, visited, depth + 1))
    }
}

/// Whether the last name of `expr` is one of `names`.
fn has_name(module: &Module, expr: ExprId, names: &[&str]) -> bool {
    let name = match module[expr] {
        Expr::Name { entity, .. } => module[entity].name,
        Expr::Member { name, .. } => name,
        _ => return false,
    };
    names.iter().any(|&candidate| Name::new(candidate) == name)
}

fn is_codec_method(module: &Module, callee: ExprId, methods: &[&str]) -> bool {
    matches!(module[callee], Expr::Member { object, .. } if has_name(module, callee, methods) && has_name(module, object, &CODECS))
}
