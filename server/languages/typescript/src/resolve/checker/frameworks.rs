//! What Vue, Svelte and Angular make of a value: instances of options objects, refs, stores and registered components.

use cairn_language_api::{FileId, Flags, Name};

use super::members::Member;
use super::names::Named;
use super::types::Kind;
use super::{Checker, Decl, Few, Imprecision, Ty};
use crate::resolve::builtins;
use crate::syntax::{
    DEFAULT, EntityKind, Expr, ExprId, Meaning, Module, Origin, Owner, Projection, Registration, get_input_key,
    get_registrant_mark, is_options_object,
};

/// How an option declares members of the instance.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Section {
    Props,
    /// A function that returns the members.
    Factory,
    Getters,
    Values,
}

const SECTIONS: [(Name, Section); 10] = [
    (Name::of("props"), Section::Props),
    (Name::of("setup"), Section::Factory),
    (Name::of("data"), Section::Factory),
    (Name::of("state"), Section::Factory),
    (Name::of("computed"), Section::Getters),
    (Name::of("getters"), Section::Getters),
    (Name::of("methods"), Section::Values),
    (Name::of("actions"), Section::Values),
    (Name::of("filters"), Section::Values),
    (Name::of("inject"), Section::Props),
];
/// The members of every Vue instance and Pinia store, and those that the usual plugins add.
const INSTANCE_MEMBERS: &str = "$attrs $children $createElement $d $data $delete $destroy $dispose $el $emit \
    $forceUpdate $i18n $id $listeners $mount $n $nextTick $off $on $onAction $once $options $parent $patch $props $refs \
    $reset $root $route $router $scopedSlots $set $slots $state $store $style $subscribe $t $tc $te $watch";
/// These lead to the members of the workspace's own components.
const UNTYPED_INSTANCE_MEMBERS: [Name; 6] = [
    Name::of("$children"),
    Name::of("$data"),
    Name::of("$parent"),
    Name::of("$props"),
    Name::of("$refs"),
    Name::of("$root"),
];

impl<'a> Checker<'a> {
    pub(super) fn project_type(&mut self, projection: Projection, operand: Ty) -> Ty {
        self.imprecision |= Imprecision::APPROXIMATE;
        match (projection, self.kind(operand)) {
            (Projection::Unref, _) => self.unwrap_ref(operand),
            (Projection::Emitted, _) => self.map_union(operand, Self::get_emitted_type),
            (Projection::Iterated, _) => match self.element_of(operand) {
                Ty::ANY if self.widened_literal(operand) == Ty::NUMBER => Ty::NUMBER,
                Ty::ANY if operand != Ty::ANY => {
                    self.indexed_value(operand).unwrap_or_else(|| self.union_of_members(operand))
                }
                element => element,
            },
            (Projection::Instance, Kind::Statics(_)) => self.instance_type(operand, &[]),
            (Projection::Instance, _) if self.is_opaque(operand) => operand,
            _ => self.intern(Kind::Projected(projection, operand)),
        }
    }

    fn unwrap_ref(&mut self, ty: Ty) -> Ty {
        let Some(reference) = self.builtin_decl(Name::of("VueRef")) else { return ty };
        self.map_union(ty, |this, part| this.as_instance_of(part, reference).map_or(part, |arguments| arguments[0]))
    }

    fn get_emitted_type(&mut self, source: Ty) -> Ty {
        let Some(subscribe) = self.member(source, Name::of("subscribe")).filter(|member| !member.is_assumed) else {
            return if self.is_opaque(source) || source == Ty::NOTHING {
                self.awaited(source)
            } else {
                self.get_awaited_or_any(source)
            };
        };
        let subscribe = self.type_of_member(subscribe);
        let callback = self.get_first_parameter(subscribe);
        self.get_first_parameter(callback)
    }

    fn get_awaited_or_any(&mut self, promise: Ty) -> Ty {
        Some(self.awaited(promise)).filter(|&value| value != promise).unwrap_or(Ty::ANY)
    }

