//! Files that embed scripts in markup: Vue, Svelte and Astro components, and HTML.
//!
//! The scripts are parsed as one module from a copy of the file in which all else is blank, so every offset in the
//! tree is one into the file.

use cairn_language_api::{Region, RegionKind, Span, TokenKind};

use super::Dialect;
use super::markup::{self, Element, Token};

/// The template syntax of a file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Framework {
    Vue,
    Svelte,
    Astro,
    /// Also plain HTML, of which only the module scripts count.
    Angular,
}

impl Framework {
    pub fn of_path(path: &str) -> Option<Self> {
        match path.rsplit_once('.')?.1 {
            "vue" => Some(Self::Vue),
            "svelte" => Some(Self::Svelte),
            "astro" => Some(Self::Astro),
            "html" => Some(Self::Angular),
            _ => None,
        }
    }
}

/// Whether an HTML file has template syntax or a module script. Other pages are plain text to the index.
pub(crate) fn has_embedded_code(html: &str) -> bool {
    const MARKERS: [&str; 9] = ["{{", "]=\"", ")=\"", " *ng", "@if", "@for", "@switch", "<app-", "type=\"module\""];
    MARKERS.iter().any(|marker| html.contains(marker))
}

pub(super) struct Document {
    pub framework: Framework,
    /// Whether the file is a component, and not an HTML file.
    pub is_component: bool,
    pub tokens: Vec<Token>,
    /// The code that makes up the module.
    pub scripts: Vec<Span>,
    pub dialect: Dialect,
}

impl Document {
    /// Returns `None` for a file that is all code.
    pub fn read(path: &str, text: &str) -> Option<Self> {
        let mut framework = Framework::of_path(path)?;
        let is_component = framework != Framework::Angular;
        if !is_component && [" v-if=", " v-for=", " v-model=", " @click="].iter().any(|marker| text.contains(marker)) {
            framework = Framework::Vue;
        }
        let frontmatter = (framework == Framework::Astro).then(|| find_frontmatter(text)).flatten();
        let range = Span { start: frontmatter.map_or(0, |span| span.end), end: text.len() as u32 };
        let tokens = markup::tokenize(text, range, framework, is_component && framework == Framework::Vue);
        let scripts = frontmatter.into_iter().collect();
        let mut document = Self { framework, is_component, tokens, scripts, dialect: Dialect::TypeScript };
        if is_component && framework != Framework::Astro {
            let blocks = || document.list_blocks(text, "script");
            let uses = |language| blocks().any(|block| block.get_value(text, "lang") == Some(language));
            let dialect = match () {
                _ if uses("tsx") => Dialect::Tsx,
                _ if uses("ts") || uses("typescript") => Dialect::TypeScript,
                _ => Dialect::JavaScript,
            };
            let scripts = blocks().filter(|block| is_script(text, block)).filter_map(|block| block.raw_text).collect();
            document = Self { dialect, scripts, ..document };
        }
        Some(document)
    }

    /// Returns the top-level elements called `name`.
    pub fn list_blocks<'a>(&'a self, text: &'a str, name: &'a str) -> impl Iterator<Item = &'a Element> {
        self.tokens.iter().filter_map(move |token| match token {
            Token::Open(element) if element.depth == 0 && element.name.of(text) == name => Some(element),
            _ => None,
        })
    }

    /// Adds each word outside the scripts to `tokens`, so that a change of the markup is no change of layout alone.
    pub fn add_markup_tokens(&self, text: &str, tokens: &mut Vec<cairn_language_api::Token>) {
        let starts = [0].into_iter().chain(self.scripts.iter().map(|script| script.end as usize));
        let ends = self.scripts.iter().map(|script| script.start as usize).chain([text.len()]);
        for word in starts.zip(ends).flat_map(|(start, end)| text[start..end].split_ascii_whitespace()) {
            let span = text.substr_range(word).map_or_else(Span::default, |range| Span::from(range.start..range.end));
            tokens.push(cairn_language_api::Token::new(span, word, TokenKind::Text));
        }
        tokens.sort_by_key(|token| token.span.start);
    }

    /// Makes each part outside the scripts one string, so that search reads it as the text that a user sees.
    pub fn add_markup_regions(&self, text: &str, regions: &mut Vec<Region>) {
        regions.retain(|region| {
            self.scripts.iter().any(|script| script.contains(region.span.start) && region.span.end <= script.end)
        });
        let starts = [0].into_iter().chain(self.scripts.iter().map(|script| script.end));
        let ends = self.scripts.iter().map(|script| script.start).chain([text.len() as u32]);
        regions.extend(
            starts.zip(ends).map(|(start, end)| Region { span: Span { start, end }, kind: RegionKind::String }),
        );
        regions.sort_by_key(|region| region.span);
    }

    /// Returns `text` with spaces for all but the scripts and the line breaks.
    pub fn mask_markup(&self, text: &str) -> String {
        let mut code = String::with_capacity(text.len());
        let blank_until = |code: &mut String, end: usize| {
            let bytes = text.as_bytes()[code.len()..end].iter();
            code.extend(bytes.map(|&byte| if byte == b'\n' { '\n' } else { ' ' }));
        };
        for script in &self.scripts {
            blank_until(&mut code, script.start as usize);
            code.push_str(script.of(text));
            // The next script must not continue this one's last statement.
            if code.len() < text.len() {
                code.push(';');
            }
        }
        blank_until(&mut code, text.len());
        code
    }
}

/// Whether a `<script>` holds code, and not data such as JSON.
pub(super) fn is_script(text: &str, element: &Element) -> bool {
    element.get_value(text, "type").is_none_or(|kind| kind == "module" || kind.ends_with("script"))
}

/// Returns the code between Astro's `---` fences.
fn find_frontmatter(text: &str) -> Option<Span> {
    let code = text.trim_start_matches('\u{feff}').trim_start().strip_prefix("---")?;
    let start = text.len() - code.len();
    let length = code.find("\n---").map_or(code.len(), |newline| newline + 1);
    Some((start..start + length).into())
}
