//! Expands one invocation of a `macro_rules!`, from text to text.
//!
//! With the rules `($($name:ident)*) => { $(mod $name;)* }` and the input `a b`, `matcher` binds `name` to two
//! fragments and `transcriber` writes `mod a ; mod b ;`. Each name in the output keeps its [`Origin`], so that what the
//! output declares or uses can be located in the source. Invocations in the output are left to the caller.

mod fragments;
mod matcher;
mod transcriber;

use self::matcher::{Matcher, Mismatch};
use self::transcriber::Transcriber;
use super::tokens::{TokenKind, Tokens};

/// Starts the name that replaces an argument whose text is not kept. It matches only as an expression or a token tree.
pub const EXPRESSION_PLACEHOLDER: &str = "_0e";
/// Starts the name that replaces an argument that is a local variable, and so also an identifier.
pub const LOCAL_PLACEHOLDER: &str = "_0l";

const MAX_OUTPUT_BYTES: usize = 256 << 10;
/// Bounds the recursion of the matcher and the transcriber.
const MAX_BRACKET_DEPTH: usize = 128;

/// The byte offset of a name in the text that it was copied from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Origin {
    Input(u32),
    Rules(u32),
}

#[derive(Default)]
pub struct ExpandedText {
    pub text: String,
    /// The offset in `text` of each name, ascending.
    origins: Vec<(u32, Origin)>,
}

impl ExpandedText {
    /// Returns the offset of each name, ascending.
    pub fn list_name_offsets(&self) -> impl Iterator<Item = u32> {
        self.origins.iter().map(|&(offset, _)| offset)
    }

    /// Returns the origin of the name that starts at `offset`.
    pub fn get_origin(&self, offset: u32) -> Option<Origin> {
        let index = self.origins.binary_search_by_key(&offset, |&(start, _)| start).ok()?;
        Some(self.origins[index].1)
    }
}

/// Expands `input` with the first of `rules` that matches. `crate_path` replaces `$crate`.
///
/// Returns `None` if no rule matches, a placeholder hides which one does, or a limit is exceeded.
pub fn expand_macro(rules: &str, input: &str, crate_path: &str) -> Option<ExpandedText> {
    let rules = Tokens::new(rules);
    let input = Tokens::new(input);
    if rules.depth.max(input.depth) > MAX_BRACKET_DEPTH {
        return None;
    }
    for (pattern, template) in list_rules(&rules) {
        match Matcher::new(&rules, &input).match_rule(pattern) {
            Ok(bindings) => return Transcriber::new(&rules, &input, crate_path).transcribe(template, &bindings),
            Err(Mismatch::Certain) => {}
            Err(Mismatch::Undecidable) => return None,
        }
    }
    None
}

/// Returns `true` if every rule only repeats its input, under a `cfg` or not, and so declares nothing of its own.
pub fn is_pass_through(rules: &str) -> bool {
    let rules = Tokens::new(rules);
    let is_copy = |template: usize| {
        let mut index = template + 1;
        while index < rules.partner(template) {
            index = match (rules.attribute(index), rules.text(index)) {
                (Some(opener), _) if matches!(rules.text(opener + 1), "cfg" | "cfg_attr" | "doc" | "allow" | "$") => {
                    rules.after(opener)
                }
                (_, "$") => index + 2,
                (_, ")" | "*" | "+" | "?") => index + 1,
                _ => return false,
            };
        }
        true
    };
    list_rules(&rules).all(|(_, template)| is_copy(template))
}

/// The opening brackets of each rule's pattern and template.
fn list_rules(rules: &Tokens) -> impl Iterator<Item = (usize, usize)> {
    let patterns = rules.level(0..rules.count()).filter(|&index| rules.kind(index) == TokenKind::Open);
    patterns
        .filter(|&pattern| rules.text(rules.after(pattern)) == "=>")
        .map(|pattern| (pattern, rules.after(pattern) + 1))
        .filter(|&(_, template)| rules.kind(template) == TokenKind::Open)
}

/// `$( … ) separator operator`, in a pattern or a template.
struct Repetition {
    opener: usize,
    /// The tokens of the separator. `<<` is two.
    separator: std::ops::Range<usize>,
    operator: u8,
    end: usize,
}

