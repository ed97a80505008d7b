//! JSDoc types in JavaScript, lowered as the annotations that they stand for.
//!
//! A comment is pending from where the cursor passes it until the next one. The declaration after it takes the tags
//! that it understands; the types of the other tags are still references.

mod tags;

use cairn_language_api::{Name, ReferenceKind, Span, SymbolIndex, SymbolKind};

use self::tags::Tag;
use super::fragments::{STATEMENTS, Wrapper};
use super::patterns::UNTYPED;
use super::scopes::{FILE, Role};
use super::symbols::Head;
use super::{Few, Lowering, Node};
use crate::syntax::{
    EntityId, EntityKind, Expr, List, Modifiers, Origin, Primitive, ShapeId, Signature, Site, Type, TypeId,
};

const TYPE: Wrapper = ("let _:", "\n");
/// The tags whose braces hold a type. Those of other tags hold prose.
const TYPED_TAGS: &str = "arg argument augments enum exception extends implements param prop property return returns \
    satisfies this throws type yield yields";

pub(super) struct Doc<'a> {
    /// The offset of the token after the comment.
    target: u32,
    container: Option<SymbolIndex>,
    tags: Vec<Tag<'a>>,
}

/// What a comment says about a function.
#[derive(Default)]
pub(super) struct DocSignature {
    pub type_parameters: List<EntityId>,
    parameters: Vec<DocParameter>,
    pub returns: Option<TypeId>,
    pub this: Option<TypeId>,
    /// From `@type`, the type of the whole function.
    pub function_type: Option<TypeId>,
}

#[derive(Clone, Copy)]
pub(super) struct DocParameter {
    name: Name,
    pub annotation: Option<TypeId>,
    pub is_optional: bool,
    is_rest: bool,
}

impl DocSignature {
    /// A pattern has no `name`, and is matched by its `index`.
    pub fn find_parameter(&self, name: Option<Name>, index: usize) -> Option<DocParameter> {
        match name {
            Some(name) => self.parameters.iter().find(|parameter| parameter.name == name).copied(),
            None => self.parameters.get(index).copied(),
        }
    }
}

impl<'a> Lowering<'a> {
    /// Reads `node` if it is a JSDoc comment.
    pub(super) fn read_doc_comment(&mut self, node: Node<'a>) {
        let target = (self.text.len() - self.text[node.span().end as usize..].trim_start().len()) as u32;
        let Some(comment) = self.text_of(node).strip_circumfix("/**", "*/") else {
            // Another comment may stand between a JSDoc comment and its declaration.
            self.doc.iter_mut().filter(|doc| doc.target == node.start()).for_each(|doc| doc.target = target);
            return;
        };
        self.flush_doc();
        let mut tags = tags::parse_tags(comment);
        for tag in tags.iter().filter(|tag| tag.keyword == "import") {
            self.lower_import_tag(tag);
        }
        let is_definition = |tag: &Tag| matches!(tag.keyword, "typedef" | "callback");
        if let Some(first) = tags.iter().position(is_definition) {
            let templates: Vec<Tag> = tags.iter().copied().filter(|tag| tag.keyword == "template").collect();
            for definition in tags.split_off(first).chunk_by(|_, next| !is_definition(next)) {
                self.lower_type_definition(definition, &templates, node);
            }
        }
        self.doc = Some(Doc { target, container: self.builder.container, tags });
    }

    /// Lowers the types of the pending comment that no declaration took.
    pub(super) fn flush_doc(&mut self) {
        let Some(doc) = self.doc.take() else { return };
        let container = std::mem::replace(&mut self.builder.container, doc.container);
        for tag in doc.tags.iter().filter(|tag| TYPED_TAGS.split(' ').any(|keyword| keyword == tag.keyword)) {
            self.lower_tag_type(tag);
        }
        self.builder.container = container;
    }

