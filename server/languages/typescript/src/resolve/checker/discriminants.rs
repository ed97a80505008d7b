//! Narrowing of a wide discriminated union. Filtering it at each of its cases would take quadratic time.

use std::rc::Rc;

use cairn_language_api::Name;
use rustc_hash::{FxHashMap, FxHashSet};

use super::narrow::Subject;
use super::types::Kind;
use super::{Checker, Ty};
use crate::syntax::{Expr, Flow, FlowId};

/// A narrower union is filtered at each test.
const MIN_WIDTH: usize = 64;

/// The part of a union for each value of its discriminant.
pub(super) type Variants = Rc<FxHashMap<Ty, Ty>>;

/// What the latest tests on one path say about a union.
pub(super) enum Selection {
    Only(Ty),
    /// The parts that the tests after `before` exclude.
    Except {
        excluded: FxHashSet<Ty>,
        before: Option<FlowId>,
    },
}

impl<'a> Checker<'a> {
    /// Reads the run of tests `subject.name === value` that ends at `flow`, if `subject` is a wide union.
    pub(super) fn select_variants(&mut self, subject: Subject<'a>, mut flow: Option<FlowId>) -> Option<Selection> {
        (self.count_alternatives(subject.declared) >= MIN_WIDTH).then_some(())?;
        let mut excluded = FxHashSet::default();
        while let Some(Flow::Test { condition, holds, before }) = flow.map(|id| subject.module[id])
            && let Expr::Equals(operand, value) = subject.module[condition]
            && let Some(name) = subject.member_in(operand)
            && let Some(variants) = self.get_variants(subject.declared, name)
            && let Some(&variant) = variants.get(&self.type_of_expr(subject.file, value))
        {
            if holds && excluded.is_empty() {
                return Some(Selection::Only(variant));
            } else if holds {
                break;
            }
            excluded.insert(variant);
            flow = before;
        }
        (!excluded.is_empty()).then_some(Selection::Except { excluded, before: flow })
    }

    /// Returns `None` unless each part of `union` has a literal of its own for `name`.
    fn get_variants(&mut self, union: Ty, name: Name) -> Option<Variants> {
        if let Some(known) = self.variants.get(&(union, name)) {
            return known.clone();
        }
        let parts = self.alternatives(union);
        let find_value = |&part: &Ty| {
            let member = self.member(part, name)?;
            let value = self.type_of_member(member);
            matches!(self.kind(value), Kind::Literal(_) | Kind::Enum(_)).then_some((value, part))
        };
        let variants: Option<FxHashMap<Ty, Ty>> = parts.iter().map(find_value).collect();
        let variants = variants.filter(|variants| variants.len() == parts.len()).map(Rc::new);
        self.variants.insert((union, name), variants.clone());
        variants
    }
}
