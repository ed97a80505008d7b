//! Angular's bindings, structural directives, control flow and pipes.

use cairn_language_api::{ReferenceKind, Span};

use super::{Frame, NameRule, Walk};
use crate::syntax::grammar::Kind;
use crate::syntax::lower::{Lowering, Node};
use crate::syntax::markup::{Element, Token, split_top_level};
use crate::syntax::{EntityKind, Expr, ExprId, Meaning, Primitive, Projection, Site, get_input_key, is_identifier};

const LOOP_VARIABLES: [&str; 6] = ["$index", "$count", "$first", "$last", "$even", "$odd"];

impl<'a> Lowering<'a> {
    /// `#name` is in scope before its element too.
    pub(super) fn declare_template_references(&mut self, tokens: &[Token]) {
        for token in tokens {
            let Token::Open(element) = token else { continue };
            for name in element.attributes.iter().filter_map(|attribute| attribute.name.of(self.text).strip_prefix('#'))
            {
                self.declare_external_local(name);
            }
        }
    }

    pub(super) fn lower_angular_element(&mut self, element: &Element, frame: &mut Frame) {
        let text = self.text;
        for attribute in &element.attributes {
            let name = attribute.name.of(text);
            if let Some(variable) = name.strip_prefix("let-") {
                self.open_scope();
                self.declare_local(variable, None);
            } else if let (Some(directive), Some(value)) = (name.strip_prefix('*'), attribute.value) {
                self.open_scope();
                self.lower_microsyntax(directive, value, frame);
            }
        }
        let tag = element.name.of(text);
        let is_component = tag.contains('-') && !tag.starts_with("ng-");
        let component = match is_component {
            true => self.lower_registered_tag(element.name, None).value,
            false => self.add_external_value(),
        };
        let instance = self.expr(Expr::Projected(Projection::Instance, component));
        let inputs = self.expr(Expr::Projected(Projection::Inputs, instance));
        for attribute in &element.attributes {
            let written = attribute.name.of(text);
            if let Some(reference) = written.strip_prefix('#').filter(|_| attribute.value.is_none())
                && let Some(entity) = self.look_up(self.scope, cairn_language_api::Name::new(reference), Meaning::Value)
            {
                self.module[entity].kind = EntityKind::Value { annotation: None, value: Some(instance) };
            }
            attribute.code.iter().for_each(|code| _ = self.lower_angular_expression(code.span));
            attribute.value.into_iter().for_each(|value| self.lower_angular_binding(written, value));
            let name = written.trim_matches(['[', '(', ')', ']', '*']);
            if is_identifier(name) && (is_component || name != written || name.contains(char::is_uppercase)) {
                let span = self.get_span(name);
                let name = self.name_at(span);
                let input = self.member_expr(inputs, name);
                self.builder.mention(get_input_key(name));
                self.refer(name, ReferenceKind::Write, span, Site::Expr(input));
                // `[(size)]` also binds the output `sizeChange`, which a rename of `size` would leave behind.
                if is_component && written.starts_with("[(") {
                    self.add_unparsed_names(span);
                }
            }
        }
    }

    /// Lowers `value` if `name` is `[property]`, `[(model)]` or `(event)`.
    pub(super) fn lower_angular_binding(&mut self, name: &str, value: Span) {
        if name.starts_with('[') {
            self.lower_angular_expression(value);
        } else if name.starts_with('(') {
            self.lower_handler(value, value.of(self.text));
        }
    }

    pub(super) fn lower_angular_expression(&mut self, span: Span) -> ExprId {
        self.lower_rewritten_expression(span, &rewrite_pipes(span.of(self.text)))
    }

    /// Lowers `value | pipe: argument`, if `node` is that.
    pub(in crate::syntax::lower) fn lower_pipe(&mut self, node: Node<'a>) -> Option<ExprId> {
        let NameRule::Members { is_angular: true, .. } = self.name_rule else { return None };
        let right = self.field(node, self.grammar.right)?;
        let before = self.text.get(..right.start() as usize)?.trim_end();
        if !before.ends_with('|') || before.ends_with("||") {
            return None;
        }
        let mut input = None;
        self.each_of_link(|this, child| match child.kind {
            Kind::Number => {}
            _ => _ = input.get_or_insert(this.expression(child)),
        });
        let input = self.or_unknown(input);
        let pipe = self.text[right.start() as usize..].split(|letter: char| !letter.is_alphanumeric()).next();
        Some(self.expr(match pipe {
            Some("async") => Expr::Projected(Projection::Emitted, input),
            Some("slice") => Expr::NonNull(input),
            _ => Expr::Primitive(Primitive::Any),
        }))
    }

    fn split_clauses(&self, header: Span) -> Vec<Span> {
        let mut clauses = Vec::new();
        let mut rest = Some(header);
        while let Some(range) = rest {
            let (clause, next) = split_top_level(self.text, range, b';');
            clauses.push(self.trim_span(clause));
            rest = next;
        }
        clauses
    }

