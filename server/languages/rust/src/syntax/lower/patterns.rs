//! Patterns, and the variables they bind.

use cairn_language_api::ReferenceKind;

use super::Lowerer;
use crate::syntax::ir::*;
use crate::syntax::tree::{Field, Kind, Node};

impl Lowerer<'_> {
    /// A parameter or the left of a `let`, where a name alone is a variable however it is spelled.
    pub(super) fn irrefutable(&mut self, node: Option<Node>) -> Pattern {
        match node {
            Some(name) if name.kind() == Kind::Name => self.binding(name.first_token()),
            _ => self.pattern(node),
        }
    }

    pub(super) fn pattern(&mut self, node: Option<Node>) -> Pattern {
        self.nested(|this| this.known_pattern(node?)).unwrap_or(Pattern::Ignore)
    }

    fn patterns<'n>(&mut self, nodes: impl Iterator<Item = Node<'n>>) -> Box<[Pattern]> {
        nodes.map(|node| self.pattern(Some(node))).collect()
    }

    fn binding(&mut self, token: usize) -> Pattern {
        let mode = match (self.tokens.previous(token.wrapping_sub(1)), self.tokens.previous(token)) {
            _ if self.tokens.text(token) == "_" => return Pattern::Ignore,
            (_, "ref") => Mode::Ref,
            ("ref", "mut") => Mode::RefMut,
            _ => Mode::Move,
        };
        Pattern::Bind(self.bind(token), mode)
    }

    fn known_pattern(&mut self, node: Node) -> Option<Pattern> {
        let tokens = self.tokens;
        Some(match node.kind() {
            // Rust's naming convention tells a variable from a constant or a variant.
            Kind::Name if !tokens.name(node.first_token()).starts_with(char::is_uppercase) => {
                self.binding(node.first_token())
            }
            Kind::Name | Kind::Scoped | Kind::Generic => Pattern::Path(self.path(node, ReferenceKind::Read)?),
            Kind::RestPattern => Pattern::Rest,
            Kind::ReferencePattern => Pattern::Ref(Box::new(self.pattern(node.first()))),
            Kind::TuplePattern if tokens.find(tokens.inside(node.first_token()), ",").is_none() => {
                self.known_pattern(node.first().filter(|only| only.kind() != Kind::RestPattern)?)?
            }
            Kind::TuplePattern => Pattern::Tuple(self.patterns(node.children())),
            Kind::SlicePattern => Pattern::Slice(self.patterns(node.children())),
            Kind::EachPattern => Pattern::Each(self.patterns(node.children())),
            Kind::TupleStructPattern if tokens.text(node.first()?.last_token() + 1) == "!" => return None,
            Kind::TupleStructPattern => {
                let path = self.path(node.first()?, ReferenceKind::Read)?;
                Pattern::TupleStruct(Box::new(path), self.patterns(node.children().skip(1)))
            }
            Kind::StructPattern => {
                let path = self.path(node.first()?, ReferenceKind::Type)?;
                let fields = node.children().filter(|field| field.kind() == Kind::FieldPattern);
                let has_rest = node.children().any(|field| field.kind() == Kind::RestPattern);
                Pattern::Struct(Box::new(path), fields.map(|field| self.field_pattern(field)).collect(), has_rest)
            }
            _ => return None,
        })
    }

    fn field_pattern(&mut self, field: Node) -> (Word, Pattern) {
        let name = field.first_token();
        if self.tokens.text(name + 1) == ":" {
            (self.word(name, ReferenceKind::Read), self.pattern(field.child(Field::Pattern)))
        } else {
            (self.shorthand(name, ReferenceKind::Read), self.binding(name))
        }
    }
}
