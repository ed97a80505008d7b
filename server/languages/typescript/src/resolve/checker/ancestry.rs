//! Inheritance chains that are too long for recursion.
//!
//! Each type in such a chain is visited once. A member lookup then asks which of the types that declare the name is the
//! nearest ancestor, and jump pointers answer each of those tests in logarithmic time: with `C2 extends C1 extends C0`
//! and `run` in `C0`, the lookup of `run` in `C2` never looks at `C1`.

use cairn_language_api::Name;
use rustc_hash::{FxHashMap, FxHashSet};

use super::types::Kind;
use super::{Checker, Decl, Few, Ty};

/// Recursion through supertypes gives way to [`Ancestry`] at this nesting.
const MIN_NESTING: usize = 96;

#[derive(Clone, Copy)]
struct Link {
    depth: usize,
    parent: Decl,
    /// An ancestor at a skew-binary distance.
    jump: Decl,
    /// The nearest ancestor, or the type itself, that has no single supertype of the workspace.
    root: Decl,
}

#[derive(Default)]
pub(super) struct Ancestry {
    links: FxHashMap<Decl, Link>,
    declarers: FxHashMap<Name, Few<Decl>>,
}

impl Ancestry {
    fn find_ancestor(&self, mut decl: Decl, depth: usize) -> Decl {
        while let link = self.links[&decl]
            && link.depth > depth
        {
            decl = if self.links[&link.jump].depth >= depth { link.jump } else { link.parent };
        }
        decl
    }

    fn is_ancestor(&self, ancestor: Decl, decl: Decl) -> bool {
        self.links.get(&ancestor).is_some_and(|link| self.find_ancestor(decl, link.depth) == ancestor)
    }

    fn add_link(&mut self, decl: Decl, parent: Option<Decl>) {
        let link = parent.map_or(Link { depth: 0, parent: decl, jump: decl, root: decl }, |parent| {
            let above = self.links[&parent];
            let first = self.links[&above.jump];
            let is_balanced = above.depth - first.depth == first.depth - self.links[&first.jump].depth;
            Link {
                depth: above.depth + 1,
                parent,
                jump: if is_balanced { first.jump } else { parent },
                root: above.root,
            }
        });
        self.links.insert(decl, link);
    }
}

impl Checker<'_> {
    /// Returns the nearest supertype of `ty` that declares `name`, or else the root of its chain. Returns `None` if
    /// plain recursion is to find it.
    pub(super) fn skip_to_declarer(&mut self, ty: Ty, name: Option<Name>) -> Option<Ty> {
        let Kind::Nominal(decl, _) = self.kind(ty) else { return None };
        if !self.ancestry.links.contains_key(&decl) {
            (self.nesting >= MIN_NESTING).then(|| self.link_ancestors(decl))?;
        }
        let ancestry = &self.ancestry;
        let Link { parent, root, depth, .. } = *ancestry.links.get(&decl)?;
        let declarers = name.and_then(|name| ancestry.declarers.get(&name)).into_iter().flatten().copied();
        let ancestors = declarers.filter(|&declarer| ancestry.is_ancestor(declarer, parent));
        let target = ancestors.max_by_key(|declarer| ancestry.links[declarer].depth).unwrap_or(root);
        let distance = depth - ancestry.links[&target].depth;
        (distance > 0).then_some(())?;
        if self.shape_of(target).is_some_and(|shape| shape.type_parameters.is_empty()) {
            return Some(self.nominal(target, &[]));
        }
        (0..distance).try_fold(ty, |ty, _| self.get_only_supertype(ty))
    }

    /// Takes no steps from the current question, whose budget the length of a chain would exhaust.
    fn get_only_supertype(&mut self, ty: Ty) -> Option<Ty> {
        let steps = self.steps;
        let supertypes = self.supertypes(ty);
        self.steps = steps;
        (supertypes.len() == 1).then(|| supertypes[0])
    }

    fn link_ancestors(&mut self, decl: Decl) {
        let mut chain = Vec::new();
        let mut seen = FxHashSet::from_iter([decl]);
        let mut next = Some(decl);
        while let Some(decl) = next.filter(|decl| !self.ancestry.links.contains_key(decl)) {
            chain.push(decl);
            let is_plain =
                self.parts_of(decl).len() == 1 && !self.is_open(decl) && self.module(decl.file).expandos.is_empty();
            let own = self.own_type(decl);
            next = match self.get_only_supertype(own).map(|supertype| self.kind(supertype)) {
                Some(Kind::Nominal(parent, _)) if is_plain && seen.insert(parent) => Some(parent),
                _ => None,
            };
        }
        for decl in chain.into_iter().rev() {
            self.ancestry.add_link(decl, next.replace(decl));
            let module = self.module(decl.file);
            for &member in self.shape_of(decl).map_or(&[][..], |shape| &module[module[shape.members].entries]) {
                self.ancestry.declarers.entry(module[member].name).or_default().push(decl);
            }
        }
    }
}
