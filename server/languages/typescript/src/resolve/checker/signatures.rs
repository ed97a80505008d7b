//! The ways in which a value can be called or constructed.

use cairn_language_api::FileId;

use super::types::{Env, Kind};
use super::{Checker, Decl, Few, Ty};
use crate::syntax::{EntityId, List, Modifiers, Predicate, Shape, Signature, SignatureId};

/// A signature, with the type parameters around it filled in and its own still open.
#[derive(Clone, Copy, Debug)]
pub(super) struct Sig {
    pub file: FileId,
    /// `None` for the constructor of a class that has none.
    pub id: Option<SignatureId>,
    pub env: Env,
    /// The class that it constructs, whose type parameters it has. The signature may be a base class's.
    pub class: Option<Decl>,
}

impl<'a> Checker<'a> {
    pub(super) fn call_signatures(&mut self, ty: Ty) -> Few<Sig> {
        self.signatures(ty, false, ty)
    }

    pub(super) fn construct_signatures(&mut self, ty: Ty) -> Few<Sig> {
        self.signatures(ty, true, ty)
    }

    fn signatures(&mut self, ty: Ty, constructs: bool, this: Ty) -> Few<Sig> {
        let of_shape = |checker: &Self, file, shape: &Shape, env| {
            let ids = &checker.module(file)[if constructs { shape.constructors } else { shape.calls }];
            ids.iter().map(|&id| Sig { file, id: Some(id), env, class: None }).collect::<Few<Sig>>()
        };
        let mut found = Few::new();
        let others = match self.kind(ty) {
            Kind::Function(file, id, env) if !constructs => {
                return Few::from([Sig { file, id: Some(id), env, class: None }]);
            }
            Kind::Constructor(file, id, env) if constructs => {
                return Few::from([Sig { file, id: Some(id), env, class: None }]);
            }
            Kind::Shape(file, shape, env) => return of_shape(self, file, &self.module(file)[shape], env),
            Kind::Statics(decl) if constructs => return self.step(found, |checker| checker.constructors(decl)),
            Kind::Nominal(decl, arguments) => {
                for (part, shape) in self.parts_of(decl).into_iter().filter(|(_, shape)| shape.statics.is_none()) {
                    if !(shape.calls.is_empty() && shape.constructors.is_empty()) {
                        let env = self.instance_env(part, shape, &self.items(arguments), this);
                        found.extend(of_shape(self, part.file, shape, env));
                    }
                }
                self.supertypes(ty)
            }
            Kind::Union(parts) | Kind::Intersection(parts) => self.items(parts),
            Kind::Parameter(_) | Kind::Index(..) | Kind::Conditional(..) => Few::from([self.apparent(ty)]),
            _ => return found,
        };
        for other in others {
            found.extend(self.step(Few::new(), |checker| checker.signatures(other, constructs, this)));
        }
        found
    }

    fn constructors(&mut self, decl: Decl) -> Few<Sig> {
        let Some(&(class, shape)) = self.parts_of(decl).first().filter(|(_, shape)| shape.statics.is_some()) else {
            return Few::new();
        };
        let blank = Sig { file: class.file, id: None, env: Env::default(), class: Some(class) };
        let own = self.visible_overloads(class.file, self.module(class.file)[shape.constructors].iter().copied());
        let mut found: Few<Sig> = own.into_iter().map(|id| Sig { id: Some(id), ..blank }).collect();
        if found.is_empty() {
            found = self
                .super_signatures(class.file, shape)
                .into_iter()
                .map(|it| Sig { class: Some(class), ..it })
                .collect();
        }
        if found.is_empty() { Few::from([blank]) } else { found }
    }

    /// What `super(…)` calls, with the type arguments that the class gives its base.
    pub(super) fn super_signatures(&mut self, file: FileId, shape: &Shape) -> Few<Sig> {
        let Some(superclass) = shape.superclass else { return Few::new() };
        let base = self.type_of_expr(file, superclass);
        let arguments = self.evaluate_all(file, shape.superclass_arguments, Env::default());
        let mut signatures = self.construct_signatures(base);
        for signature in &mut signatures {
            let given = self.explicit_env(*signature, &arguments);
            let mut bindings = self.bindings(signature.env);
            bindings.iter_mut().for_each(|(_, ty)| *ty = self.substitute(*ty, given));
            *signature = Sig { env: self.extend(given, &bindings), class: None, ..*signature };
        }
        signatures
    }

    /// What `new` gives with these type arguments.
    pub(super) fn instance_type(&mut self, constructor: Ty, arguments: &[Ty]) -> Ty {
        match self.kind(constructor) {
            Kind::Statics(decl) => self.nominal(decl, arguments),
            Kind::External(_) | Kind::Returned(_) => self.external(arguments),
            Kind::Intersection(parts) => {
                let instances = self.items(parts).into_iter().map(|part| self.instance_type(part, arguments));
                let instances: Few<Ty> = instances.filter(|&instance| instance != Ty::ANY).collect();
                if instances.is_empty() { Ty::ANY } else { self.intersection(&instances) }
            }
            _ => self.construct_signatures(constructor).first().map_or(Ty::ANY, |&signature| {
                let (result, env) = (self.return_type(signature), self.explicit_env(signature, arguments));
                self.substitute(result, env)
            }),
        }
    }

