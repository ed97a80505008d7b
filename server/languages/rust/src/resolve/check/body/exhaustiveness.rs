//! Finds a variant that no pattern of a `match` covers.
//!
//! The patterns are the rows of a matrix with one column. The first column is split by constructor: for each variant
//! that occurs in it, the rows that match that variant go on with its fields in place of the column. A variant that
//! does not occur is covered only by the rows that start with a wildcard. With `enum E { A, B }`:
//!
//! ```text
//! (A, _)           A: [_]        covered
//! (_, Some(A))     B: [Some(A)]  None does not occur, and no row starts with a wildcard: `None` is missing
//! ```
//!
//! Literals, ranges, constants, slices and unknown variants count as wildcards, so a missing variant is certain.

use cairn_language_api::{Code, Name};

use super::BodyChecker;
use super::values::Value;
use crate::resolve::check::{Problem, Site};
use crate::resolve::context::{Context, ItemId};
use crate::resolve::ty::{Head, Ty};
use crate::syntax::{ItemFlags, ItemKind};

/// The search is exponential in the worst case, and gives up after it has read this many rows.
const MAX_VISITED_ROWS: usize = 200_000;
const MAX_TYPE_DEPTH: usize = 3;

/// The values that a pattern matches.
pub(super) enum Coverage {
    Any,
    Alternatives(Vec<Coverage>),
    /// With one coverage for each field.
    Constructed(Constructor, Vec<Coverage>),
}

pub(super) enum Constructor {
    /// A tuple or a struct.
    Product,
    /// With the type of the matched value, as far as it is known.
    Variant(ItemId, Ty),
}

/// The columns in reverse order, so that the first is popped.
type Row<'p> = Vec<&'p Coverage>;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Inhabitedness {
    Empty,
    Unknown,
    Inhabited,
}

struct Gap {
    /// A variant, or a `#[non_exhaustive]` enum for its future variants.
    missing: ItemId,
    is_certain: bool,
}

enum Outcome {
    Covered,
    /// Holds `None` until the variant is known that leads to the uncovered values.
    Uncovered(Option<Gap>),
}

struct Search<'a> {
    context: Context<'a>,
    site: Site,
    visited_row_count: usize,
}

impl BodyChecker<'_, '_, '_> {
    /// `syntax` names the construct in the message.
    pub(super) fn check_exhaustiveness(&mut self, patterns: &[Coverage], matched: &Value, syntax: &str) {
        let context = self.context;
        let mut search = Search { context, site: self.site, visited_row_count: 0 };
        let Outcome::Uncovered(Some(gap)) = search.find_gap(patterns.iter().map(|pattern| vec![pattern]).collect())
        else {
            return;
        };
        let name = context.format_item(gap.missing);
        let message = match context.item(gap.missing).kind {
            ItemKind::Variant(_) => format!("the {syntax} does not cover `{name}`"),
            _ => format!("the {syntax} needs a wildcard for `{name}`, which is `#[non_exhaustive]`"),
        };
        let cause =
            if gap.missing.is_standard() { matched.origin } else { context.owner(gap.missing).or(Some(gap.missing)) };
        if !self.is_in_template() && (cause.is_some() || gap.is_certain && self.checker.can_be_certain(self.site)) {
            self.report(
                Problem { cause, ..Problem::new(Code::NonExhaustive, matched.span, message) }
                    .certain_if(gap.is_certain),
            );
        }
    }
}

fn expand_alternatives<'p>(mut row: Row<'p>, rows: &mut Vec<Row<'p>>) {
    let Some(Coverage::Alternatives(alternatives)) = row.last() else { return rows.push(row) };
    row.pop();
    for alternative in alternatives {
        expand_alternatives(row.iter().copied().chain([alternative]).collect(), rows);
    }
}

/// Keeps the rows whose first column matches a constructor that `is_selected`, with `field_count` columns in its place.
fn specialize<'p>(rows: &[Row<'p>], field_count: usize, is_selected: impl Fn(&Constructor) -> bool) -> Vec<Row<'p>> {
    let specialize_row = |row: &Row<'p>| {
        let (&first, rest) = row.split_last()?;
        let fields: &[Coverage] = match first {
            Coverage::Constructed(constructor, fields) => is_selected(constructor).then_some(fields)?,
            _ => &[],
        };
        let columns = (0..field_count).rev().map(|index| fields.get(index).unwrap_or(&Coverage::Any));
        Some(rest.iter().copied().chain(columns).collect())
    };
    rows.iter().filter_map(specialize_row).collect()
}

