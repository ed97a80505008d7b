//! What a module records about components and templates, and the naming rules of the frameworks.

use cairn_language_api::{Name, Span};
use serde::{Deserialize, Serialize};

use super::{Expr, ExprId, Module, SpecifierIndex};

/// Mentioned by a file that has [`Registration`]s, so that it can be found without unpacking it.
pub const REGISTRATION_MARK: Name = Name::of("register *");

/// The name of the instance in a template's `title`, which stands for `this.title`.
pub const IMPLICIT_RECEIVER: Name = Name::of("implicit this");

#[derive(Default, Serialize, Deserialize)]
pub struct FrameworkFacts {
    /// The options object of a Vue file.
    pub options: Option<ExprId>,
    pub registrations: Vec<Registration>,
    /// The references that are not written as the plain name, sorted.
    pub spellings: Vec<(Span, Spelling)>,
    /// The templates that are strings in a script.
    pub inline_templates: Vec<Span>,
}

/// A value that templates reach with no import: a global component, a directive's input, or a template's owner.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Registration {
    /// The files that look the value up mention this, and the file that registers it mentions [`get_registrant_mark`].
    pub key: Name,
    pub value: ExprId,
    /// The template file, if `value` is its owner.
    pub template: Option<SpecifierIndex>,
}

/// What a framework does to a value before a template sees it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Projection {
    /// The value of a Vue ref; any other value as it is.
    Unref,
    /// What a store, an observable or a promise delivers.
    Emitted,
    /// What `v-for` gives for an array, an object or a number.
    Iterated,
    /// The instance of a component's class or options object.
    Instance,
    /// The props that an options object declares.
    OptionsProps,
    /// The props that the argument of `defineProps` declares.
    RuntimeProps,
    /// The props of `<script setup>`, and the auto-imported names behind them.
    SetupScope,
    /// The inputs and outputs of an Angular component's instance.
    Inputs,
}

/// How a reference in a template is written.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Spelling {
    /// `user-name` for `userName`, or `user-card` for `UserCard`.
    Kebab,
    /// A tag whose name is a registration's and does not follow the declaration's.
    Registered,
    /// Vue's `:name`, which ends after `suffix_length` bytes of modifiers.
    QuotedShorthand { suffix_length: u8 },
    /// `{name}` in Svelte and Astro.
    BracedShorthand,
    /// Svelte's `bind:name` and `class:name`.
    DirectiveShorthand,
    /// `{ $name }` in Svelte.
    StoreShorthand,
}

/// Which of the two meanings of a shorthand a rename changes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct RenamedSides {
    pub key: bool,
    pub value: bool,
}

impl Module {
    pub fn get_registrations(&self) -> &[Registration] {
        self.framework.as_ref().map_or(&[], |facts| &facts.registrations)
    }

    /// Whether `expr` is a member that is written with no receiver, and so is the value in a shorthand.
    pub fn is_implicit_member(&self, expr: ExprId) -> bool {
        let Expr::Member { object, .. } = self[expr] else { return false };
        matches!(self[object], Expr::Name { entity, .. } if self[entity].name == IMPLICIT_RECEIVER)
    }

    pub fn find_spelling(&self, span: Span) -> Option<Spelling> {
        let spellings = &self.framework.as_ref()?.spellings;
        Some(spellings[spellings.binary_search_by_key(&span, |&(span, _)| span).ok()?].1)
    }

    /// Returns the edit that renames the reference at `span` in `text` from `old` to `new`, or `None` if it is written
    /// as in a script.
    pub fn spell_renamed(
        &self,
        text: &str,
        span: Span,
        (old, new): (&str, &str),
        sides: RenamedSides,
    ) -> Option<(Span, String)> {
        let spelling = self.find_spelling(span)?;
        let written = span.of(text);
        let new_key = if written.contains('-') { convert_to_kebab_case(new) } else { new.to_owned() };
        let key = if sides.key { &new_key } else { written };
        let value = if sides.value { new } else { old };
        Some(match spelling {
            Spelling::Registered => (span, written.to_owned()),
            // `<dialog>` would be the native element, and `<Dialog>` is the component.
            Spelling::Kebab if !convert_to_kebab_case(new).contains('-') => (span, new.to_owned()),
            Spelling::Kebab => (span, convert_to_kebab_case(new)),
            Spelling::StoreShorthand if sides.key => (span, format!("{new}: {written}")),
            Spelling::StoreShorthand => (span, format!("{written}: ${new}")),
            _ if sides.key && sides.value => (span, new_key.clone()),
            Spelling::QuotedShorthand { suffix_length } => {
                let suffix = Span { start: span.end, end: span.end + u32::from(suffix_length) };
                (Span { end: suffix.end, ..span }, format!("{key}{}=\"{value}\"", suffix.of(text)))
            }
            Spelling::DirectiveShorthand => (span, format!("{key}={{{value}}}")),
            Spelling::BracedShorthand => {
                let start = text[..span.start as usize].rfind('{')?;
                let end = span.end as usize + text[span.end as usize..].find('}')? + 1;
                ((start..end).into(), format!("{key}={{{value}}}"))
            }
        })
    }
}

