use rustc_hash::FxHashMap;
use serde::Serialize;
use xxhash_rust::xxh3::xxh3_64_with_seed;

use crate::facts::Outline;
use crate::packed::{self, Lazy, LazyAny, Packed};
use crate::region::{Region, keep_outermost};
use crate::{
    Facts, Flags, LanguageId, Name, Reference, ReferenceIndex, ReferenceKind, Span, Symbol, SymbolIndex, SymbolKind,
};

/// Collects the language-neutral facts while a language walks its tree. Lines are worked out from the spans.
pub struct Builder<'a> {
    text: &'a str,
    /// The symbol that new symbols and references go into.
    pub container: Option<SymbolIndex>,
    pub symbols: Vec<Symbol>,
    pub references: Vec<Reference>,
    /// In any order. They may nest.
    pub regions: Vec<Region>,
    /// See [`Facts::slots`].
    pub slots: Vec<Symbol>,
    spellings: String,
    other_mentions: Vec<Name>,
    exposed: u64,
    lines: Option<Lines>,
}

impl<'a> Builder<'a> {
    pub fn new(text: &'a str) -> Self {
        Self {
            text,
            container: None,
            symbols: Vec::new(),
            references: Vec::with_capacity(text.len() / 32),
            regions: Vec::new(),
            slots: Vec::new(),
            spellings: String::new(),
            other_mentions: Vec::new(),
            exposed: 0,
            lines: None,
        }
    }

    /// Adds a symbol to the current container. Its flags and signature can be set afterwards, through `symbols`.
    pub fn symbol(&mut self, name: &str, kind: SymbolKind, name_span: Span, span: Span) -> SymbolIndex {
        let start = self.spellings.len();
        self.spellings.push_str(name);
        self.symbols.push(Symbol {
            name: Name::new(name),
            kind,
            flags: Flags::NONE,
            parent: self.container,
            line: 0,
            name_span,
            span,
            signature: span,
            first_line: 0,
            last_line: 0,
            spelling: (start..self.spellings.len()).into(),
        });
        self.symbols.len() as SymbolIndex - 1
    }

    /// Reserves a slot for a name that a macro may declare, and returns the slot's index.
    pub fn add_slot(&mut self, name: &str, name_span: Span) -> u32 {
        self.symbol(name, SymbolKind::Variable, name_span, name_span);
        self.slots.extend(self.symbols.pop());
        self.slots.len() as u32 - 1
    }

    /// Returns the line of the byte at `offset`, from 1.
    pub fn get_line(&mut self, offset: u32) -> u32 {
        self.lines.get_or_insert_with(|| Lines::new(self.text)).at(offset)
    }

    #[inline]
    pub fn reference(&mut self, name: Name, kind: ReferenceKind, span: Span) -> ReferenceIndex {
        self.references.push(Reference { name, kind, span, line: 0, container: self.container, shorthand: false });
        self.references.len() as ReferenceIndex - 1
    }

    /// Makes this file a candidate in the search for users of `name`, though no reference is spelled so.
    pub fn mention(&mut self, name: Name) {
        self.other_mentions.push(name);
    }

    /// Makes the text in `span` part of the file's interface, because other files infer types from it.
    pub fn expose(&mut self, span: Span) {
        self.exposed = xxh3_64_with_seed(span.of(self.text).as_bytes(), self.exposed);
    }

    /// `declarations` is what other files can see, with no positions; `bodies` is the rest of what resolution needs.
    pub fn finish(
        mut self,
        language: LanguageId,
        has_errors: bool,
        declarations: impl Serialize + Send + Sync + 'static,
        bodies: &impl Serialize,
    ) -> Facts {
        let mut lines = self.lines.take().unwrap_or_else(|| Lines::new(self.text));
        for symbol in self.symbols.iter_mut().chain(&mut self.slots) {
            symbol.first_line = lines.at(symbol.span.start);
            symbol.line = lines.at(symbol.name_span.start);
            symbol.last_line = lines.at(symbol.span.end.saturating_sub(1).max(symbol.span.start));
        }
        for reference in &mut self.references {
            reference.line = lines.at(reference.span.start);
        }

        self.other_mentions.extend(self.regions.iter().filter_map(|region| region.find_quoted_name(self.text)));
        keep_outermost(&mut self.regions);
        let names = self.references.iter().map(|it| it.name).chain(self.symbols.iter().map(|it| it.name));
        let mut places: FxHashMap<Name, u32> = FxHashMap::default();
        places.reserve(self.references.len() / 4);
        for name in names.chain(self.other_mentions) {
            places.insert(name, 0);
        }
        let mut mentions: Box<[Name]> = places.keys().copied().collect();
        mentions.sort_unstable();
        places.extend(mentions.iter().copied().zip(0..));

        let declarations = LazyAny::from_any(declarations);
        let identities = self.symbols.iter().map(|symbol| (symbol.name, symbol.kind, symbol.flags, symbol.parent));
        let identities = postcard::to_vec(&identities.collect::<Vec<_>>()).expect("symbols are plain data");
        let interface_hash =
            xxh3_64_with_seed(&identities, xxh3_64_with_seed(declarations.packed.as_bytes(), self.exposed));

        Facts {
            language,
            has_errors,
            symbol_count: self.symbols.len() as u32,
            regions: self.regions,
            mentions,
            references: Packed::new(&packed::to_deltas(&self.references, |name| places[&name])),
            bodies: Packed::new(bodies),
            outline: Lazy::new(Outline {
                symbols: self.symbols.into(),
                spellings: self.spellings.into(),
                slots: self.slots.into(),
                generated: Default::default(),
            }),
            declarations,
            interface_hash,
        }
    }
}

/// Finds the line of an offset; quickest when each offset is near the one before.
struct Lines {
    starts: Vec<u32>,
    last: usize,
}

impl Lines {
    fn new(text: &str) -> Self {
        let after_newlines = memchr::memchr_iter(b'\n', text.as_bytes()).map(|newline| newline as u32 + 1);
        Self { starts: [0].into_iter().chain(after_newlines).chain([u32::MAX]).collect(), last: 1 }
    }

    fn at(&mut self, offset: u32) -> u32 {
        let holds =
            |line: usize| self.starts.get(line).is_some_and(|&end| self.starts[line - 1] <= offset && offset < end);
        let near = (self.last..self.last + 3).find(|&line| holds(line));
        self.last = near.unwrap_or_else(|| self.starts.partition_point(|&start| start <= offset));
        self.last as u32
    }
}