impl Search<'_> {
    fn find_gap(&mut self, unexpanded: Vec<Row>) -> Outcome {
        if unexpanded.is_empty() {
            return Outcome::Uncovered(None);
        }
        self.visited_row_count += unexpanded.len();
        let is_catch_all = |row: &Row| row.iter().all(|column| matches!(column, Coverage::Any));
        if self.visited_row_count > MAX_VISITED_ROWS || unexpanded.iter().any(is_catch_all) {
            return Outcome::Covered;
        }
        let mut rows = Vec::new();
        unexpanded.into_iter().for_each(|row| expand_alternatives(row, &mut rows));
        let constructors: Vec<(&Constructor, usize)> = rows
            .iter()
            .filter_map(|row| match row.last()? {
                Coverage::Constructed(constructor, fields) => Some((constructor, fields.len())),
                _ => None,
            })
            .collect();
        match constructors.first() {
            None => self.find_gap(specialize(&rows, 0, |_| false)),
            Some(&(Constructor::Product, field_count)) => self.find_gap(specialize(&rows, field_count, |_| true)),
            Some((Constructor::Variant(variant, ty), _)) => {
                let variants = constructors.iter().map(|(constructor, _)| match constructor {
                    Constructor::Variant(other, _) if self.context.owner(*other) == self.context.owner(*variant) => {
                        Some(*other)
                    }
                    _ => None,
                });
                match variants.collect::<Option<Vec<_>>>().zip(self.context.owner(*variant)) {
                    Some((variants, owner)) => self.find_enum_gap(&rows, owner, &variants, ty),
                    None => Outcome::Covered,
                }
            }
        }
    }

    /// `listed` are the variants of the enum `owner` in the first column, and `ty` is the type of that column.
    fn find_enum_gap(&mut self, rows: &[Row], owner: ItemId, listed: &[ItemId], ty: &Ty) -> Outcome {
        let context = self.context;
        let arguments = match ty {
            Ty::Applied(Head::Item(id), arguments) if *id == owner => &arguments[..],
            _ => &[],
        };
        let mut unlisted_gap = None;
        for (variant, item) in context.members(owner) {
            let field_types =
                context.members(variant).map(|(field, _)| context.signature(field).ty.substitute(arguments));
            let inhabitedness = self.combine_inhabitedness(field_types, MAX_TYPE_DEPTH);
            if inhabitedness == Inhabitedness::Empty || !context.is_built_with(variant, self.site) {
                continue;
            }
            let is_certain = inhabitedness == Inhabitedness::Inhabited && !item.flags.contains(ItemFlags::CONDITIONAL);
            if !listed.iter().any(|&other| context.item(other).name == item.name) {
                if unlisted_gap.as_ref().is_none_or(|gap: &Gap| is_certain && !gap.is_certain) {
                    unlisted_gap = Some(Gap { missing: variant, is_certain });
                }
                continue;
            }
            let is_selected = |constructor: &Constructor| matches!(constructor, Constructor::Variant(other, _) if context.item(*other).name == item.name);
            if let gap @ Outcome::Uncovered(_) =
                self.find_gap(specialize(rows, context.members(variant).count(), is_selected))
            {
                return gap;
            }
        }
        if unlisted_gap.is_none()
            && context.has_flag(owner, ItemFlags::NON_EXHAUSTIVE)
            && !context.is_same_crate(owner.file, self.site.scope.file)
        {
            unlisted_gap = Some(Gap { missing: owner, is_certain: true });
        }
        let Some(gap) = unlisted_gap else { return Outcome::Covered };
        match self.find_gap(specialize(rows, 0, |_| false)) {
            Outcome::Covered => Outcome::Covered,
            Outcome::Uncovered(None) => Outcome::Uncovered(Some(gap)),
            Outcome::Uncovered(Some(inner)) => {
                Outcome::Uncovered(Some(Gap { is_certain: inner.is_certain && gap.is_certain, ..inner }))
            }
        }
    }

    /// Returns the inhabitedness of a tuple of `types`.
    fn combine_inhabitedness(&self, types: impl Iterator<Item = Ty>, depth: usize) -> Inhabitedness {
        types.map(|ty| self.get_inhabitedness(&ty, depth)).min().unwrap_or(Inhabitedness::Inhabited)
    }

    /// A variant with a field of an empty type, as in `Err(Infallible)`, needs no pattern.
    fn get_inhabitedness(&self, ty: &Ty, depth: usize) -> Inhabitedness {
        const INFALLIBLE: Head = Head::Extern(Name::of("Infallible"));
        let context = self.context;
        match ty {
            Ty::Applied(Head::Never | INFALLIBLE, _) => Inhabitedness::Empty,
            Ty::Applied(Head::Tuple, elements) => self.combine_inhabitedness(elements.iter().cloned(), depth),
            Ty::Applied(Head::Item(id), arguments) if !id.is_standard() && depth > 0 => {
                let get_product = |owner: ItemId| {
                    let types =
                        context.members(owner).map(|(field, _)| context.signature(field).ty.substitute(arguments));
                    self.combine_inhabitedness(types, depth - 1)
                };
                if !matches!(context.item(*id).kind, ItemKind::Enum { .. }) {
                    // A struct that holds a dependency's empty type is too rare to make every such struct uncertain.
                    return if get_product(*id) == Inhabitedness::Empty {
                        Inhabitedness::Empty
                    } else {
                        Inhabitedness::Inhabited
                    };
                }
                let mut variants = context.members(*id).map(|(variant, _)| get_product(variant));
                if variants.any(|variant| variant != Inhabitedness::Empty) {
                    Inhabitedness::Inhabited
                } else {
                    Inhabitedness::Empty
                }
            }
            Ty::Applied(Head::Extern(_) | Head::Missing(_), _) | Ty::Unknown | Ty::Associated(_) => {
                Inhabitedness::Unknown
            }
            _ => Inhabitedness::Inhabited,
        }
    }
}
