//! Inference variables and unification.

use crate::resolve::standard::STANDARD;
use crate::resolve::ty::{Head, Ty};

/// Types are followed no deeper, which also keeps a variable that contains itself from mattering.
const MAX_DEPTH: usize = 24;
/// How many types one question may look at. Shared parts can make a type exponentially larger than its code.
const MAX_VISITS: u32 = 512;

#[derive(Clone)]
pub(super) enum State {
    Open,
    Integer,
    Float,
    /// Came out of a dependency that, so far, was given nothing of the workspace, and so holds nothing of it either.
    /// All that comes out of one value shares that value's variable as its origin.
    Foreign {
        origin: u32,
    },
    Known(Ty),
}

/// What went into a dependency's value.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Taint {
    Clean,
    /// A value of an unknown type. That is too little to guess by.
    Unknown,
    /// Something of the workspace.
    Own,
}

#[derive(Default)]
pub(super) struct Table {
    /// Whether a trait of the workspace may bound a generic parameter, which otherwise has none of its methods.
    pub has_own_bounds: bool,
    states: Vec<State>,
    /// By origin.
    taints: Vec<Taint>,
    /// The earlier states of the variables that were changed.
    trail: Vec<(u32, State)>,
    visits: u32,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) struct Mark(usize);

impl Table {
    pub fn variable(&mut self, state: State) -> Ty {
        self.states.push(state);
        self.taints.push(Taint::Clean);
        Ty::Variable(self.states.len() as u32 - 1)
    }

    pub fn fresh(&mut self) -> Ty {
        self.variable(State::Open)
    }

    /// A value from a dependency: from the same source as `origin`, or from a new one.
    pub fn foreign(&mut self, origin: Option<u32>) -> Ty {
        self.variable(State::Foreign { origin: origin.unwrap_or(self.states.len() as u32) })
    }

    /// Notes that a value of this type went into the values of this origin.
    pub fn taint(&mut self, origin: u32, given: &Ty) {
        if self.may_be_own(given) {
            let taint = if self.contains(given, &Ty::is_own) { Taint::Own } else { Taint::Unknown };
            self.taints[origin as usize] = taint.max(self.taints[origin as usize]);
        }
    }

    pub fn shallow<'t>(&'t self, mut ty: &'t Ty) -> &'t Ty {
        while let Some(State::Known(known)) = self.state(ty) {
            ty = known;
        }
        ty
    }

    pub fn state(&self, ty: &Ty) -> Option<&State> {
        match ty {
            Ty::Variable(variable) => Some(&self.states[*variable as usize]),
            _ => None,
        }
    }

    /// The origin of a type that is known only to be from outside the workspace.
    pub fn origin(&self, ty: &Ty) -> Option<u32> {
        self.origin_within(ty, Taint::Clean)
    }

    /// The origin of a type that came out of a dependency which was given no more than `limit`.
    pub fn origin_within(&self, ty: &Ty, limit: Taint) -> Option<u32> {
        match self.state(self.shallow(ty))? {
            State::Foreign { origin } if self.taints[*origin as usize] <= limit => Some(*origin),
            _ => None,
        }
    }

    /// Whether `test` holds for the type or one inside it. A type too large to search counts as a yes.
    pub fn contains(&self, ty: &Ty, test: &impl Fn(&Ty) -> bool) -> bool {
        fn search(table: &Table, ty: &Ty, test: &impl Fn(&Ty) -> bool, visits: &mut u32) -> bool {
            let ty = table.shallow(ty);
            *visits += 1;
            *visits > MAX_VISITS || test(ty) || ty.any(&mut |inner| search(table, inner, test, visits))
        }
        search(self, ty, test, &mut 0)
    }

    /// Whether a value of this type may hold a value of a type of the workspace.
    pub fn may_be_own(&self, ty: &Ty) -> bool {
        self.contains(ty, &|ty| match (ty, self.state(ty)) {
            (_, Some(State::Foreign { origin })) => self.taints[*origin as usize] != Taint::Clean,
            (_, Some(state)) => matches!(state, State::Open),
            (Ty::Applied(Head::Missing(_), _), _) => true,
            (Ty::Applied(..) | Ty::Bounded(_), _) => ty.is_own(),
            (Ty::Parameter(_) | Ty::Associated(_), _) => self.has_own_bounds,
            _ => true,
        })
    }

