//! Keeps the external names that derives make from a field or a variant: a key in data, a flag, a column.

use cairn_language_api::refactor::Rename;
use cairn_language_api::refactor::text::get_indentation;
use cairn_language_api::{Name, Site, Span, SymbolId, SymbolKind};
use heck::ToSnakeCase;

use super::attributes::{Attribute, Attributes};
use super::case_styles::{convert_case, convert_serde_case};
use super::tokens::get_span;
use crate::resolve::Modules;
use crate::syntax::Tokens;

const SERDE_DERIVES: [&str; 2] = ["Serialize", "Deserialize"];
const CLAP_ATTRIBUTES: [&str; 4] = ["arg", "clap", "command", "value"];
const STRUM_DERIVES: [&str; 6] =
    ["EnumString", "AsRefStr", "IntoStaticStr", "VariantNames", "EnumVariantNames", "Display"];
/// Derives that also expose a member's name or generate code from it, and for which there is no rule here.
const OTHER_NAMING_DERIVES: [&str; 28] = [
    "AsChangeset",
    "Builder",
    "Config",
    "CopyGetters",
    "DeriveEntityModel",
    "DeriveIden",
    "EnumDiscriminants",
    "Envconfig",
    "FromArgs",
    "FromDeriveInput",
    "FromForm",
    "FromMeta",
    "FromPyObject",
    "FromQueryResult",
    "Getters",
    "GraphQLObject",
    "Iden",
    "InputObject",
    "Insertable",
    "QueryableByName",
    "Selectable",
    "Setters",
    "SimpleObject",
    "Snafu",
    "StructOpt",
    "Tabled",
    "Template",
    "TypedBuilder",
];
/// These follow `#[serde(rename)]` where serde is derived too.
const SCHEMA_DERIVES: [&str; 4] = ["JsonSchema", "TS", "ToSchema", "IntoParams"];

/// Returns `true` if the clap argument keeps its id, so that strings that spell the old name stay correct.
pub(super) fn keep_derived_names(rename: &mut Rename, text: &str, tokens: &Tokens, member: SymbolId) -> bool {
    let database = rename.rewrite.database;
    let Some(owner) = database.parent_of(member) else { return false };
    let is_in_variant = database.symbol(owner).kind == SymbolKind::Variant;
    let container = database.parent_of(owner).filter(|_| is_in_variant).unwrap_or(owner);
    let get_attributes = |symbol| Attributes::of_symbol(tokens, database.symbol(symbol));
    let declaration = Declaration {
        member,
        text,
        tokens,
        old: rename.old,
        is_variant: database.symbol(member).kind == SymbolKind::Variant,
        is_in_variant,
        own: get_attributes(member),
        owner: get_attributes(owner),
        container: get_attributes(container),
    };
    declaration.keep_serde_name(rename);
    declaration.keep_strum_name(rename);
    declaration.keep_sqlx_name(rename);
    declaration.keep_error_source(rename);
    declaration.report_variant_methods(rename);
    declaration.report_other_derives(rename);
    declaration.keep_clap_names(rename)
}

struct Declaration<'a> {
    member: SymbolId,
    text: &'a str,
    tokens: &'a Tokens<'a>,
    old: &'a str,
    is_variant: bool,
    is_in_variant: bool,
    own: Attributes<'a>,
    /// Of the struct, enum or variant directly around the member.
    owner: Attributes<'a>,
    /// Of the struct or enum, which has the derives.
    container: Attributes<'a>,
}

