//! Names that the language, a platform or a framework looks up, so that changing one changes behaviour.

use cairn_language_api::refactor::{RefactorError, Rename};
use cairn_language_api::{Database, Flags, Language, Name, RelPath, SymbolId, SymbolKind};

use super::companions::DECLARATION_PAIRS;
use super::paths::split_extension;
use crate::resolve::TypeScriptResolver;

/// Members that the language or the platform calls on any object that has them.
const PROTOCOL_MEMBERS: &str = "toString toLocaleString valueOf toJSON then handleEvent __proto__";
const ITERATOR_MEMBERS: &str = "next return throw";
const LIFECYCLE_MEMBERS: &str = "connectedCallback disconnectedCallback adoptedCallback attributeChangedCallback \
    observedAttributes formAssociated ngOnInit ngOnDestroy ngOnChanges ngDoCheck ngAfterContentInit \
    ngAfterContentChecked ngAfterViewInit ngAfterViewChecked onModuleInit onModuleDestroy onApplicationBootstrap \
    onApplicationShutdown beforeApplicationShutdown getDerivedStateFromProps getDerivedStateFromError defaultProps \
    getInitialProps";
const HTTP_METHODS: &str = "GET POST PUT PATCH DELETE HEAD OPTIONS ALL";
const SEGMENT_EXPORTS: &str = "metadata generateMetadata viewport generateViewport generateStaticParams dynamic \
    dynamicParams revalidate fetchCache runtime preferredRegion maxDuration generateImageMetadata generateSitemaps \
    alt size contentType";
const PAGE_EXPORTS: &str = "getServerSideProps getStaticProps getStaticPaths config prerender reportWebVitals";
const ROUTE_EXPORTS: &str = "loader action clientLoader clientAction meta links headers handle shouldRevalidate \
    middleware ErrorBoundary HydrateFallback Layout Route";
const SVELTE_KIT_EXPORTS: &str = "load actions prerender ssr csr trailingSlash entries config fallback handle \
    handleError handleFetch init reroute transport";
const ROOT_FILE_EXPORTS: &str = "middleware proxy config register onRequest onRequestError";
/// Decorators that store or expose a member or a class under its own name.
const NAMING_DECORATORS: &str = "Column PrimaryColumn PrimaryGeneratedColumn CreateDateColumn UpdateDateColumn \
    DeleteDateColumn VersionColumn JoinColumn JoinTable ManyToOne OneToOne Entity Property PrimaryKey Prop Schema Table \
    Field ObjectType InputType Query Mutation Subscription ResolveField ApiProperty ApiPropertyOptional Expose Input \
    Output property Attribute JsonProperty";

/// Reports each declaration whose old name is looked up, and refuses a new name that would be.
pub(super) fn check_fixed_names(rename: &mut Rename) -> Result<(), RefactorError> {
    let database = rename.rewrite.database;
    for &symbol in &rename.symbols {
        if let Some(reason) = explain_lookup(database, symbol, rename.new) {
            let message =
                format!("`{}` would change behaviour: {reason}; choose another name, or use `edit:`", rename.new);
            return Err(RefactorError::Refused(message));
        }
        let reason =
            explain_lookup(database, symbol, rename.old).or_else(|| explain_external_contract(database, symbol));
        if let Some(reason) = reason {
            rename.rewrite.add_ambiguous_declaration(symbol, reason);
        } else if let Some(decorator) = find_naming_decorator(database, symbol) {
            let reason =
                format!("`@{decorator}` exposes this under its name; give the old name to the decorator first");
            rename.rewrite.add_ambiguous_declaration(symbol, reason);
        }
    }
    Ok(())
}

pub(super) fn is_member(database: &dyn Database, symbol: SymbolId) -> bool {
    matches!(database.symbol(symbol).kind, SymbolKind::Field | SymbolKind::Method | SymbolKind::Variant)
}

pub(super) fn contains_word(words: &str, name: &str) -> bool {
    words.split(' ').any(|word| word == name)
}

