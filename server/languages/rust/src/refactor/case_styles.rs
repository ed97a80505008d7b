//! The `rename_all` styles of derives.

use heck::{
    ToKebabCase, ToLowerCamelCase, ToShoutyKebabCase, ToShoutySnakeCase, ToSnakeCase, ToTitleCase, ToUpperCamelCase,
};

/// As clap, strum and sqlx convert. Returns `None` for a `style` that is not known.
pub(super) fn convert_case(name: &str, style: &str) -> Option<String> {
    let key = style.to_lowercase().replace(['_', '-', ' '], "");
    Some(match key.trim_end_matches("case") {
        "verbatim" => name.to_owned(),
        "kebab" => name.to_kebab_case(),
        "snake" => name.to_snake_case(),
        // strum reads `camel_case` as `PascalCase`.
        "camel" if style != "camel_case" => name.to_lower_camel_case(),
        "pascal" => name.to_upper_camel_case(),
        "screamingsnake" | "shoutysnake" => name.to_shouty_snake_case(),
        "screamingkebab" => name.to_shouty_kebab_case(),
        "title" => name.to_title_case(),
        // The libraries disagree on whether these remove underscores.
        "lower" if !name.contains('_') => name.to_lowercase(),
        "upper" if !name.contains('_') => name.to_uppercase(),
        _ => return None,
    })
}

/// As serde converts: it splits a field at each underscore, and a variant at each capital, so `HTTP` is `h_t_t_p`.
pub(super) fn convert_serde_case(name: &str, style: &str, is_variant: bool) -> Option<String> {
    let map_first = |word: &str, convert: fn(&str) -> String| {
        let (first, rest) = word.split_at(word.ceil_char_boundary(1));
        convert(first) + rest
    };
    let to_pascal = || match is_variant {
        true => name.to_owned(),
        false => name.split('_').map(|word| map_first(word, str::to_ascii_uppercase)).collect(),
    };
    let to_snake = || {
        let separated = name.char_indices().flat_map(|(offset, character)| {
            let separator = (offset > 0 && character.is_uppercase()).then_some('_');
            separator.into_iter().chain([character.to_ascii_lowercase()])
        });
        if is_variant { separated.collect() } else { name.to_owned() }
    };
    Some(match style {
        "lowercase" if is_variant => name.to_ascii_lowercase(),
        "lowercase" => name.to_owned(),
        "UPPERCASE" => name.to_ascii_uppercase(),
        "PascalCase" => to_pascal(),
        "camelCase" => map_first(&to_pascal(), str::to_ascii_lowercase),
        "snake_case" => to_snake(),
        "SCREAMING_SNAKE_CASE" => to_snake().to_ascii_uppercase(),
        "kebab-case" => to_snake().replace('_', "-"),
        "SCREAMING-KEBAB-CASE" => to_snake().to_ascii_uppercase().replace('_', "-"),
        _ => return None,
    })
}