    pub fn mark(&self) -> Mark {
        Mark(self.trail.len())
    }

    pub fn undo(&mut self, Mark(length): Mark) {
        for (variable, state) in self.trail.drain(length..).rev() {
            self.states[variable as usize] = state;
        }
    }

    fn set(&mut self, variable: u32, state: State) {
        self.trail.push((variable, std::mem::replace(&mut self.states[variable as usize], state)));
    }

    /// Makes the types equal, or changes nothing.
    pub fn unify(&mut self, one: &Ty, other: &Ty) -> bool {
        let mark = self.mark();
        self.visits = 0;
        let fits = self.relate(one, other, 0);
        if !fits {
            self.undo(mark);
        }
        fits
    }

    fn relate(&mut self, one: &Ty, other: &Ty, depth: usize) -> bool {
        self.visits += 1;
        if depth > MAX_DEPTH || self.visits > MAX_VISITS {
            return true;
        }
        let all = |this: &mut Self, ones: &[Ty], others: &[Ty]| {
            ones.iter().zip(others).all(|(one, other)| this.relate(one, other, depth + 1))
        };
        match (self.shallow(one).clone(), self.shallow(other).clone()) {
            (Ty::Unknown, _) | (_, Ty::Unknown) => true,
            (Ty::Variable(one), Ty::Variable(other)) => {
                let knowledge = |variable: u32| match self.states[variable as usize] {
                    State::Open => 0,
                    State::Foreign { .. } => 1,
                    _ => 2,
                };
                // Among equals the later one yields, which keeps chains short.
                let (weak, strong) =
                    if (knowledge(one), other) < (knowledge(other), one) { (one, other) } else { (other, one) };
                if weak != strong {
                    self.set(weak, State::Known(Ty::Variable(strong)));
                }
                true
            }
            (Ty::Variable(variable), ty) | (ty, Ty::Variable(variable)) => self.bind(variable, ty),
            (Ty::Parameter(one), Ty::Parameter(other)) => one == other,
            (Ty::Applied(head, ones), Ty::Applied(other_head, others)) => {
                head == other_head
                    && (ones.len() == others.len() || matches!(head, Head::Extern(_) | Head::Missing(_)))
                    && all(self, &ones, &others)
            }
            (Ty::Bounded(ones), Ty::Bounded(others)) => ones.first().zip(others.first()).is_none_or(|(one, other)| {
                one.head == other.head
                    && one.types().zip(other.types()).all(|(one, other)| self.relate(one, other, depth + 1))
            }),
            (Ty::Associated(one), Ty::Associated(other)) => {
                one.name == other.name && self.relate(&one.subject, &other.subject, depth + 1)
            }
            _ => false,
        }
    }

    fn bind(&mut self, variable: u32, ty: Ty) -> bool {
        let is_among = |numbers: &[_]| matches!(ty, Ty::Applied(Head::Item(id), _) if numbers.contains(&id));
        match self.states[variable as usize] {
            State::Integer if !is_among(&STANDARD.integers) => return false,
            State::Float if !is_among(&STANDARD.floats) => return false,
            State::Foreign { origin } => self.spread(origin, &ty, 0),
            _ => {}
        }
        if !self.contains(&ty, &|inner| *inner == Ty::Variable(variable)) {
            self.set(variable, State::Known(ty));
        }
        true
    }

    /// A foreign value turns out to be a `ty`: what is still open in that comes from the same source.
    fn spread(&mut self, origin: u32, ty: &Ty, depth: usize) {
        match self.shallow(ty).clone() {
            Ty::Variable(open) if matches!(self.states[open as usize], State::Open) => {
                self.set(open, State::Foreign { origin })
            }
            ty if ty.is_own() || depth > 4 => self.taints[origin as usize] = Taint::Own,
            ty => {
                _ = ty.any(&mut |inner| {
                    self.spread(origin, inner, depth + 1);
                    false
                });
            }
        }
    }
}