    pub(super) fn signature(&self, sig: Sig) -> Option<&'a Signature> {
        Some(&self.module(sig.file)[sig.id?])
    }

    fn generics(&self, sig: Sig) -> (FileId, List<EntityId>) {
        match sig.class {
            Some(class) => (class.file, self.shape_of(class).map(|shape| shape.type_parameters).unwrap_or_default()),
            None => (sig.file, self.signature(sig).map(|it| it.type_parameters).unwrap_or_default()),
        }
    }

    pub(super) fn type_parameters(&self, sig: Sig) -> Few<Decl> {
        let (file, list) = self.generics(sig);
        self.module(file)[list].iter().map(|&entity| Decl { file, entity }).collect()
    }

    pub(super) fn explicit_env(&mut self, sig: Sig, arguments: &[Ty]) -> Env {
        let (file, list) = self.generics(sig);
        let mut bindings = self.bind(file, list, arguments);
        bindings
            .iter_mut()
            .skip(arguments.len())
            .for_each(|(_, default)| *default = self.substitute(*default, sig.env));
        self.env(&bindings)
    }

    pub(super) fn parameters(&self, sig: Sig) -> &'a [EntityId] {
        self.signature(sig).map_or(&[], |signature| &self.module(sig.file)[signature.parameters])
    }

    pub(super) fn has_modifier(&self, sig: Sig, parameter: EntityId, modifier: Modifiers) -> bool {
        self.module(sig.file)[parameter].modifiers.has(modifier)
    }

    pub(super) fn declared_type(&mut self, sig: Sig, entity: EntityId) -> Ty {
        let ty = self.type_of(Decl { file: sig.file, entity });
        self.substitute(ty, sig.env)
    }

    /// The place and the type of `...rest`.
    pub(super) fn rest_parameter(&mut self, sig: Sig) -> Option<(usize, Ty)> {
        let (&last, before) = self.parameters(sig).split_last()?;
        self.has_modifier(sig, last, Modifiers::REST).then(|| (before.len(), self.declared_type(sig, last)))
    }

    pub(super) fn parameter_type(&mut self, sig: Sig, place: usize) -> Option<Ty> {
        self.parameter_type_in(sig, place, Env::default())
    }

    /// `env` fills in the signature's own type parameters.
    pub(super) fn parameter_type_in(&mut self, sig: Sig, place: usize, env: Env) -> Option<Ty> {
        let parameters = self.parameters(sig);
        let rest = (place + 1 >= parameters.len()).then(|| self.rest_parameter(sig)).flatten();
        let ty = match rest {
            Some((_, rest)) => rest,
            None => self.declared_type(sig, *parameters.get(place)?),
        };
        let ty = self.substitute(ty, env);
        Some(match rest {
            Some(_) if self.is_opaque(ty) => ty,
            Some((first, _)) => self.element_at(ty, place - first).unwrap_or(Ty::ANY),
            None => ty,
        })
    }

    /// The parameters from `first` on, as a tuple.
    pub(super) fn parameters_from(&mut self, sig: Sig, first: usize) -> Ty {
        let mut elements = Few::new();
        for (place, &parameter) in self.parameters(sig).iter().enumerate() {
            if self.has_modifier(sig, parameter, Modifiers::REST) {
                let rest = self.declared_type(sig, parameter);
                elements.push(self.intern(Kind::Rest(rest)));
            } else if place >= first {
                elements.push(self.declared_type(sig, parameter));
            }
        }
        self.tuple(&elements)
    }

    pub(super) fn required_count(&self, sig: Sig) -> usize {
        let is_required = |&it: &EntityId| {
            !self.has_modifier(sig, it, Modifiers::OPTIONAL) && !self.has_modifier(sig, it, Modifiers::REST)
        };
        self.parameters(sig).iter().rposition(is_required).map_or(0, |last| last + 1)
    }

    pub(super) fn return_type(&mut self, sig: Sig) -> Ty {
        match (sig.class, sig.id) {
            (Some(class), _) => self.own_type(class),
            (None, Some(id)) => {
                let ty = self.result_of(sig.file, id);
                self.substitute(ty, sig.env)
            }
            (None, None) => Ty::ANY,
        }
    }

    /// A stated predicate, with the type that it tests for.
    pub(super) fn predicate(&mut self, sig: Sig) -> Option<(Predicate, Option<Ty>)> {
        let predicate = self.signature(sig)?.predicate?;
        Some((predicate, predicate.ty.map(|ty| self.evaluate(sig.file, ty, sig.env))))
    }
}
