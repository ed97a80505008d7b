//! Types with their names resolved.

use std::ops::Deref;
use std::sync::Arc;

use cairn_language_api::Name;

use super::context::ItemId;

#[derive(Clone, Debug, Default, PartialEq)]
pub(super) enum Ty {
    /// Fits any type and says nothing of it.
    #[default]
    Unknown,
    /// Still being inferred.
    Variable(u32),
    Parameter(u16),
    Applied(Head, List<Ty>),
    /// `dyn Trait`, `impl Trait` or an async block: known only by its traits.
    Bounded(List<Bound>),
    Associated(Arc<Projection>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Head {
    /// A struct, an enum, a primitive or a trait.
    Item(ItemId),
    /// A dependency's, of which only the name is known.
    Extern(Name),
    /// Not found, as when a macro declares it.
    Missing(Name),
    Ref,
    RefMut,
    Pointer,
    Slice,
    Array,
    Tuple,
    Never,
    /// Functions and closures alike. The arguments are the parameters, then the result.
    Function,
}

impl Head {
    pub fn is_own(self) -> bool {
        matches!(self, Head::Item(id) if !id.is_standard())
    }
}

/// A trait, with its arguments other than `Self` and what it says of associated types.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Bound {
    pub head: Head,
    pub arguments: List<Ty>,
    pub bindings: List<(Name, Ty)>,
}

/// `<subject as bound>::name`, where `name` may be a supertrait's.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Projection {
    pub subject: Ty,
    pub bound: Bound,
    pub name: Name,
}

/// An item's declaration, in terms of its generic parameters.
#[derive(Default)]
pub(super) struct Signature {
    /// A function's result, an impl's self type, or the type that the item is or has.
    pub ty: Ty,
    pub parameters: List<Ty>,
    pub implemented: Option<Bound>,
    /// The item's own, without its owner's.
    pub predicates: Box<[(Ty, Bound)]>,
}

/// Cheap to clone, and free when empty.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct List<T>(Option<Arc<[T]>>);

impl<T> Default for List<T> {
    fn default() -> Self {
        List(None)
    }
}

impl<T> Deref for List<T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        self.0.as_deref().unwrap_or_default()
    }
}

impl<T> FromIterator<T> for List<T> {
    fn from_iter<I: IntoIterator<Item = T>>(items: I) -> Self {
        let items = items.into_iter();
        List((items.size_hint().1 != Some(0)).then(|| items.collect()).filter(|all: &Arc<[T]>| !all.is_empty()))
    }
}

impl Bound {
    pub fn new(id: ItemId, arguments: impl IntoIterator<Item = Ty>) -> Self {
        Bound { head: Head::Item(id), arguments: arguments.into_iter().collect(), bindings: List::default() }
    }

    pub fn binding(self, name: Name, ty: Ty) -> Self {
        Bound { bindings: [(name, ty)].into_iter().collect(), ..self }
    }

    pub fn without_bindings(&self) -> Self {
        Bound { head: self.head, arguments: self.arguments.clone(), bindings: List::default() }
    }

    pub fn map(&self, change: &mut impl FnMut(&Ty) -> Ty) -> Self {
        let arguments = self.arguments.iter().map(&mut *change).collect();
        Bound {
            head: self.head,
            arguments,
            bindings: self.bindings.iter().map(|(name, ty)| (*name, change(ty))).collect(),
        }
    }

    pub fn types(&self) -> impl Iterator<Item = &Ty> {
        self.arguments.iter().chain(self.bindings.iter().map(|(_, ty)| ty))
    }
}

impl Ty {
    pub fn new(head: Head, arguments: impl IntoIterator<Item = Ty>) -> Self {
        Ty::Applied(head, arguments.into_iter().collect())
    }

    pub fn unit() -> Self {
        Ty::new(Head::Tuple, [])
    }

    pub fn never() -> Self {
        Ty::new(Head::Never, [])
    }

    pub fn bounded(bound: Bound) -> Self {
        Ty::Bounded([bound].into_iter().collect())
    }

    pub fn associated(subject: Ty, bound: &Bound, name: Name) -> Self {
        Ty::Associated(Arc::new(Projection { subject, bound: bound.without_bindings(), name }))
    }

    /// What impls are filed under.
    pub fn head(&self) -> Option<Head> {
        match self {
            Ty::Applied(head, _) => Some(*head),
            Ty::Bounded(bounds) => bounds.first().map(|bound| bound.head),
            _ => None,
        }
    }

    /// The struct, enum or primitive that this is.
    pub fn item(&self) -> Option<ItemId> {
        if let Ty::Applied(Head::Item(id), _) = self { Some(*id) } else { None }
    }

    pub fn argument(&self, position: usize) -> Ty {
        match self {
            Ty::Applied(_, arguments) => arguments.get(position).cloned().unwrap_or_default(),
            _ => Ty::Unknown,
        }
    }

    /// Whether the type itself, its arguments aside, is declared in the workspace.
    pub fn is_own(&self) -> bool {
        self.head().is_some_and(Head::is_own)
    }

    pub fn is_reference(&self) -> bool {
        matches!(self, Ty::Applied(Head::Ref | Head::RefMut, _))
    }

    /// The same type with `change` applied to each type directly inside it.
    pub fn map(&self, change: &mut impl FnMut(&Ty) -> Ty) -> Ty {
        match self {
            Ty::Applied(head, arguments) => Ty::new(*head, arguments.iter().map(change)),
            Ty::Bounded(bounds) => Ty::Bounded(bounds.iter().map(|bound| bound.map(change)).collect()),
            Ty::Associated(it) => Ty::associated(change(&it.subject), &it.bound.map(change), it.name),
            _ => self.clone(),
        }
    }

    /// Whether `test` holds for a type directly inside this one.
    pub fn any(&self, test: &mut impl FnMut(&Ty) -> bool) -> bool {
        match self {
            Ty::Applied(_, arguments) => arguments.iter().any(test),
            Ty::Bounded(bounds) => bounds.iter().flat_map(Bound::types).any(test),
            Ty::Associated(it) => test(&it.subject) || it.bound.types().any(test),
            _ => false,
        }
    }

    pub fn substitute(&self, arguments: &[Ty]) -> Ty {
        match self {
            Ty::Parameter(number) => arguments.get(usize::from(*number)).cloned().unwrap_or_default(),
            _ => self.map(&mut |inner| inner.substitute(arguments)),
        }
    }
}