    /// `*ngFor="let item of items; trackBy: key; let i = index"` or `*ngIf="value as name; else template"`.
    fn lower_microsyntax(&mut self, directive: &str, value: Span, frame: &mut Frame) {
        for (index, clause) in self.split_clauses(value).into_iter().enumerate() {
            let (clause, alias) = self.split_at_keyword(clause, "as").map_or((clause, None), |(a, b)| (a, Some(b)));
            let code = clause.of(self.text).trim_end();
            let value = if let Some(declaration) = code.strip_prefix("let ") {
                self.lower_loop_declaration(self.get_span(declaration))
            } else if index == 0 {
                // `else` and `then` need no semicolon before them.
                let parts = ["then", "else"].iter().find_map(|keyword| self.split_at_keyword(clause, keyword));
                Some(self.lower_angular_expression(parts.map_or(clause, |(condition, _)| condition)))
            } else {
                let operand = code.trim_start_matches(char::is_alphanumeric).trim_start().trim_start_matches(':');
                (!operand.is_empty()).then(|| self.lower_angular_expression(self.get_span(operand)))
            };
            if let (0, "ngIf", Some(condition)) = (index, directive, value) {
                self.enter_branch(frame, condition);
            }
            if let Some(name) = alias.and_then(|alias| alias.of(self.text).split_whitespace().next()) {
                self.declare_local(name, value);
            }
        }
    }

    /// `item of items`, or `i = index, last = $last`. Returns the iterated value.
    fn lower_loop_declaration(&mut self, declaration: Span) -> Option<ExprId> {
        let Some((name, source)) = self.split_at_keyword(declaration, "of") else {
            for variable in declaration.of(self.text).split(',') {
                let name = variable.split('=').next().unwrap_or_default().trim().trim_start_matches("let ");
                self.declare_local(name, None);
            }
            return None;
        };
        let (source, options) = split_top_level(self.text, source, b',');
        let source = self.lower_angular_expression(source);
        let element = self.expr(Expr::Element(source));
        self.declare_local(name.of(self.text).trim(), Some(element));
        options.into_iter().for_each(|options| self.add_unparsed_names(options));
        Some(source)
    }

    pub(super) fn lower_angular_block(&mut self, walk: &mut Walk, token_index: usize, keyword: Span, header: Span) {
        let keyword = keyword.of(self.text);
        if keyword == "let" {
            let (name, value) = split_top_level(self.text, header, b'=');
            let value = value.map(|value| self.lower_angular_expression(value));
            return self.declare_local(name.of(self.text).trim(), value);
        }
        let mut frame = self.open_frame(token_index, true);
        if keyword == "else" {
            self.point = walk.else_point.unwrap_or(self.point);
        }
        let mut condition = None;
        for (index, clause) in self.split_clauses(header).into_iter().enumerate() {
            let code = clause.of(self.text);
            let (word, rest) = code.split_once(char::is_whitespace).unwrap_or((code, &code[..0]));
            match (keyword, index, word) {
                _ if code.is_empty() => {}
                ("if" | "else", 0, _) => {
                    let value = *condition.insert(self.lower_angular_expression(clause));
                    self.enter_branch(&mut frame, value);
                }
                ("if" | "else", _, "as") => self.declare_local(rest.trim(), condition),
                ("for", 0, _) => {
                    self.lower_loop_declaration(clause);
                    LOOP_VARIABLES.iter().for_each(|name| self.declare_external_local(name));
                }
                ("for", _, "let") => _ = self.lower_loop_declaration(self.get_span(rest)),
                ("for", _, _) => _ = self.lower_angular_expression(self.get_span(code.trim_start_matches("track"))),
                ("switch" | "case" | "", _, _) => _ = self.lower_angular_expression(clause),
                _ => {
                    if let Some((_, trigger)) = code.split_once("when ") {
                        self.lower_angular_expression(self.get_span(trigger));
                    }
                }
            }
        }
        walk.frames.push(frame);
    }
}

/// Rewrites `a | pipe: b : c` to `a | 0   ^ b ^ c`, which has the same length and is an expression.
fn rewrite_pipes(code: &str) -> String {
    let mut rewritten = String::with_capacity(code.len());
    // For each open bracket: whether a pipe's arguments are being read, and how many `?` await their `:`.
    let mut levels = vec![(false, 0_usize)];
    let mut quote = None;
    let mut is_in_name = false;
    let mut name_length = 0;
    for (index, letter) in code.char_indices() {
        let (before, after) = (&code[..index], &code[index + letter.len_utf8()..]);
        if is_in_name && (letter.is_ascii_alphanumeric() || letter == '_') {
            rewritten.push(if name_length == 0 { '0' } else { ' ' });
            name_length += 1;
            continue;
        }
        is_in_name &= name_length == 0;
        let last = levels.len() - 1;
        let mut replacement = letter;
        match (letter, &mut levels[last]) {
            _ if quote.is_some() => _ = quote.take_if(|quote| *quote == letter && !before.ends_with('\\')),
            ('"' | '\'' | '`', _) => quote = Some(letter),
            ('(' | '[' | '{', _) => levels.push((false, 0)),
            (')' | ']' | '}', _) if last > 0 => levels.truncate(last),
            ('|', (is_in_pipe, _)) if !before.ends_with('|') && !after.starts_with('|') => {
                *is_in_pipe = true;
                is_in_name = true;
                name_length = 0;
            }
            (',', (is_in_pipe, _)) => *is_in_pipe = false,
            ('?', (true, pending)) if !before.ends_with('?') && !after.starts_with(['?', '.']) => *pending += 1,
            (':', (true, 0)) => replacement = '^',
            (':', (true, pending)) => *pending -= 1,
            _ => {}
        }
        rewritten.push(replacement);
    }
    rewritten
}