impl Repetition {
    /// Reads the repetition whose `$` is at `index`.
    fn parse(rules: &Tokens, index: usize) -> Option<Self> {
        if rules.text(index) != "$" || rules.text(index + 1) != "(" {
            return None;
        }
        let start = rules.after(index + 1);
        let operator = (start..start + 3).find(|&index| matches!(rules.text(index), "*" | "+" | "?"))?;
        Some(Repetition {
            opener: index + 1,
            separator: start..operator,
            operator: rules.text(operator).as_bytes()[0],
            end: operator + 1,
        })
    }
}

fn is_word(tokens: &Tokens, index: usize) -> bool {
    matches!(tokens.kind(index), TokenKind::Name | TokenKind::Keyword)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn expand(rules: &str, input: &str) -> Option<String> {
        expand_macro(rules, input, "crate").map(|expanded| expanded.text.replace(' ', ""))
    }

    #[test]
    fn expands_nested_repetitions_with_separators() {
        let rules = "($($owner:ident: $($name:ident),*);* $(;)?) => { $($($crate::$owner::$name)+*;)* }";
        assert_eq!(expand(rules, "a: b; c:;"), None, "`+` is the operator, so `c` has too few names");
        let rules = "($($owner:ident: $($name:ident),*);* $(;)?) => { $([$($crate::$owner::$name),*])* }";
        assert_eq!(expand(rules, "a: b, c; d:;").unwrap(), "[crate::a::b,crate::a::c][]");
    }

    #[test]
    fn finds_the_end_of_each_fragment_kind() {
        let cases = [
            ("ty", "&'a mut dyn Fn(u8) -> Vec<(A, B)> + Send"),
            ("ty", "<T as Add<U, Output = V>>::Output"),
            ("path", "a::B<C, D>"),
            ("pat", "Some(a) | None"),
            ("meta", "a::b(c, d)"),
            ("item", "#[a] pub const A: B<C, D> = B { c };"),
            ("item", "pub(crate) const fn a<B, C>() {}"),
            ("stmt", "let a: B<C, D> = c"),
            ("literal", "-1"),
            ("vis", "pub(in a::b)"),
            ("tt", ">="),
            ("expr", "a::<B, C>(d).e[0]?"),
        ];
        for (kind, text) in cases {
            let rules = format!("($x:{kind}, end) => {{ $x }}");
            assert_eq!(expand(&rules, &format!("{text}, end")), Some(text.replace(' ', "")), "{kind}");
        }
    }

    #[test]
    fn parenthesizes_an_expression_with_operators() {
        let rules = "($($x:expr)*) => { $($x.f();)* }";
        assert_eq!(expand(rules, "a + b c 1").unwrap(), "(a+b).f();c.f();1.f();");
        let rules = "($x:expr, $y:expr) => { $y }";
        assert_eq!(expand(rules, "|a, b| a as C<D, E>, if a { b } else { c }").unwrap(), "(ifa{b}else{c})");
    }

    #[test]
    fn takes_the_first_rule_that_matches_the_whole_input() {
        let rules = "($x:expr) => { one }; ($x:ident : $y:ty) => { two }; ($($x:tt)*) => { three }";
        assert_eq!(["a", "a: B", "a; b"].map(|input| expand(rules, input).unwrap()), ["one", "two", "three"]);
    }

    #[test]
    fn gives_up_if_a_placeholder_hides_which_rule_matches() {
        let rules = "(Call($x:expr)) => { one }; ($x:expr) => { two }";
        assert_eq!(expand(rules, &format!("{EXPRESSION_PLACEHOLDER}0")), None);
    }

    #[test]
    fn records_the_origin_of_each_name() {
        let expanded = expand_macro("($x:ident) => { fn $x() -> Out }", " name", "crate").unwrap();
        let get_origin = |name| expanded.get_origin(expanded.text.find(name).unwrap() as u32);
        assert_eq!([get_origin("name"), get_origin("Out")], [Some(Origin::Input(1)), Some(Origin::Rules(27))]);
    }

    #[test]
    fn rejects_an_output_over_the_size_limit() {
        let rules = "($all:tt $($x:tt)*) => { $($x $all)* }";
        assert_eq!(expand(rules, &format!("[{0}] {0}", "a ".repeat(1_000))), None);
    }
}
