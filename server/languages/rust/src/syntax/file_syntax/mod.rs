//! The language-neutral syntax of a file. It is read from the tokens, so it includes the input of macros.

mod expressions;
mod imports;
mod lists;
mod normalize;
mod signatures;

use std::ops::Range;

use cairn_language_api::{
    Attribute, AttributeKind, FileSyntax, MAX_DEPTH, Region, RegionKind, Rejected, Span, Statement, StringLiteral,
    Visibility,
};

use super::{Header, TokenKind, Tokens, visibility_end};

pub(crate) fn parse_syntax(text: &str) -> Result<FileSyntax, Rejected> {
    let tokens = &Tokens::new(text);
    if tokens.depth > MAX_DEPTH {
        return Err(Rejected::TooDeep);
    }
    let mut syntax = FileSyntax {
        tokens: normalize::normalize_tokens(tokens),
        comments: tokens.comments.clone(),
        ..Default::default()
    };
    for index in 0..tokens.count() {
        match (tokens.kind(index), tokens.text(index)) {
            (TokenKind::Quoted, _) => syntax.strings.extend(parse_string(tokens, index)),
            (TokenKind::Name, _) | (_, "Self") => {
                syntax.calls.extend(expressions::parse_call(tokens, index));
                syntax.assertions.extend(expressions::parse_assertion(tokens, index));
            }
            (_, "#") => syntax.attributes.extend(parse_attribute(tokens, index)),
            (_, "use" | "extern") => syntax.imports.extend(imports::parse_import(tokens, index)),
            (_, "fn") => syntax.signatures.extend(signatures::parse_signature(tokens, index)),
            (_, "match") => syntax.matches.extend(expressions::parse_match(tokens, index)),
            (_, "trait") => syntax.required_members.extend(list_required_members(tokens, index)),
            (_, "pub") => syntax.visibilities.push(parse_visibility(tokens, index)),
            _ => {}
        }
    }
    collect_statements(tokens, 0..tokens.count(), &mut syntax.statements);
    Ok(syntax.finish())
}

/// Returns the comments, strings and `use` declarations of a file, in no order.
pub(super) fn list_regions(tokens: &Tokens, text: &str) -> Vec<Region> {
    let create_comment = |&span: &Span| {
        let is_module_doc = matches!(span.of(text).as_bytes().get(2), Some(b'!'));
        Region { span, kind: if is_module_doc { RegionKind::ModuleDoc } else { RegionKind::Comment } }
    };
    let mut regions: Vec<Region> = tokens.comments.iter().map(create_comment).collect();
    for index in 0..tokens.count() {
        match tokens.kind(index) {
            TokenKind::Quoted => regions.extend(
                parse_string(tokens, index).map(|string| Region { span: string.content, kind: RegionKind::String }),
            ),
            TokenKind::Keyword if tokens.text(index) == "use" => regions.extend(
                imports::find_terminator(tokens, index)
                    .map(|end| Region { span: get_span(tokens, index..end + 1), kind: RegionKind::Import }),
            ),
            _ => {}
        }
    }
    regions
}

/// Returns the bytes of the tokens in `range`.
fn get_span(tokens: &Tokens, range: Range<usize>) -> Span {
    let start = tokens.range(range.start).start;
    (start..if range.is_empty() { start } else { tokens.range(range.end - 1).end }).into()
}

fn parse_string(tokens: &Tokens, index: usize) -> Option<StringLiteral> {
    let length = tokens.string(index)?.len();
    let start = tokens.range(index).start + tokens.text(index).find('"')? + 1;
    Some(StringLiteral { span: tokens.range(index).into(), content: (start..start + length).into() })
}

fn parse_visibility(tokens: &Tokens, index: usize) -> (Span, Visibility) {
    let end = visibility_end(tokens, index);
    let visibility = match tokens.text(index + 2) {
        _ if end == index + 1 => Visibility::Public,
        "self" => Visibility::Private,
        _ => Visibility::Restricted,
    };
    (get_span(tokens, index..end), visibility)
}