impl Declaration<'_> {
    fn keep_serde_name(&self, rename: &mut Rename) {
        const SERDE: &[&str] = &["serde"];
        let Some((_, derive)) = self.container.find_derive(&SERDE_DERIVES) else { return };
        let is_untagged = |attributes: &Attributes| attributes.has_option(SERDE, &["untagged"]);
        let is_converted = |derived: &str, keys| {
            self.container.find_derive(&[derived]).is_none() || self.container.has_option(SERDE, keys)
        };
        let has_no_key = self.own.has_option(SERDE, &["skip", "flatten"])
            || self.container.has_option(SERDE, &["transparent"])
            || self.is_variant && (is_untagged(&self.container) || is_untagged(&self.own))
            || is_converted("Serialize", &["into"]) && is_converted("Deserialize", &["from", "try_from"]);
        let explicit_name = self.own.find_option(SERDE, "rename");
        let is_complete = |key: usize| {
            self.tokens.text(key + 1) == "="
                || self.tokens.inside(key + 1).filter(|&index| self.tokens.text(index) == "=").count() == 2
        };
        if has_no_key || explicit_name.is_some_and(is_complete) {
            return;
        }
        let inherited_style = || self.container.find_string(SERDE, "rename_all_fields").filter(|_| self.is_in_variant);
        let style = self.owner.find_string(SERDE, "rename_all").or_else(inherited_style);
        let convert =
            |name: &str| style.map_or(Some(name.to_owned()), |style| convert_serde_case(name, style, self.is_variant));
        self.keep_name(rename, derive, "serde(rename", |name| convert(name).filter(|_| explicit_name.is_none()));
    }

    fn keep_strum_name(&self, rename: &mut Rename) {
        const STRUM: &[&str] = &["strum"];
        let Some((derived, derive)) = self.container.find_derive(&STRUM_DERIVES).filter(|_| self.is_variant) else {
            return;
        };
        if self.own.has_option(STRUM, &["serialize", "to_string", "disabled", "default", "transparent"]) {
            return;
        }
        let is_strum = derived != "Display" || self.container.has("strum") || self.text.contains("strum");
        if is_strum {
            let style = self.container.find_string(STRUM, "serialize_all").unwrap_or("verbatim");
            self.keep_name(rename, derive, "strum(serialize", |name| convert_case(name, style));
        } else if self.text.contains("derive_more") && !self.own.has("display") {
            rename.rewrite.add_ambiguous_declaration(self.member, "the derived `Display` may print this name");
        }
    }

    fn keep_sqlx_name(&self, rename: &mut Rename) {
        const SQLX: &[&str] = &["sqlx"];
        let derived = if self.is_variant { "Type" } else { "FromRow" };
        let Some((_, derive)) = self.container.find_derive(&[derived]).filter(|_| self.text.contains("sqlx")) else {
            return;
        };
        if !self.own.has_option(SQLX, &["rename", "skip", "flatten"]) && !self.container.has("repr") {
            let style = self.container.find_string(SQLX, "rename_all").unwrap_or("verbatim");
            self.keep_name(rename, derive, "sqlx(rename", |name| convert_case(name, style));
        }
    }

    /// thiserror takes a field called `source` for the cause.
    fn keep_error_source(&self, rename: &mut Rename) {
        let is_marked =
            self.own.has("source") || self.own.has("from") || self.owner.has_option(&["error"], &["transparent"]);
        let Some((_, derive)) = self.container.find_derive(&["Error"]).filter(|_| !self.is_variant && !is_marked)
        else {
            return;
        };
        if self.old == "source" && (self.owner.has("error") || self.container.has("error")) {
            self.add_attribute(rename, derive, "source");
        } else if [self.old, rename.new].contains(&"source") {
            rename.rewrite.add_ambiguous_declaration(
                self.member,
                "the derived `Error` takes a field called `source` for the cause",
            );
        }
    }

    fn keep_clap_names(&self, rename: &mut Rename) -> bool {
        let derives = ["Parser", "Args", "Subcommand", "ValueEnum"];
        let Some((derived, derive)) = self.container.find_derive(&derives) else { return false };
        if self
            .own
            .has_option(&CLAP_ATTRIBUTES, &["name", "id", "skip", "flatten", "subcommand", "external_subcommand"])
        {
            return !self.is_variant;
        }
        let find_style = |key| {
            [&self.own, &self.owner, &self.container]
                .into_iter()
                .find_map(|attributes| attributes.find_string(&CLAP_ATTRIBUTES, key))
        };
        let style = find_style("rename_all").unwrap_or("kebab-case");
        if self.is_variant {
            let opening = if derived == "ValueEnum" { "value(name" } else { "command(name" };
            self.keep_name(rename, derive, opening, |name| convert_case(name, style));
            return false;
        }
        let variable = convert_case(self.old, find_style("rename_all_env").unwrap_or("SCREAMING_SNAKE_CASE"));
        let (Some(flag), Some(variable)) = (convert_case(self.old, style), variable) else {
            rename.rewrite.add_ambiguous_declaration(self.member, "this name is part of the command line");
            return false;
        };
        let short_flag = format!("{:?}", flag.chars().next().unwrap_or_default());
        for (key, value) in [("long", format!("{flag:?}")), ("short", short_flag), ("env", format!("{variable:?}"))] {
            if let Some(index) = self
                .own
                .find_option(&CLAP_ATTRIBUTES, key)
                .filter(|&index| matches!(self.tokens.text(index + 1), "," | ")"))
            {
                rename.rewrite.insert(self.member.file, self.tokens.range(index).end, format!(" = {value}"));
            }
        }
        let mut options = Vec::new();
        // Strings such as the one in `conflicts_with = "name"` refer to the id.
        let keeps_id = !rename.rewrite.reader.search_source_files(&[&format!("{:?}", self.old)]).is_empty();
        options.extend(keeps_id.then(|| format!("id = {:?}", self.old)));
        let name = self.tokens.at(rename.rewrite.database.symbol(self.member).name_span.start as usize);
        let is_counter = self
            .own
            .list
            .iter()
            .flat_map(|attribute| attribute.arguments.clone())
            .any(|index| self.tokens.text(index) == "Count");
        if self.tokens.text(name + 2) != "bool"
            && !is_counter
            && !self.own.has_option(&CLAP_ATTRIBUTES, &["value_name", "value_names"])
        {
            options.extend(
                convert_case(self.old, "SCREAMING_SNAKE_CASE")
                    .map(|placeholder| format!("value_name = {placeholder:?}")),
            );
        }
        if !options.is_empty() {
            let attribute = if self.own.has("clap") { "clap" } else { "arg" };
            self.add_attribute(rename, derive, &format!("{attribute}({})", options.join(", ")));
        }
        keeps_id
    }

    /// These derives add methods such as `is_empty` for the variant `Empty`.
    fn report_variant_methods(&self, rename: &mut Rename) {
        let database = rename.rewrite.database;
        if !self.is_variant || self.container.find_derive(&["EnumIs", "EnumTryAs", "IsVariant"]).is_none() {
            return;
        }
        for (prefix, suffix) in [("is_", ""), ("try_as_", ""), ("try_as_", "_ref"), ("try_as_", "_mut")] {
            let [old, new] = [self.old, rename.new].map(|name| format!("{prefix}{}{suffix}", name.to_snake_case()));
            let name = Name::new(&old);
            let sites = database.files_mentioning(name).flat_map(|file| database.sites_in(file));
            let may_be_generated = |site: &Site| {
                site.reference.name == name
                    && site.target.symbol().is_none()
                    && Modules::of(database).can_depend_on(site.file, self.member)
            };
            let is_rust = |site: &Site| database.facts(site.file).is_some_and(|facts| facts.language == crate::ID);
            for Site { file, reference, .. } in sites.filter(is_rust).filter(may_be_generated) {
                let reason = format!("a derive generates `{old}` from the variant's name");
                rename.rewrite.add_ambiguous_edit(file, reference.line, reason, (reference.span, new.clone()));
            }
        }
    }

    fn report_other_derives(&self, rename: &mut Rename) {
        let has_serde = self.container.find_derive(&SERDE_DERIVES).is_some();
        let schema_derive = || self.container.find_derive(&SCHEMA_DERIVES).filter(|_| !has_serde);
        if let Some((derived, _)) = self.container.find_derive(&OTHER_NAMING_DERIVES).or_else(schema_derive) {
            let reason = format!("`derive({derived})` generates code or data from this name");
            rename.rewrite.add_ambiguous_declaration(self.member, reason);
        }
    }

    /// Adds `#[OPENING = "old external name")]`, unless both names convert to the same one.
    fn keep_name(
        &self,
        rename: &mut Rename,
        derive: &Attribute,
        opening: &str,
        convert: impl Fn(&str) -> Option<String>,
    ) {
        match convert(self.old) {
            None => {
                rename.rewrite.add_ambiguous_declaration(self.member, "a derive makes an external name from this one")
            }
            old_name if old_name == convert(rename.new.trim_start_matches("r#")) => {}
            Some(old_name) => self.add_attribute(rename, derive, &format!("{opening} = {old_name:?})")),
        }
    }

    /// The attribute gets the same `cfg_attr` as `derive`.
    fn add_attribute(&self, rename: &mut Rename, derive: &Attribute, content: &str) {
        let condition = derive.condition.clone().map(|predicate| get_span(self.tokens, predicate).of(self.text));
        let attribute =
            condition.map_or(format!("#[{content}]"), |predicate| format!("#[cfg_attr({predicate}, {content})]"));
        let Span { start, .. } = rename.rewrite.database.symbol(self.member).signature;
        let start = self.tokens.range(self.tokens.at(start as usize)).start;
        let indentation = get_indentation(self.text, start);
        let separator = if indentation.is_empty() { " ".to_owned() } else { format!("\n{indentation}") };
        rename.rewrite.insert(self.member.file, start, attribute + &separator);
    }
}
