//! The values that a macro's format string passes to `Display::fmt` or `Debug::fmt`.

use super::Lowerer;
use crate::syntax::ir::*;
use crate::syntax::tree::{Kind, Node};

/// Returns the argument and the trait of each `{argument:spec}` in `string`; `None` for a trait such as `LowerHex`.
fn list_placeholders(string: &str) -> Vec<(&str, Option<FormatTrait>)> {
    let mut placeholders = Vec::new();
    let mut rest = string;
    while let Some((_, after_brace)) = rest.split_once('{') {
        if let Some(after_escape) = after_brace.strip_prefix('{') {
            rest = after_escape;
            continue;
        }
        let Some((placeholder, after_placeholder)) = after_brace.split_once('}') else { break };
        let (argument, spec) = placeholder.split_once(':').unwrap_or((placeholder, ""));
        let format_trait = match spec.bytes().last() {
            Some(b'?') => Some(FormatTrait::Debug),
            Some(last) if last.is_ascii_alphabetic() => None,
            _ => Some(FormatTrait::Display),
        };
        placeholders.push((argument.trim(), format_trait));
        rest = after_placeholder;
    }
    placeholders
}

impl Lowerer<'_> {
    /// `list` is the skeleton's argument list of a macro invocation.
    pub(super) fn list_formatted_values(&self, list: Node) -> Box<[(FormattedValue, FormatTrait)]> {
        let tokens = self.tokens;
        let get_string =
            |argument: Node| tokens.string(argument.first_token()).filter(|_| argument.kind() == Kind::Literal);
        let mut strings =
            (0..).zip(list.children()).filter_map(|(index, argument)| Some((index, get_string(argument)?)));
        let Some((string_index, string)) = strings.find(|(_, string)| string.contains('{')) else {
            return Box::default();
        };
        let labels: Vec<(&str, u32)> = list
            .children()
            .zip(0..)
            .filter(|(argument, _)| argument.kind() == Kind::Assignment)
            .map(|(argument, index)| (tokens.name(argument.first_token()), index))
            .collect();
        let mut positional = (string_index + 1..).map(FormattedValue::Argument);
        let find_value = |(argument, format_trait): (&str, Option<FormatTrait>)| {
            let value = match argument.parse::<u16>() {
                Ok(number) => FormattedValue::Argument(string_index + 1 + u32::from(number)),
                Err(_) if argument.is_empty() => positional.next()?,
                Err(_) => match labels.iter().find(|(label, _)| *label == argument) {
                    Some(&(_, index)) => FormattedValue::Argument(index),
                    None => FormattedValue::Local(self.local(argument)?),
                },
            };
            Some((value, format_trait?))
        };
        list_placeholders(string).into_iter().filter_map(find_value).collect()
    }
}