/// Returns the names of the items that have no default in the trait whose keyword is at `keyword`.
fn list_required_members(tokens: &Tokens, keyword: usize) -> Vec<Span> {
    let is_end = |&index: &usize| matches!(tokens.text(index), "{" | ";") || tokens.kind(index) == TokenKind::Close;
    let body = tokens.level(keyword..tokens.count()).find(is_end).filter(|&end| tokens.text(end) == "{");
    let Range { start: mut index, end } = body.map_or(0..0, |body| tokens.inside(body));
    let mut names = Vec::new();
    let mut name = None;
    while index < end {
        match tokens.text(index) {
            "fn" | "type" | "const" if tokens.kind(index + 1) == TokenKind::Name => name = Some(index + 1),
            "=" | "{" => name = None,
            ";" => names.extend(name.take().map(|name| Span::from(tokens.range(name)))),
            _ => {}
        }
        let generics_end = (tokens.text(index) == "<").then(|| lists::skip_generics(tokens, index)).flatten();
        index = generics_end.unwrap_or_else(|| tokens.after(index));
    }
    names
}

fn parse_attribute(tokens: &Tokens, index: usize) -> Option<Attribute> {
    let opener = tokens.attribute(index)?;
    let is_wrapped = tokens.text(opener + 1) == "unsafe" && tokens.text(opener + 2) == "(";
    let content = tokens.inside(if is_wrapped { opener + 2 } else { opener });
    let name = find_path_end(tokens, content.start);
    let arguments = match tokens.text(name + 1) {
        "=" => vec![get_span(tokens, name + 2..content.end)],
        "(" => lists::split_expressions(tokens, name + 1).into_iter().map(|range| get_span(tokens, range)).collect(),
        _ => Vec::new(),
    };
    Some(Attribute {
        span: get_span(tokens, index..tokens.after(opener)),
        name: tokens.range(name).into(),
        arguments,
        kind: classify_attribute(tokens, content.start),
    })
}

fn find_path_end(tokens: &Tokens, mut index: usize) -> usize {
    while tokens.text(index + 1) == "::" {
        index += 2;
    }
    index
}

fn classify_attribute(tokens: &Tokens, first: usize) -> AttributeKind {
    match tokens.text(first) {
        "allow" | "expect" | "warn" | "deny" | "forbid" | "doc" | "inline" | "cold" | "must_use" | "deprecated"
        | "track_caller" | "ignore" | "rustfmt" | "clippy" | "diagnostic" => AttributeKind::Hint,
        "derive" => AttributeKind::Derive,
        "cfg" | "non_exhaustive" | "repr" | "path" | "export_name" | "link_name" | "target_feature" => {
            AttributeKind::Interface
        }
        "cfg_attr" if tokens.text(first + 1) == "(" => {
            let conditional = lists::split_expressions(tokens, first + 1).into_iter().skip(1);
            let mut kinds = conditional.map(|attribute| classify_attribute(tokens, attribute.start));
            match kinds.find(|&kind| kind != AttributeKind::Hint) {
                None => AttributeKind::Hint,
                Some(AttributeKind::Other) => AttributeKind::Other,
                Some(_) => AttributeKind::Interface,
            }
        }
        _ => AttributeKind::Other,
    }
}

/// Splits the items in `range`, and those of its inline modules. Only an inner attribute has an effect.
fn collect_statements(tokens: &Tokens, range: Range<usize>, statements: &mut Vec<Statement>) {
    let mut start = range.start;
    for index in tokens.level(range) {
        let end = tokens.after(index);
        let is_inner_attribute = index == start + 2 && Header::inner(tokens, start).attributes.contains(&index);
        let is_body = tokens.text(index) == "{" && tokens.text(end) != ";";
        if is_inner_attribute || is_body || tokens.text(index) == ";" {
            let has_effect = is_inner_attribute && classify_attribute(tokens, index + 1) != AttributeKind::Hint;
            statements.push(Statement { span: get_span(tokens, start..end), has_effect });
            start = end;
        }
        if is_body && tokens.text(index.wrapping_sub(2)) == "mod" {
            collect_statements(tokens, tokens.inside(index), statements);
        }
    }
}
