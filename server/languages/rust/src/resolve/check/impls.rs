//! Compares an impl's members with those of its trait.

use cairn_language_api::{Certainty, Code, Name, Span};

use super::{Checker, Problem, Site, format_count};
use crate::resolve::context::ItemId;
use crate::resolve::ty::{Bound, Head, Ty};
use crate::syntax::{ItemFlags, ItemKind};

/// The required members of standard traits. The model has no bodies, and so does not tell them from provided ones.
#[rustfmt::skip]
const REQUIRED_MEMBERS: &[(&str, &[&str])] = &[
    ("Add", &["Output", "add"]), ("AsMut", &["as_mut"]), ("AsRef", &["as_ref"]), ("BitAnd", &["Output", "bitand"]),
    ("BitOr", &["Output", "bitor"]), ("BitXor", &["Output", "bitxor"]), ("Borrow", &["borrow"]),
    ("BorrowMut", &["borrow_mut"]), ("BufRead", &["fill_buf", "consume"]), ("Clone", &["clone"]), ("Debug", &["fmt"]),
    ("Default", &["default"]), ("Deref", &["Target", "deref"]), ("DerefMut", &["deref_mut"]), ("Display", &["fmt"]),
    ("Div", &["Output", "div"]), ("DoubleEndedIterator", &["next_back"]), ("Extend", &["extend"]), ("From", &["from"]),
    ("FromIterator", &["from_iter"]), ("FromStr", &["Err", "from_str"]), ("Future", &["Output", "poll"]),
    ("Hash", &["hash"]), ("Index", &["Output", "index"]), ("IndexMut", &["index_mut"]), ("Into", &["into"]),
    ("IntoFuture", &["Output", "IntoFuture", "into_future"]), ("IntoIterator", &["Item", "IntoIter", "into_iter"]),
    ("Iterator", &["Item", "next"]), ("Mul", &["Output", "mul"]), ("Neg", &["Output", "neg"]),
    ("Not", &["Output", "not"]), ("Ord", &["cmp"]), ("PartialEq", &["eq"]), ("PartialOrd", &["partial_cmp"]),
    ("Read", &["read"]), ("Rem", &["Output", "rem"]), ("Seek", &["seek"]), ("Shl", &["Output", "shl"]),
    ("Shr", &["Output", "shr"]), ("Sub", &["Output", "sub"]), ("ToOwned", &["Owned", "to_owned"]),
    ("TryFrom", &["Error", "try_from"]), ("TryInto", &["Error", "try_into"]),
    // `io::Write` and `fmt::Write`, each of which declares only its own.
    ("Write", &["write", "flush", "write_str"]),
];

/// The required methods of standard traits that the model lacks.
#[rustfmt::skip]
const UNMODELLED_REQUIRED_METHODS: &[(&str, &str)] = &[
    ("AddAssign", "add_assign"), ("BitAndAssign", "bitand_assign"), ("BitOrAssign", "bitor_assign"),
    ("BitXorAssign", "bitxor_assign"), ("DivAssign", "div_assign"), ("Drop", "drop"), ("LowerHex", "fmt"),
    ("MulAssign", "mul_assign"), ("RemAssign", "rem_assign"), ("SubAssign", "sub_assign"), ("UpperHex", "fmt"),
];

