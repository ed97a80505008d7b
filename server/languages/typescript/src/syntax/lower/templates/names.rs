//! What a free name stands for in a template, or in a Svelte script.

use cairn_language_api::{Name, ReferenceKind, Span};

use crate::syntax::grammar::Kind;
use crate::syntax::lower::{Lowering, Node};
use crate::syntax::{EntityKind, Expr, ExprId, Meaning, Projection, Site, Spelling};

/// The globals that Vue's compiler lets a template use.
const VUE_GLOBALS: &str = "Infinity undefined NaN isFinite isNaN parseFloat parseInt decodeURI decodeURIComponent \
    encodeURI encodeURIComponent Math Number Date Array Object Boolean String RegExp Map Set JSON Intl BigInt console \
    Error Symbol require arguments";
const RUNES: [&str; 7] = ["$state", "$derived", "$effect", "$props", "$bindable", "$inspect", "$host"];

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(in crate::syntax::lower) enum NameRule {
    #[default]
    Lexical,
    /// `$name` is the value of the store `name`.
    Stores,
    /// A name is a member of `instance`, unless the template declares it: as an entity from `first_local` on. With
    /// `sees_script`, the script's top-level names come before the members.
    Members { instance: ExprId, first_local: usize, sees_script: bool, is_angular: bool },
}

impl<'a> Lowering<'a> {
    pub(in crate::syntax::lower) fn lower_framework_name(&mut self, node: Node<'a>) -> ExprId {
        let value = self.lower_free_name(node.span().of(self.text), node.span());
        if node.kind == Kind::Shorthand
            && let Some(used) = self.uses.last_mut()
        {
            used.shorthand = true;
            if used.span != node.span() {
                used.span = node.span();
                self.add_spelling(node.span(), Spelling::StoreShorthand);
            }
        }
        value
    }

    /// Lowers `name`, which is written at `span`.
    pub(super) fn lower_free_name(&mut self, name: &str, span: Span) -> ExprId {
        let key = Name::new(name);
        let declared = self.look_up(self.scope, key, Meaning::Value);
        match self.name_rule {
            NameRule::Stores if declared.is_none() && self.is_store_subscription(name) => {
                let store = self.name(Span { start: span.start + 1, ..span }, Meaning::Value);
                self.expr(Expr::Projected(Projection::Emitted, store))
            }
            NameRule::Lexical | NameRule::Stores => self.add_respelled_name(key, span),
            NameRule::Members { instance, first_local, sees_script, is_angular } => match declared {
                Some(entity) if entity.index() >= first_local => self.add_respelled_name(key, span),
                Some(entity) if sees_script => {
                    let value = self.add_respelled_name(key, span);
                    let is_called = self.text.as_bytes().get(span.end as usize) == Some(&b'(');
                    let may_be_ref = match self.module[entity].kind {
                        EntityKind::Value { value: Some(value), .. } => {
                            !matches!(self.module[value], Expr::Function(_))
                        }
                        EntityKind::Import { .. } => !is_called,
                        kind => matches!(kind, EntityKind::Value { .. }),
                    };
                    if may_be_ref { self.expr(Expr::Projected(Projection::Unref, value)) } else { value }
                }
                _ if is_angular && name == "$any" => self.expr(Expr::Primitive(crate::syntax::Primitive::Any)),
                _ if !is_angular && VUE_GLOBALS.split(' ').any(|global| global == name) => self.add_external_value(),
                _ => {
                    let member = self.member_expr(instance, key);
                    self.refer(key, ReferenceKind::Read, span, Site::Expr(member));
                    member
                }
            },
        }
    }

    fn is_store_subscription(&self, name: &str) -> bool {
        let Some(store) = name.strip_prefix('$').filter(|store| !store.is_empty() && !store.starts_with('$')) else {
            return false;
        };
        // `let state = $state(…)` calls the rune; an imported `state` is a store.
        let declared = self.look_up(self.scope, Name::new(store), Meaning::Value);
        let is_called = self.text[self.get_span(name).end as usize..].starts_with(['(', '<']);
        let is_store = |kind| match kind {
            EntityKind::Import { .. } => true,
            EntityKind::Value { value: Some(value), .. } => {
                matches!(self.module[value], Expr::Call { .. }) && !self.component.uses_runes
            }
            _ => false,
        };
        !RUNES.contains(&name) || !is_called && declared.is_some_and(|entity| is_store(self.module[entity].kind))
    }

    /// Makes free names members of `instance`, which is also `this`.
    pub(super) fn use_instance(&mut self, instance: Expr, sees_script: bool, is_angular: bool) {
        self.receiver = self.receiving(instance);
        // A name, so that tests on its members narrow them.
        let entity = self.entity(crate::syntax::IMPLICIT_RECEIVER, self.module[self.get_this()].kind);
        let instance = self.name_expr(entity, crate::syntax::IMPLICIT_RECEIVER);
        self.name_rule =
            NameRule::Members { instance, first_local: self.module.entities.len(), sees_script, is_angular };
    }

    fn get_this(&self) -> crate::syntax::EntityId {
        self.receiver.this.expect("`receiving` declares `this`")
    }
}