/// Returns who would look `symbol` up if it were called `name`.
fn explain_lookup(database: &dyn Database, symbol: SymbolId, name: &str) -> Option<&'static str> {
    let declaration = database.symbol(symbol);
    if !is_member(database, symbol) {
        let is_export = declaration.parent.is_none() && declaration.flags.has(Flags::PUBLIC);
        let is_conventional = is_export && is_conventional_export(&database.file(symbol.file).path, name);
        return is_conventional.then_some("a framework looks this export up by its name");
    }
    let is_iterator = || {
        let get_owner = |member| database.parent_of(member).map(|owner| database.symbol(owner).span);
        let text = database.unmasked_text(symbol.file);
        get_owner(symbol).is_some_and(|span| {
            ["Symbol.iterator", "Symbol.asyncIterator"].iter().any(|key| span.of(&text).contains(key))
        })
    };
    let is_used_in_jsx = || {
        let mut files = database.files_mentioning(declaration.name);
        files.any(|file| matches!(database.file(file).path.extension(), Some("tsx" | "jsx")))
    };
    let is_protocol = contains_word(PROTOCOL_MEMBERS, name)
        || contains_word(ITERATOR_MEMBERS, name) && declaration.kind == SymbolKind::Method && is_iterator()
        || name == "children" && declaration.name == Name::new(name) && is_used_in_jsx();
    match is_protocol {
        true => Some("the language or the platform uses this member by its name"),
        false => contains_word(LIFECYCLE_MEMBERS, name).then_some("a framework calls this member by its name"),
    }
}

/// The file-based conventions of Next.js, Remix, React Router, TanStack Router, SvelteKit and Astro.
fn is_conventional_export(path: &RelPath, name: &str) -> bool {
    let stem = split_extension(path.file_name()).0;
    let is_below = |directory: &str| path.split('/').any(|component| component == directory);
    let is_segment = is_below("app")
        && (matches!(stem, "page" | "layout" | "route" | "template" | "default" | "not-found" | "sitemap" | "robots")
            || stem.ends_with("icon")
            || stem.ends_with("-image"));
    let conventions = [
        (is_segment, SEGMENT_EXPORTS),
        (stem == "route" || stem == "+server" || is_below("pages") || is_below("api"), HTTP_METHODS),
        (is_below("pages"), PAGE_EXPORTS),
        (is_below("routes") && (is_below("app") || path.ends_with('x')) || stem == "root", ROUTE_EXPORTS),
        (stem.starts_with('+') || stem.starts_with("hooks."), SVELTE_KIT_EXPORTS),
        (matches!(stem, "middleware" | "proxy" | "instrumentation"), ROOT_FILE_EXPORTS),
    ];
    conventions.into_iter().any(|(applies, names)| applies && contains_word(names, name))
}

fn explain_external_contract(database: &dyn Database, symbol: SymbolId) -> Option<&'static str> {
    let resolver = TypeScriptResolver::of(database);
    let (stem, extension) = split_extension(&database.file(symbol.file).path);
    let describes_script = |(script, declaration): (&str, &str)| {
        extension == declaration && database.id_of(&format!("{stem}{script}")).is_some()
    };
    let is_described = |(script, declaration): (&str, &str)| {
        let declaration_file = database.id_of(&format!("{stem}{declaration}")).filter(|_| extension == script);
        declaration_file
            .and_then(|file| database.facts(file))
            .is_some_and(|facts| facts.mentions(database.symbol(symbol).name))
    };
    if resolver.describes_foreign(database, symbol) {
        Some("describes something outside the workspace, which keeps its name")
    } else if DECLARATION_PAIRS.into_iter().any(describes_script) {
        Some("describes the JavaScript file beside it, which would have to change too")
    } else if DECLARATION_PAIRS.into_iter().any(is_described) {
        Some("the declaration file beside it, and the users of that, would have to change too")
    } else if is_member(database, symbol) && resolver.is_bound_to_foreign(database, symbol) {
        Some("has to match a member declared outside the workspace, which keeps its name")
    } else {
        None
    }
}

/// Returns the name of a decorator that derives an external name from that of `symbol`, and is not given one.
fn find_naming_decorator(database: &dyn Database, symbol: SymbolId) -> Option<String> {
    let declaration = Some(database.symbol(symbol)).filter(|declaration| declaration.flags.has(Flags::DECORATED))?;
    let text = database.unmasked_text(symbol.file);
    let syntax = crate::TypeScript.parse_syntax(&database.file(symbol.file).path, &text).ok()?;
    syntax.get_attributes(declaration).iter().find_map(|decorator| {
        let name = decorator.name.of(&text);
        let is_validator = name.strip_prefix("Is").is_some_and(|rest| rest.starts_with(char::is_uppercase));
        // The string in `@Column("text")` is a type.
        let has_label = !name.ends_with("Column")
            && decorator.arguments.first().is_some_and(|&first| syntax.find_string(first).is_some());
        let has_explicit_name = has_label
            || ["name:", "alias:", "fieldName:", "tableName:", "attribute:"]
                .iter()
                .any(|key| decorator.span.of(&text).contains(key));
        (is_validator || contains_word(NAMING_DECORATORS, name) && !has_explicit_name).then(|| name.to_owned())
    })
}