    fn get_first_parameter(&mut self, function: Ty) -> Ty {
        let signature = self.call_signatures(function).first().copied();
        signature.and_then(|signature| self.parameter_type(signature, 0)).unwrap_or(Ty::ANY)
    }

    fn get_call_result(&mut self, function: Ty) -> Option<Ty> {
        let signature = *self.call_signatures(function).first()?;
        Some(self.return_type(signature))
    }

    /// Returns the member `name` of [`Kind::Projected`].
    pub(super) fn find_projected_member(&mut self, projection: Projection, operand: Ty, name: Name) -> Option<Member> {
        let member = match projection {
            Projection::OptionsProps => return self.find_option_member(operand, name, &SECTIONS[..1]),
            Projection::RuntimeProps => return self.find_section_member(operand, Section::Props, name),
            Projection::Inputs => return Some(self.find_input(operand, name)),
            Projection::SetupScope => self.find_declared_member(operand, name),
            _ => self.find_option_member(operand, name, &SECTIONS),
        };
        member.or_else(|| self.find_auto_import(name)).or_else(|| {
            let is_built_in = INSTANCE_MEMBERS.split(' ').any(|member| Name::new(member) == name);
            let leads_to_components = UNTYPED_INSTANCE_MEMBERS.contains(&name);
            is_built_in.then(|| Member::external(if leads_to_components { Ty::ANY } else { Ty::EXTERNAL }))
        })
    }

    fn find_declared_member(&mut self, ty: Ty, name: Name) -> Option<Member> {
        self.member(ty, name).filter(|member| member.decl.is_some())
    }

    fn find_auto_import(&mut self, name: Name) -> Option<Member> {
        self.ambient.auto_imports.contains(&name).then_some(())?;
        let Named::Decl(decl) = self.global(name, Meaning::Value) else { return None };
        let ty = self.type_of(decl);
        Some(Member { decl: Some(decl), ..Member::external(self.unwrap_ref(ty)) })
    }

    fn get_option(&mut self, options: Ty, name: Name) -> Option<Ty> {
        let member = self.find_declared_member(options, name)?;
        Some(self.type_of_member(member))
    }

    fn find_option_member(&mut self, options: Ty, name: Name, sections: &[(Name, Section)]) -> Option<Member> {
        for &(option, section) in sections {
            if let Some(ty) = self.get_option(options, option)
                && let Some(member) = self.find_section_member(ty, section, name)
            {
                return Some(member);
            }
        }
        let mut bases: Few<Ty> = self.get_option(options, Name::of("extends")).into_iter().collect();
        if let Some(mixins) = self.get_option(options, Name::of("mixins")) {
            bases.extend(self.inner_types(self.kind(mixins)));
        }
        bases.into_iter().rev().find_map(|base| self.step(None, |this| this.find_option_member(base, name, sections)))
    }

    fn find_section_member(&mut self, mut ty: Ty, section: Section, name: Name) -> Option<Member> {
        if section == Section::Factory {
            ty = self.get_call_result(ty).unwrap_or(ty);
        }
        let member = self.find_declared_member(ty, name)?;
        let known = match (section, member.decl) {
            (Section::Values, _) | (_, None) => return Some(member),
            (Section::Props, Some(prop)) => self.get_prop_type(prop),
            (Section::Factory, _) => {
                let value = self.type_of_member(member);
                let value = self.widened_literal(value);
                if value == Ty::NOTHING { Ty::ANY } else { self.unwrap_ref(value) }
            }
            (Section::Getters, _) => {
                let value = self.type_of_member(member);
                let getter = self.get_option(value, Name::of("get")).unwrap_or(value);
                self.get_call_result(getter).unwrap_or(Ty::ANY)
            }
        };
        Some(Member { known: Some(known), optional: section == Section::Props, ..member })
    }

