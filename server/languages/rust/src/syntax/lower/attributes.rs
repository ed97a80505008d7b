//! Attributes of widely used crates whose input is code: test cases, clap's values and serde's paths.

use std::ops::Range;

use cairn_language_api::{Name, ReferenceKind};

use super::{Locals, Lowerer};
use crate::syntax::ir::*;
use crate::syntax::tree::{Fragment, Kind, Node, Tree};
use crate::syntax::{Header, TokenKind};

impl Lowerer<'_> {
    /// Lowers the code in the attribute whose tokens are `attribute`. The names that this leaves pending are not code.
    pub(super) fn lower_attribute_code(&mut self, attribute: Range<usize>) {
        let tokens = self.tokens;
        let Some(opener) = tokens.find(attribute.clone(), "(").filter(|_| !self.around.in_template) else { return };
        let is_on_function = self
            .around
            .item
            .is_some_and(|index| matches!(self.declarations.items[index as usize].kind, ItemKind::Function { .. }));
        let has_only_values = match tokens.text(attribute.start) {
            "case" | "values" | "with" | "test_case" if is_on_function => true,
            "arg" | "clap" | "command" => false,
            "serde" => return tokens.level(tokens.inside(opener)).for_each(|index| self.lower_serde_path(index)),
            _ => return,
        };
        let has_code = |index: usize| {
            tokens.kind(index) == TokenKind::Name && (has_only_values || !matches!(tokens.previous(index), "(" | ","))
        };
        let tree = tokens.inside(opener).any(has_code).then(|| Tree::parse(tokens, Fragment::Expressions(opener)).ok());
        let Some(tree) = tree.flatten().filter(|tree| !tree.has_errors) else { return };
        for argument in tree.root().first().and_then(Node::first).into_iter().flat_map(Node::children) {
            let value = self.get_argument_value(argument);
            if (has_only_values || argument.kind() == Kind::Assignment) && value.kind() != Kind::Literal {
                self.body(None, value);
            }
        }
    }

    /// Lowers the string at `index` if it is the path in an entry such as `default = "config::get_port"`.
    fn lower_serde_path(&mut self, index: usize) {
        let tokens = self.tokens;
        let is_value = tokens.text(index).starts_with('"') && tokens.previous(index) == "=";
        let Some(path) = tokens.string(index).filter(|_| is_value) else { return };
        let last_kind = match tokens.previous(index - 1) {
            "default" | "serialize_with" | "deserialize_with" | "skip_serializing_if" | "getter" => ReferenceKind::Read,
            "from" | "try_from" | "into" | "remote" => ReferenceKind::Type,
            _ => return,
        };
        let is_identifier = |segment: &str| {
            !segment.is_empty() && segment.chars().all(|character| character.is_alphanumeric() || character == '_')
        };
        if !path.split("::").all(is_identifier)
            || self.parameters.contains(&path.split("::").next().unwrap_or_default())
        {
            return;
        }
        self.lowered_strings.insert(index);
        self.body_with(Locals::default(), None, |this| {
            let mut root = Root::Scope;
            let mut segments = Vec::new();
            let mut start = tokens.range(index).start + 1;
            for segment in path.split("::") {
                let range = start..start + segment.len();
                let kind = if range.end + 1 == tokens.range(index).end { last_kind } else { ReferenceKind::Type };
                start = range.end + "::".len();
                match segment {
                    "Self" => root = Root::Type(Box::new(Type::OfSelf)),
                    "crate" | "self" | "super" => segments.push(Word::Bare(Name::new(segment))),
                    _ => segments.push(Word::Used(this.builder.reference(Name::new(segment), kind, range.into()))),
                }
            }
            let path = Path { root, segments: segments.into_iter().map(Segment::bare).collect() };
            match last_kind {
                ReferenceKind::Type => Expr::Cast(Box::new((Expr::Unknown, Type::Path(path)))),
                _ => Expr::Path(path),
            }
        });
    }

    /// rstest passes a future of `ty` to a parameter with `#[future]`, unless it is asked to await it.
    pub(super) fn apply_future_attribute(&self, function: &Header, parameter: Node, ty: Type) -> Type {
        let header = Header::before(
            self.tokens,
            parameter.first_token() - usize::from(self.tokens.previous(parameter.first_token()) == "mut"),
        );
        if !header.named("future").any(|(index, _)| self.tokens.text(index + 1) != "(") || function.has("awt") {
            return ty;
        }
        let output = Argument::Binding(Word::Bare(Name::of("Output")), ty);
        let future = Segment { word: Word::Bare(Name::of("Future")), arguments: [output].into() };
        Type::Bounded([Path { root: Root::Scope, segments: [future].into() }].into())
    }
}