impl Checker<'_> {
    pub(super) fn check_trait_impl(&mut self, site: Site, id: ItemId) {
        let context = self.context;
        let Some(bound) = &context.signature(id).implemented else { return };
        self.check_unmodelled_trait(site, id, bound.head);
        let Head::Item(trait_id) = &bound.head else { return };
        if !context.is_built_with(*trait_id, site) {
            return;
        }
        self.check_required_members(site, id, *trait_id);
        for (member, item) in context
            .members(id)
            .filter(|&(member, item)| item.symbol.is_some() && !context.is_generated(member) && !item.in_template)
        {
            let site = self.get_item_site(member);
            let declarations: Vec<ItemId> = context.members_named(*trait_id, item.name).collect();
            match declarations[..] {
                [] if !trait_id.is_standard() => self.report_undeclared_member(site, member, *trait_id),
                [declaration] if context.is_built_with(declaration, site) => {
                    self.compare_signatures(site, member, declaration, bound);
                }
                _ => {}
            }
        }
    }

    fn check_unmodelled_trait(&mut self, site: Site, id: ItemId, implemented: Head) {
        let context = self.context;
        let trait_name = match implemented {
            Head::Extern(name) => name,
            Head::Item(trait_id) if trait_id.is_standard() => context.item(trait_id).name,
            _ => return,
        };
        if let Some((name, method)) = UNMODELLED_REQUIRED_METHODS.iter().find(|(name, _)| Name::new(name) == trait_name)
            && context.member(id, Name::new(method)).is_none()
            && !context.has_unexpanded_members(id)
            && !context.may_be_rewritten(id)
            && !site.is_in_macro
        {
            let message = format!("the impl lacks the required member `{name}::{method}`");
            self.report(
                site,
                Problem::new(Code::MissingMember, self.source.item_locations[id.index as usize].span, message),
            );
        }
    }

    fn is_required(&self, trait_id: ItemId, member: ItemId) -> bool {
        let context = self.context;
        if !trait_id.is_standard() {
            // The macro whose input it is may give it a body.
            return !context.has_flag(member, ItemFlags::HAS_DEFINITION) && !context.is_macro_input(member);
        }
        let entry = REQUIRED_MEMBERS.iter().find(|(name, _)| Name::new(name) == context.item(trait_id).name);
        entry.is_some_and(|(_, members)| members.iter().any(|name| Name::new(name) == context.item(member).name))
    }

    fn check_required_members(&mut self, site: Site, id: ItemId, trait_id: ItemId) {
        let context = self.context;
        let may_have_more = context.has_unexpanded_members(id) || context.has_flag(id, ItemFlags::MACRO_ATTRIBUTE);
        if context.item(id).in_template && (may_have_more || self.has_metavariable_members(id)) {
            return;
        }
        // An unsized type need not implement a method that is `where Self: Sized`.
        let is_sized = context.signature(id).ty.item().is_some_and(|ty| context.item(ty).name != Name::of("str"));
        let needs_sized = |member: ItemId| {
            context.signature(member).predicates.iter().any(|(_, bound)| bound.head == Head::Extern(Name::of("Sized")))
        };
        for (member, item) in context.members(trait_id) {
            if context.member(id, item.name).is_none()
                && self.is_required(trait_id, member)
                // The macro may add a body to a member in its input.
                && !context.is_macro_input(member)
                && context.is_built_with(member, site)
                && (is_sized || !needs_sized(member))
                && !(may_have_more && trait_id.is_standard())
            {
                let message = format!("the impl lacks the required member `{}`", context.format_item(member));
                let problem =
                    Problem::new(Code::MissingMember, self.source.item_locations[id.index as usize].span, message)
                        .caused_by(trait_id)
                        .certain_if(!item.flags.contains(ItemFlags::CONDITIONAL));
                self.report(
                    site,
                    problem.at_most(if may_have_more { Certainty::Possible } else { Certainty::Certain }),
                );
            }
        }
    }

    /// Returns `true` if the impl `id` in a template takes members or their names from a macro or its input.
    fn has_metavariable_members(&self, id: ItemId) -> bool {
        let tokens = self.tokens;
        let closer = tokens.at(self.source.item_locations[id.index as usize].span.end as usize - 1);
        tokens.level(tokens.partner(closer) + 1..closer).any(|index| match tokens.text(index) {
            "$" => matches!(tokens.previous(index), "{" | "}" | ";" | "]" | "fn" | "type" | "const"),
            text => text == "!",
        })
    }

    fn report_undeclared_member(&mut self, site: Site, member: ItemId, trait_id: ItemId) {
        let context = self.context;
        let message = format!("`{}` has no member `{}`", context.format_name(trait_id), context.format_name(member));
        let problem =
            Problem::new(Code::UndefinedName, self.source.item_locations[member.index as usize].span, message);
        let is_open = context.has_unexpanded_members(trait_id) || context.has_flag(member, ItemFlags::MACRO_ATTRIBUTE);
        let certainty = if is_open { Certainty::Possible } else { Certainty::Certain };
        self.report(site, problem.caused_by(trait_id).certain_if(!context.may_be_rewritten(member)).at_most(certainty));
    }

    fn compare_signatures(&mut self, site: Site, member: ItemId, declaration: ItemId, bound: &Bound) {
        if let Some((span, difference)) = self.find_signature_difference(member, declaration, bound) {
            let message = format!("`{}` {difference}", self.context.format_item(declaration));
            let problem = Problem::new(Code::MissingMember, span, message).caused_by(declaration);
            self.report(site, problem.certain_if(!self.context.may_be_rewritten(member)));
        }
    }

    /// Returns the first part of `member` that does not match the trait's `declaration`, and a description.
    fn find_signature_difference(&self, member: ItemId, declaration: ItemId, bound: &Bound) -> Option<(Span, String)> {
        let context = self.context;
        let location = &self.source.item_locations[member.index as usize];
        let (actual, expected) = (context.signature(member), context.signature(declaration));
        let self_type = context.signature(context.owner(member)?).ty.clone();
        let arguments: Vec<Ty> = [self_type].into_iter().chain(bound.arguments.iter().cloned()).collect();
        let compare_types = |actual: &Ty, expected: &Ty, role: &str, span: Span| {
            let expected = expected.substitute(&arguments);
            (!declaration.is_standard() && context.are_types_different(actual, &expected)).then(|| {
                let [actual, expected] = [actual, &expected].map(|ty| context.format_type(ty));
                (span, format!("{role} `{expected}`, but the impl has `{actual}`"))
            })
        };
        let (
            &ItemKind::Function { has_self, is_async, .. },
            &ItemKind::Function { has_self: expects_self, is_async: expects_async, .. },
        ) = (&context.item(member).kind, &context.item(declaration).kind)
        else {
            let is_constant = matches!(context.item(member).kind, ItemKind::Constant(_));
            return compare_types(&actual.ty, &expected.ty, "has the type", location.span).filter(|_| is_constant);
        };
        if has_self != expects_self {
            let difference =
                if expects_self { "takes `self`, but the impl does not" } else { "takes no `self`, but the impl does" };
            return Some((location.span, difference.to_owned()));
        }
        if [member, declaration].iter().any(|&id| context.has_flag(id, ItemFlags::VARIABLE_ARITY)) {
            return None;
        }
        if actual.parameters.len() != expected.parameters.len() {
            let expected = format_count(expected.parameters.len(), "parameter");
            let span = location.parameters.first().copied().unwrap_or(location.span);
            return Some((span, format!("has {expected}, but the impl has {}", actual.parameters.len())));
        }
        let mut parameters = actual.parameters.iter().zip(expected.parameters.iter()).zip(&location.parameters);
        let parameter =
            parameters.find_map(|((actual, expected), &span)| compare_types(actual, expected, "takes", span));
        parameter.or_else(|| match (is_async, expects_async) {
            _ if [member, declaration].iter().any(|&id| context.has_flag(id, ItemFlags::BLOCKS_ON_BODY)) => None,
            (false, true) if context.is_never_future(&actual.ty) => {
                Some((location.span, "is `async`, but the impl is not".to_owned()))
            }
            (true, false) if context.is_never_future(&expected.ty) => {
                Some((location.span, "is not `async`, but the impl is".to_owned()))
            }
            (true, true) | (false, false) => {
                compare_types(&actual.ty, &expected.ty, "returns", location.result.unwrap_or(location.span))
            }
            _ => None,
        })
    }
}