    /// Returns the type of a prop that is declared as `String`, `Object as PropType<T>` or `{ type: … }`.
    fn get_prop_type(&mut self, prop: Decl) -> Ty {
        let module = self.module(prop.file);
        let EntityKind::Value { value: Some(value), .. } = module[prop.entity].kind else { return Ty::ANY };
        match module[value] {
            Expr::Object(shape) => module
                .find(module[shape].members, Name::of("type"))
                .map_or(Ty::ANY, |entity| self.step(Ty::ANY, |this| this.get_prop_type(prop.beside(entity)))),
            Expr::Name { entity, .. } if module[entity].name == Name::of("String") => Ty::STRING,
            Expr::Name { entity, .. } if module[entity].name == Name::of("Number") => Ty::NUMBER,
            Expr::Name { entity, .. } if module[entity].name == Name::of("Boolean") => Ty::BOOLEAN,
            _ => {
                let ty = self.type_of_expr(prop.file, value);
                let stated = self.as_builtin(ty, Name::of("VuePropType"));
                match (stated, self.kind(ty)) {
                    (Some(arguments), _) => arguments[0],
                    (None, Kind::Statics(class)) if class.file != builtins::FILE => self.instance_type(ty, &[]),
                    (None, Kind::Function(..)) => self.get_call_result(ty).unwrap_or(Ty::ANY),
                    _ => Ty::ANY,
                }
            }
        }
    }

    /// An attribute that is no input of the element's component may be one of a directive, or else is the DOM's.
    fn find_input(&mut self, instance: Ty, name: Name) -> Member {
        if let Some(input) = self.find_declared_member(instance, name).filter(|&member| self.is_input(member)) {
            return input;
        }
        for (file, registration) in self.list_registrations(get_input_key(name)) {
            let directive = self.type_of_expr(file, registration.value);
            if let Some(input) = self.find_declared_member(directive, name).filter(|&member| self.is_input(member)) {
                return Member { is_assumed: true, ..input };
            }
        }
        Member::external(Ty::EXTERNAL)
    }

    /// Whether the member has a decorator, or is the result of `input()`, `model()` or `output()`.
    fn is_input(&self, member: Member) -> bool {
        let Some(decl) = member.decl else { return false };
        let module = self.module(decl.file);
        let mut symbols = module.namesakes(decl.entity).filter_map(|entity| self.symbol(decl.beside(entity)));
        if symbols.any(|symbol| self.sources.symbol(symbol).flags.has(Flags::DECORATED)) {
            return true;
        }
        let EntityKind::Value { value: Some(value), .. } = module[decl.entity].kind else { return false };
        let Expr::Call { mut callee, .. } = module[value] else { return false };
        if let Expr::Member { object, .. } = module[callee] {
            callee = object;
        }
        let factories = ["input", "model", "output", "outputFromObservable"].map(Name::new);
        matches!(module[callee], Expr::Name { entity, .. } if factories.contains(&module[entity].name))
    }

    /// Returns the registrations of `key`, in path order.
    fn list_registrations(&mut self, key: Name) -> Few<(FileId, &'a Registration)> {
        let mut registrations = Few::new();
        for file in self.sources.files_mentioning(get_registrant_mark(key)) {
            self.reads.insert(file);
            let all = self.resolver.module(self.sources, file).map_or(&[][..], Module::get_registrations);
            registrations.extend(all.iter().filter(|entry| entry.key == key).map(|entry| (file, entry)));
        }
        registrations
    }

    /// Returns the expression that a tag in `file` stands for. Of several registrations, the nearest file's wins.
    fn find_registered_value(&mut self, file: FileId, key: Name, local: Option<ExprId>) -> Option<(FileId, ExprId)> {
        if let Some(local) = local {
            return Some((file, local));
        }
        let sources = self.sources;
        let count_shared_directories = |other: FileId| {
            let pairs = sources.file(file).path.split('/').zip(sources.file(other).path.split('/'));
            pairs.take_while(|(own, other)| own == other).count()
        };
        let registrations = self.list_registrations(key).into_iter().rev();
        registrations
            .max_by_key(|&(other, _)| count_shared_directories(other))
            .map(|(other, entry)| (other, entry.value))
    }

