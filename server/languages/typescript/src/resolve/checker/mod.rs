//! As much of the compiler's checker as it takes to tell which declaration a name stands for. Whatever it cannot
//! work out has the type `any`. Only `check` reports errors.

mod ancestry;
mod assignable;
mod calls;
mod check;
mod context;
mod conversions;
mod discriminants;
mod enums;
mod evaluate;
mod exposures;
mod expressions;
mod frameworks;
mod infer;
mod members;
mod names;
mod narrow;
mod operators;
mod precision;
mod relations;
mod renaming;
mod signatures;
mod targets;
mod types;
mod values;

use std::hash::Hash;

use cairn_language_api::{FileId, Name, Sources, SymbolId};

use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

pub(super) use self::check::check_file;
pub use self::exposures::Exposure;
use self::members::Member;
use self::names::Named;
use self::precision::Imprecision;
pub use self::renaming::Fit;
use self::signatures::Sig;
pub(super) use self::types::Ty;
use self::types::{Types, Tys};
use super::ambient::Ambient;
use super::{TypeScriptResolver, builtins};
use crate::syntax::{Entity, EntityId, ExprId, Meaning, Module};

/// How many questions may be open at once.
const MAX_NESTING: usize = 400;
/// The steps that one reference may take. Types are a programming language, and need not terminate.
const STEPS_PER_QUESTION: u32 = 20_000;
const STEPS_PER_UNION_PART: u32 = 16;

type Few<T> = SmallVec<T, 4>;
/// `None` while the answer is being worked out.
type Cache<K, V> = FxHashMap<K, Option<(V, Imprecision)>>;

/// An entity in some file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Decl {
    pub file: FileId,
    pub entity: EntityId,
}

impl Decl {
    fn beside(self, entity: EntityId) -> Self {
        Self { entity, ..self }
    }
}

pub(super) struct Checker<'a> {
    resolver: &'a TypeScriptResolver,
    sources: &'a Sources,
    ambient: &'a Ambient,
    reads: FxHashSet<FileId>,
    nesting: usize,
    steps: u32,
    /// How many aliases and conditional types are being expanded.
    expansions: usize,
    /// Gives a value that is cast to `any`, or is a constant declared so, the type that it had before.
    sees_through_any: bool,
    /// The flags that the current computation has set.
    imprecision: Imprecision,
    /// The file that is being checked, with the module that replaces the indexed one.
    checked_module: Option<(FileId, &'a Module)>,

    types: Types,
    names: Cache<(Decl, Meaning), Named>,
    aliases: Cache<(Decl, Tys), Ty>,
    values: Cache<Decl, Ty>,
    exprs: Cache<(FileId, ExprId), Ty>,
    contexts: Cache<(FileId, ExprId), Option<Ty>>,
    results: Cache<(FileId, crate::syntax::SignatureId), Ty>,
    overloads: Cache<(FileId, ExprId), Option<Sig>>,
    supertypes: Cache<Ty, Tys>,
    members: Cache<(Ty, Name), Option<Member>>,
    assignables: Cache<(Ty, Ty), bool>,
    /// For a union that `keyof` gave, the type whose keys they are.
    key_owners: FxHashMap<Ty, Ty>,
    ancestry: ancestry::Ancestry,
    /// By union and discriminant.
    variants: FxHashMap<(Ty, Name), Option<discriminants::Variants>>,
    /// The most parts of any written union that was evaluated. Each adds to the steps of a question.
    max_union_width: u32,
    /// By class.
    constructor_symbols: FxHashMap<Decl, Option<SymbolId>>,
}

impl<'a> Checker<'a> {
    pub fn new(resolver: &'a TypeScriptResolver, sources: &'a Sources) -> Self {
        Self {
            resolver,
            sources,
            ambient: resolver.ambient(sources),
            reads: FxHashSet::default(),
            nesting: 0,
            steps: STEPS_PER_QUESTION,
            expansions: 0,
            sees_through_any: false,
            imprecision: Imprecision::NONE,
            checked_module: None,
            types: Types::new(),
            names: Cache::default(),
            aliases: Cache::default(),
            values: Cache::default(),
            exprs: Cache::default(),
            contexts: Cache::default(),
            results: Cache::default(),
            overloads: Cache::default(),
            supertypes: Cache::default(),
            members: Cache::default(),
            assignables: Cache::default(),
            key_owners: FxHashMap::default(),
            ancestry: Default::default(),
            variants: FxHashMap::default(),
            max_union_width: 0,
            constructor_symbols: FxHashMap::default(),
        }
    }

    pub fn into_reads(self) -> Box<[FileId]> {
        let mut reads: Box<[FileId]> = self.reads.into_iter().collect();
        reads.sort_unstable();
        reads
    }

    #[inline]
    fn module(&self, file: FileId) -> &'a Module {
        if file == builtins::FILE {
            return &builtins::MODULE;
        } else if let Some((checked_file, module)) = self.checked_module
            && checked_file == file
        {
            return module;
        }
        self.resolver.module(self.sources, file).expect("declarations are found in modules")
    }

    #[inline]
    fn entity(&self, decl: Decl) -> &'a Entity {
        &self.module(decl.file)[decl.entity]
    }

    pub fn symbol(&self, decl: Decl) -> Option<SymbolId> {
        let index = self.entity(decl).symbol.filter(|_| decl.file != builtins::FILE)?;
        Some(SymbolId { file: decl.file, index })
    }

    fn begin_question(&mut self) {
        self.steps = STEPS_PER_QUESTION + STEPS_PER_UNION_PART * self.max_union_width;
    }

    /// A union as wide as its text is no runaway computation, so it brings the steps that its parts need.
    fn grant_steps_for_union(&mut self, width: usize) {
        let growth = (width as u32).saturating_sub(self.max_union_width);
        self.max_union_width += growth;
        self.steps += STEPS_PER_UNION_PART * growth;
    }

    /// Takes a step, unless there are none left or the questions nest too deeply.
    #[inline]
    fn step<T>(&mut self, fallback: T, work_out: impl FnOnce(&mut Self) -> T) -> T {
        if self.steps == 0 || self.nesting >= MAX_NESTING {
            return self.flag(Imprecision::UNRELIABLE, fallback);
        }
        self.steps -= 1;
        self.nesting += 1;
        let answer = work_out(self);
        self.nesting -= 1;
        answer
    }

    /// A remembered [`Self::step`]. A question that depends on itself gets `fallback` for an answer.
    #[inline]
    fn cached<K: Copy + Eq + Hash, V: Copy>(
        &mut self,
        cache: impl Fn(&mut Self) -> &mut Cache<K, V>,
        key: K,
        fallback: V,
        work_out: impl FnOnce(&mut Self) -> V,
    ) -> V {
        if let Some(&entry) = cache(self).get(&key) {
            let (answer, imprecision) = entry.unwrap_or((fallback, Imprecision::APPROXIMATE));
            return self.flag(imprecision, answer);
        }
        self.step(fallback, |this| {
            cache(this).insert(key, None);
            let (answer, imprecision) = this.measure(work_out);
            cache(this).insert(key, Some((answer, imprecision)));
            this.flag(imprecision, answer)
        })
    }
}