    /// Removes and returns the tags that satisfy `predicate`, if the pending comment documents the code at `start`:
    /// only a head such as `export const f =` may stand between them.
    fn take_tags(&mut self, start: u32, predicate: impl Fn(&Tag) -> bool) -> Vec<Tag<'a>> {
        const MAX_HEAD_BYTES: usize = 200;
        let Some(doc) = self.doc.as_mut().filter(|doc| doc.target <= start) else { return Vec::new() };
        let head = Span { start: doc.target, end: start }.of(self.text);
        let code = head.trim_end();
        let ends_statement =
            || code.len() < head.len() && head[code.len()..].contains('\n') && !code.ends_with(['=', ':']);
        if head.len() > MAX_HEAD_BYTES || code.contains(['{', '}', '(', '[', ';', ',', '\n']) || ends_statement() {
            return Vec::new();
        }
        doc.tags.extract_if(.., |tag| predicate(tag)).collect()
    }

    /// Returns the `@type` of the declaration at `start`.
    pub(super) fn take_doc_type(&mut self, start: u32) -> Option<TypeId> {
        self.doc.as_ref()?;
        let tag = *self.take_tags(start, |tag| tag.keyword == "type").first()?;
        self.lower_tag_type(&tag)
    }

    /// Lowers `/** @type {T} */ (value)`, if `node` is that.
    pub(super) fn lower_doc_cast(&mut self, node: Node<'a>) -> Option<crate::syntax::ExprId> {
        self.doc.as_ref().filter(|doc| doc.target == node.start())?;
        let is_cast = |tag: &Tag| tag.keyword == "type" && tag.type_text != Some("const");
        let tag = *self.take_tags(node.start(), is_cast).first()?;
        let ty = self.lower_tag_type(&tag)?;
        let value = self.last_expression();
        self.expect(value, crate::syntax::Context::Type(ty));
        Some(self.expr(Expr::Typed(ty)))
    }

    /// Is called in the scope of the function at `start`, once its symbol is the container.
    pub(super) fn take_doc_signature(&mut self, start: u32) -> Option<DocSignature> {
        self.doc.as_ref()?;
        let is_taken = |tag: &Tag| {
            tag.is_parameter() || matches!(tag.keyword, "template" | "return" | "returns" | "this" | "type")
        };
        let tags = self.take_tags(start, is_taken);
        (!tags.is_empty()).then(|| self.lower_doc_signature(&tags))
    }

    fn lower_doc_signature(&mut self, tags: &[Tag<'a>]) -> DocSignature {
        let mut signature = DocSignature { type_parameters: self.declare_templates(tags), ..DocSignature::default() };
        for tag in tags {
            match tag.keyword {
                "return" | "returns" => signature.returns = self.lower_tag_type(tag),
                "this" => signature.this = self.lower_tag_type(tag),
                "type" => signature.function_type = self.lower_tag_type(tag),
                _ if tag.is_parameter() => {
                    let is_rest = tag.type_text.is_some_and(|text| text.starts_with("..."));
                    let element = self.lower_tag_type(tag);
                    let annotation = element.map(|ty| if is_rest { self.module.add(Type::Array(ty)) } else { ty });
                    // `options.size` describes a property, whose type is only a reference here.
                    if !tag.get_name().contains('.') {
                        let name = Name::new(tag.get_name());
                        signature.parameters.push(DocParameter {
                            name,
                            annotation,
                            is_optional: tag.is_optional(),
                            is_rest,
                        });
                    }
                }
                _ => {}
            }
        }
        signature
    }

    /// Applies `@template`, `@extends` and `@implements` to the class at `start`, in whose scope it is called.
    pub(super) fn apply_class_doc(&mut self, start: u32, shape: ShapeId, supertypes: &mut Few<TypeId>) {
        let tags =
            self.take_tags(start, |tag| matches!(tag.keyword, "template" | "extends" | "augments" | "implements"));
        if tags.is_empty() {
            return;
        }
        self.module[shape].type_parameters = self.declare_templates(&tags);
        for tag in tags.iter().filter(|tag| tag.keyword != "template") {
            let Some(ty) = self.lower_tag_type(tag) else { continue };
            if tag.keyword == "implements" {
                self.reclassify(Site::Type(ty), ReferenceKind::Inherit);
                supertypes.push(ty);
            } else if let Type::Named { arguments, .. } | Type::Qualified { arguments, .. } = self.module[ty] {
                self.module[shape].superclass_arguments = arguments;
            }
        }
    }

    /// `@template {Constraint} T, U`.
    fn declare_templates(&mut self, tags: &[Tag<'a>]) -> List<EntityId> {
        let mut parameters = Few::new();
        for tag in tags.iter().filter(|tag| tag.keyword == "template") {
            let mut constraint = self.lower_tag_type(tag);
            for rest in tag.rest.trim_start_matches("const ").split(',').map(str::trim_start) {
                let name = Tag { rest, ..*tag }.get_name();
                let outer = self.innermost_type_parameter;
                let kind = EntityKind::TypeParameter { constraint: constraint.take(), default: None, outer };
                let parameter = self.declare(self.scope, Name::new(name), kind);
                parameters.push(*self.innermost_type_parameter.insert(parameter));
                if name != rest.trim_end() && !rest.starts_with('[') {
                    break;
                }
            }
        }
        self.module.list(&parameters)
    }

    fn lower_tag_type(&mut self, tag: &Tag<'a>) -> Option<TypeId> {
        let text = tag.type_text?;
        let primitive = match text {
            "string" => Some(Primitive::String),
            "number" => Some(Primitive::Number),
            "boolean" => Some(Primitive::Boolean),
            "void" => Some(Primitive::Nothing),
            // In JavaScript these say nothing about the members.
            "*" | "any" | "object" | "Object" | "const" | "" => Some(Primitive::Any),
            _ => None,
        };
        if let Some(primitive) = primitive {
            return Some(self.primitive_type(primitive));
        }
        let span = self.get_span(text);
        let code = tags::rewrite_closure_type(&tags::blank_margins(text));
        let root = self.parse_fragment(span.start, &code, TYPE);
        let root = root.or_else(|| self.parse_fragment(span.start, &tags::blank_margins(text), TYPE));
        // A pending comment belongs to the code around the fragment.
        let doc = self.doc.take();
        let ty = root.and_then(|root| self.read_fragment(root, &[0, 0, 1], |this, _| this.last_type()));
        self.doc = doc;
        if ty.is_none() {
            self.add_unparsed_names(span);
        }
        ty
    }

    /// `@import { Name } from "specifier"`.
    fn lower_import_tag(&mut self, tag: &Tag<'a>) {
        let Some(quote) = tag.rest.match_indices(['"', '\'']).nth(1) else { return };
        let span = Span { start: self.get_span(tag.keyword).start, end: self.get_span(quote.1).end };
        let Some(root) = self.parse_fragment(span.start, &tags::blank_margins(span.of(self.text)), STATEMENTS) else {
            return self.add_unparsed_names(span);
        };
        let scope = std::mem::replace(&mut self.scope, FILE);
        let is_module = self.is_module;
        self.read_fragment(root, &[], |this, _| this.statements());
        self.is_module = is_module;
        self.scope = scope;
    }

    /// `@typedef` with its `@property` tags, or `@callback` with its signature. A module exports those at its top level.
    fn lower_type_definition(&mut self, tags: &[Tag<'a>], templates: &[Tag<'a>], comment: Node<'a>) {
        let [definition, members @ ..] = tags else { return };
        if !crate::syntax::is_identifier(definition.get_name()) {
            return tags.iter().for_each(|tag| _ = self.lower_tag_type(tag));
        }
        let container = self.builder.container;
        let span = Span { start: self.get_span(definition.keyword).start - 1, end: self.get_tag_end(tags) };
        let head = Head { is_exported: self.is_at_top(), span, signature_start: span.start, ..self.head(comment) };
        let entity = self.declare_symbol(self.get_span(definition.get_name()), SymbolKind::TypeAlias, UNTYPED, head);
        self.module[entity].kind = self.scoped(Role::Block, |this| {
            let parameters = this.declare_templates(templates);
            let is_property = |tag: &&Tag| matches!(tag.keyword, "property" | "prop");
            let properties: Vec<Tag> = members.iter().filter(is_property).copied().collect();
            let body = match definition.keyword {
                "callback" => Some(this.lower_callback(members)),
                _ if properties.is_empty() => this.lower_tag_type(definition),
                _ => Some(this.lower_doc_properties(&properties, comment)),
            };
            let body = body.or_else(|| this.lower_tag_type(members.iter().find(|tag| tag.keyword == "type")?));
            EntityKind::TypeAlias { parameters, body: body.unwrap_or_else(|| this.primitive_type(Primitive::Any)) }
        });
        self.builder.container = container;
    }

    fn get_tag_end(&self, tags: &[Tag<'a>]) -> u32 {
        let is_margin = |letter: char| letter.is_whitespace() || letter == '*';
        tags.last().map_or(0, |tag| self.get_span(tag.rest.trim_end_matches(is_margin)).end)
    }

    fn lower_doc_properties(&mut self, properties: &[Tag<'a>], comment: Node<'a>) -> TypeId {
        let shape = self.new_shape(Origin::Type);
        let container = self.builder.container;
        for tag in properties {
            if !crate::syntax::is_identifier(tag.get_name()) {
                self.lower_tag_type(tag);
                continue;
            }
            let name = self.get_span(tag.get_name());
            let span = Span { start: self.get_span(tag.keyword).start - 1, end: self.get_tag_end(&[*tag]) };
            let head = Head { is_exported: true, span, signature_start: span.start, ..self.head(comment) };
            let symbol = self.open_symbol(name, SymbolKind::Field, head);
            let kind = EntityKind::Value { annotation: self.lower_tag_type(tag), value: None };
            let property = self.declare(self.scope_of(self.module[shape].members), self.name_at(name), kind);
            self.module[property].symbol = Some(symbol);
            self.module[property].modifiers = Modifiers::NONE.with(Modifiers::OPTIONAL, tag.is_optional());
            self.builder.container = container;
        }
        self.module.add(Type::Object(shape))
    }

    fn lower_callback(&mut self, tags: &[Tag<'a>]) -> TypeId {
        let outer = self.innermost_type_parameter;
        let tags: Vec<Tag> = tags.iter().copied().filter(|tag| tag.keyword != "template").collect();
        let doc = self.lower_doc_signature(&tags);
        let declare = |parameter: &DocParameter| {
            let entity =
                self.entity(parameter.name, EntityKind::Value { annotation: parameter.annotation, value: None });
            let modifiers = Modifiers::NONE.with(Modifiers::OPTIONAL, parameter.is_optional);
            self.module[entity].modifiers = modifiers.with(Modifiers::REST, parameter.is_rest);
            entity
        };
        let parameters: Few<EntityId> = doc.parameters.iter().map(declare).collect();
        let parameters = self.module.list(&parameters);
        let signature = Signature { outer, parameters, returns: doc.returns, this: doc.this, ..Signature::default() };
        let signature = self.module.add(signature);
        self.module.add(Type::Function(signature))
    }
}
