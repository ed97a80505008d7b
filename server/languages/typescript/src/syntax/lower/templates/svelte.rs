//! The elements of Svelte and Astro, whose attributes hold code in braces, and Svelte's blocks.

use cairn_language_api::{Name, Span};

use super::{Frame, Walk};
use crate::syntax::lower::Lowering;
use crate::syntax::lower::objects::Open;
use crate::syntax::markup::{Attribute, Element, split_top_level};
use crate::syntax::{Context, Expr, ExprId, Literal, Primitive, Spelling, is_identifier};

impl Lowering<'_> {
    pub(super) fn lower_braced_element(&mut self, element: &Element, frame: &mut Frame) {
        let name = element.name.of(self.text);
        let is_component = (name.starts_with(char::is_uppercase) || name.contains('.')) && !name.contains([':', '-']);
        frame.tag = is_component.then(|| self.lower_lexical_tag(element.name));
        let mut props = frame.tag.map(|_| self.open_object(false));
        let is_slot_binding = |attribute: &&Attribute| attribute.name.of(self.text).starts_with("let:");
        let (bindings, attributes): (Vec<_>, Vec<_>) = element.attributes.iter().partition(is_slot_binding);
        for attribute in attributes {
            self.lower_braced_attribute(attribute, props.as_mut());
        }
        if let (Some(tag), Some(props)) = (frame.tag, props) {
            self.call_component(tag, [props]);
        }
        for binding in bindings {
            self.open_scope();
            let name = Span { start: binding.name.start + "let:".len() as u32, ..binding.name };
            self.bind_patterns(binding.code.first().map_or(name, |code| code.span), &[]);
        }
    }

    fn lower_braced_attribute(&mut self, attribute: &Attribute, props: Option<&mut Open>) {
        let written = attribute.name.of(self.text);
        if let ("", [code]) = (written, &attribute.code[..]) {
            return self.lower_unnamed_attribute(self.trim_span(code.span), props);
        }
        let (directive, name) = written.split_once(':').unwrap_or(("", written));
        let name = name.split('|').next().unwrap_or_default();
        let span = self.get_span(name);
        let is_svelte = self.name_rule == super::NameRule::Stores;
        if is_svelte && matches!(directive, "use" | "transition" | "in" | "out" | "animate") {
            let function = self.lower_expression(span);
            self.mark_called(function);
        }
        let is_shorthand = is_svelte
            && attribute.value.is_none()
            && matches!(directive, "bind" | "class" | "style")
            && is_identifier(name);
        let values: Vec<ExprId> = attribute.code.iter().map(|code| self.lower_code(code)).collect();
        let value = match (attribute.value, &values[..]) {
            _ if is_shorthand => self.lower_free_name(name, span),
            (None, _) => self.expr(Expr::Literal(Literal::Boolean(true))),
            (Some(text), []) => self.expr(Expr::Literal(Literal::String(self.name_at(text)))),
            (Some(text), &[value]) if text.range().len() == attribute.code[0].span.range().len() + "{}".len() => value,
            _ => self.expr(Expr::Primitive(Primitive::String)),
        };
        if let Some(props) = props
            && matches!(directive, "" | "bind")
            && !matches!(name, "this" | "slot")
            && is_identifier(name)
        {
            self.add_argument(props, Name::new(name), Some(span), value);
        }
        if is_shorthand {
            self.mark_shorthand(span, Spelling::DirectiveShorthand);
        }
    }

    /// `{name}`, `{...spread}` or `{@attach value}`.
    fn lower_unnamed_attribute(&mut self, span: Span, props: Option<&mut Open>) {
        let code = span.of(self.text);
        let operand = code.strip_prefix("...").or(code.strip_prefix("@attach")).unwrap_or(code);
        let value = self.lower_expression(self.get_span(operand));
        match props {
            Some(props) if code.starts_with("...") => {
                self.expect(value, Context::Within(props.expr));
                props.spreads.push(value);
            }
            Some(props) if is_identifier(code) => self.add_argument(props, Name::new(code), Some(span), value),
            _ => {}
        }
        if is_identifier(code) {
            self.mark_shorthand(span, Spelling::BracedShorthand);
        }
    }

    /// Lowers what stands in braces: an expression, or a tag such as `#if a`, `:else` and `/if`.
    pub(super) fn lower_svelte_tag(&mut self, walk: &mut Walk, token_index: usize, span: Span) {
        let code = span.of(self.text).trim();
        let keyword_length = code.bytes().skip(1).take_while(u8::is_ascii_lowercase).count();
        if !code.starts_with(['#', ':', '/', '@']) || keyword_length == 0 {
            self.lower_expression(span);
            return;
        }
        let (keyword, rest) = code.split_at(1 + keyword_length);
        let header = self.get_span(rest.trim_start());
        if keyword == "#snippet" {
            self.declare_external_local(rest.split(['(', '<']).next().unwrap_or_default().trim());
        }
        let previous = match keyword.as_bytes()[0] {
            b'/' => return self.close_block(walk),
            b'@' if keyword == "@const" => return self.lower_svelte_constant(header),
            b'@' => {
                self.lower_expression(header);
                return;
            }
            b':' => self.pop_block(walk),
            _ => None,
        };
        let mut frame = self.open_frame(token_index, true);
        frame.awaited = previous.as_ref().and_then(|previous| previous.awaited);
        self.point = previous.and_then(|previous| previous.else_point).unwrap_or(self.point);
        match keyword {
            "#if" | ":else" if !header.range().is_empty() => {
                let condition = if keyword == "#if" { rest } else { rest.trim_start().trim_start_matches("if") };
                let condition = self.lower_expression(self.get_span(condition));
                self.enter_branch(&mut frame, condition);
            }
            "#each" => self.lower_svelte_loop(header),
            "#await" => frame.awaited = Some(self.lower_svelte_await(header)),
            ":then" => self.bind_patterns(header, frame.awaited.as_slice()),
            ":catch" => self.bind_patterns(header, &[]),
            "#snippet" => {
                if let Some(parameters) = rest.split_once('(').and_then(|(_, list)| list.trim_end().strip_suffix(')')) {
                    self.bind_patterns(self.get_span(parameters), &[]);
                }
            }
            _ => _ = self.lower_expression(header),
        }
        walk.frames.push(frame);
    }

    fn lower_svelte_constant(&mut self, declaration: Span) {
        let (pattern, value) = split_top_level(self.text, declaration, b'=');
        let value = value.map(|value| self.lower_expression(value));
        self.bind_patterns(pattern, value.as_slice());
    }

    /// `items as item, index (key)`.
    fn lower_svelte_loop(&mut self, header: Span) {
        let (source, bindings) = match self.split_at_keyword(header, "as") {
            Some((source, bindings)) => (source, Some(bindings)),
            None => split_top_level(self.text, header, b','),
        };
        let source = self.lower_expression(source);
        let Some(bindings) = bindings else { return };
        let (patterns, key) = split_top_level(self.text, bindings, b'(');
        let values = [self.expr(Expr::Element(source)), self.expr(Expr::Primitive(Primitive::Number))];
        self.bind_patterns(patterns, &values);
        if let Some(key) = key {
            self.lower_expression(Span { start: key.start - 1, ..key });
        }
    }

    /// `promise`, `promise then value` or `promise catch error`. Returns the awaited value.
    fn lower_svelte_await(&mut self, header: Span) -> ExprId {
        let fulfilled = self.split_at_keyword(header, "then");
        let parts = fulfilled.or_else(|| self.split_at_keyword(header, "catch"));
        let promise = self.lower_expression(parts.map_or(header, |(promise, _)| promise));
        let value = self.expr(Expr::Await(promise));
        if let Some((_, pattern)) = parts {
            self.bind_patterns(pattern, fulfilled.map(|_| value).as_slice());
        }
        value
    }

    /// Splits at the last `keyword` that has white space before it and no name attached after it.
    pub(super) fn split_at_keyword(&self, span: Span, keyword: &str) -> Option<(Span, Span)> {
        let code = span.of(self.text);
        let mut splits =
            code.rmatch_indices(keyword).map(|(index, _)| (&code[..index], &code[index + keyword.len()..]));
        let (before, after) = splits.find(|(before, after)| {
            before.ends_with(char::is_whitespace) && (after.is_empty() || after.starts_with(char::is_whitespace))
        })?;
        Some((self.get_span(before), self.get_span(after)))
    }
}