pub fn get_registrant_mark(key: Name) -> Name {
    Name::new(&format!("register {:x}", key.bits()))
}

/// `user-card` and `UserCard` have one key.
pub(super) fn get_tag_key(tag: &str) -> Name {
    Name::new(&format!("<{}>", convert_to_pascal_case(tag)))
}

pub fn get_input_key(input: Name) -> Name {
    Name::new(&format!("[{:x}]", input.bits()))
}

pub(super) fn get_template_key(path: &str) -> Name {
    Name::new(&format!("template {}", path.rsplit('/').next().unwrap_or_default()))
}

/// Whether an object literal is the options of a Vue component, a mixin or a Pinia store. `find_key` returns, for a key
/// that the literal has, whether its value is an object literal.
pub fn is_options_object(find_key: impl Fn(&str) -> Option<bool>) -> bool {
    let has_any = |keys: &[&str]| keys.iter().any(|key| find_key(key).is_some());
    let has_section = |keys: &[&str]| keys.iter().any(|key| find_key(key) == Some(true));
    has_section(&["methods", "computed"])
        || has_any(&["data", "props"]) && has_any(&["mixins", "created", "mounted", "emits", "setup"])
        || has_any(&["state"]) && has_section(&["actions", "getters"])
}

pub(super) fn convert_to_camel_case(name: &str) -> String {
    let mut words = name.split('-');
    let first = words.next().unwrap_or_default().to_owned();
    words.map(capitalize_word).fold(first, |name, word| name + &word)
}

pub(super) fn convert_to_pascal_case(name: &str) -> String {
    capitalize_word(&convert_to_camel_case(name))
}

fn capitalize_word(word: &str) -> String {
    let mut letters = word.chars();
    letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).collect()
}

fn convert_to_kebab_case(name: &str) -> String {
    let mut kebab = String::new();
    for letter in name.chars() {
        if letter.is_ascii_uppercase() && !kebab.is_empty() {
            kebab.push('-');
        }
        kebab.push(letter.to_ascii_lowercase());
    }
    kebab
}

/// Returns the name of the component in the file at `path`: `UserCard` for `user-card.vue` and `user-card/index.vue`.
pub(super) fn get_component_name(path: &str) -> String {
    let mut names = path.rsplit('/').map(convert_file_name).filter(|name| !name.is_empty());
    let own = names.next().unwrap_or_else(|| "Component".to_owned());
    if own == "Index" { names.next().unwrap_or(own) } else { own }
}

/// Returns the tag that Nuxt gives a file below `components/`: `BaseButton` for `base/Button.vue` and for
/// `base/BaseButton.vue`.
pub fn get_auto_import_tag(path: &str) -> Option<String> {
    let segments = path.split('/').skip_while(|&segment| segment != "components").skip(1);
    let mut names: Vec<String> = segments.map(convert_file_name).collect();
    let own = names.pop().filter(|name| name != "Index" || names.is_empty()).or_else(|| names.pop())?;
    let is_repeated = |&index: &usize| own.starts_with(&names[index..].concat());
    let prefix_length = (0..names.len()).find(is_repeated).unwrap_or(names.len());
    Some(names[..prefix_length].concat() + &own)
}

fn convert_file_name(name: &str) -> String {
    let stem =
        name.rsplit_once('.').filter(|_| super::Framework::of_path(name).is_some()).map_or(name, |(stem, _)| stem);
    // Nuxt's suffixes say where a component is rendered.
    let stem = [".client", ".server", ".global"].iter().fold(stem, |stem, suffix| stem.trim_end_matches(suffix));
    stem.split(|letter: char| !letter.is_alphanumeric()).map(capitalize_word).collect()
}