    pub(super) fn find_registered(&mut self, file: FileId, key: Name, local: Option<ExprId>) -> Named {
        let Some((file, mut value)) = self.find_registered_value(file, key, local) else { return Named::Unknown };
        let module = self.module(file);
        // `defineAsyncComponent(() => import("./Card.vue"))`.
        if let Expr::Call { arguments, .. } = module[value]
            && let [loader] = module[arguments]
        {
            value = loader;
        }
        if let Expr::Function(loader) = module[value]
            && let [result] = module[module[loader].results]
            && let Expr::Promise(imported) = module[result]
        {
            value = imported;
        }
        match module[value] {
            Expr::Import(from) => self.import(file, from, Some(DEFAULT), Meaning::Value),
            Expr::Name { .. } | Expr::Member { .. } | Expr::Class(_) => self.dotted_expr(file, value, Meaning::Value),
            _ => Named::External,
        }
    }

    /// A tag that nothing registers is taken for a dependency's, so that its attributes are no open questions.
    pub(super) fn get_registered_type(&mut self, file: FileId, key: Name, local: Option<ExprId>) -> Ty {
        match (self.find_registered(file, key, local), local) {
            (Named::Unknown, None) => Ty::EXTERNAL,
            (named, _) => self.type_of_named(named),
        }
    }

    /// Returns the instances of the components whose template is `file`. With none, it is another engine's template.
    pub(super) fn get_owner_type(&mut self, file: FileId, key: Name) -> Ty {
        let mut owners = Few::new();
        for (owner, registration) in self.list_registrations(key) {
            if registration.template.and_then(|path| self.resolver.imported_file(self.sources, owner, path))
                == Some(file)
            {
                owners.push(self.type_of_expr(owner, registration.value));
            }
        }
        if owners.is_empty() { Ty::EXTERNAL } else { self.union(&owners) }
    }

    /// Returns `this` in a method of `object`, if that is an options object or lies within one.
    pub(super) fn find_options_this(&mut self, file: FileId, object: ExprId) -> Option<Ty> {
        let module = self.module(file);
        // `computed: { name: { get() {} } }` is two objects deep.
        let mut objects = std::iter::successors(Some(object), |&inner| get_enclosing_object(module, inner)).take(3);
        let options = objects.find(|&object| is_options(module, object))?;
        let expected = self.expected_type(file, options).map(|expected| self.kind(expected));
        if matches!(expected, Some(Kind::Nominal(decl, _)) if decl.file != builtins::FILE) {
            return None;
        }
        let options = self.type_of_expr(file, options);
        Some(self.project_type(Projection::Instance, options))
    }

    /// Whether `key` is an option such as `mounted`, whose name the framework decides.
    pub(super) fn is_option_key(&self, key: Decl) -> bool {
        let module = self.module(key.file);
        get_literal_of_key(module, key.entity).is_some_and(|object| is_options(module, object))
    }

    /// Returns the instance whose member `key` names, if it is a key of a `watch` section.
    pub(super) fn find_watched_instance(&mut self, key: Decl) -> Option<Ty> {
        let module = self.module(key.file);
        let section = get_literal_of_key(module, key.entity)?;
        let Some(crate::syntax::Context::Property(option)) = module.context(section) else { return None };
        (module[option].name == Name::of("watch")).then_some(())?;
        self.find_options_this(key.file, get_literal_of_key(module, option)?)
    }
}

fn get_literal_of_key(module: &Module, key: crate::syntax::EntityId) -> Option<ExprId> {
    let Owner::Members(shape) = module[module[key].table?].owner else { return None };
    let Origin::Literal(object) = module[shape].origin else { return None };
    Some(object)
}

fn get_enclosing_object(module: &Module, object: ExprId) -> Option<ExprId> {
    let Some(crate::syntax::Context::Property(key)) = module.context(object) else { return None };
    get_literal_of_key(module, key)
}

fn is_options(module: &Module, object: ExprId) -> bool {
    let Expr::Object(shape) = module[object] else { return false };
    let find_key = |name: &str| {
        let kind = module[module.find(module[shape].members, Name::new(name))?].kind;
        Some(matches!(kind, EntityKind::Value { value: Some(value), .. } if matches!(module[value], Expr::Object(_))))
    };
    module.framework.as_ref().is_some_and(|facts| facts.options == Some(object)) || is_options_object(find_key)
}
