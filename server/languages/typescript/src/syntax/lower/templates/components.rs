//! A component file's default export: a function of its props, or its Vue options object.

use cairn_language_api::{Flags, Name, ReferenceKind, Span, SymbolIndex, SymbolKind};

use super::{LocalComponents, NameRule};
use crate::syntax::document::Document;
use crate::syntax::framework::{get_auto_import_tag, get_component_name, get_tag_key, get_template_key};
use crate::syntax::grammar::Kind;
use crate::syntax::lower::scopes::{FILE, FILE_EXPORTS};
use crate::syntax::lower::{Lowering, Node};
use crate::syntax::markup::Token;
use crate::syntax::{
    DEFAULT, EntityId, EntityKind, Expr, ExprId, Framework, Meaning, Modifiers, Projection, REGISTRATION_MARK,
    Registration, Site, SpecifierIndex, Type, TypeId, get_registrant_mark,
};

/// What the scripts of a file say about its component.
#[derive(Default)]
pub(in crate::syntax::lower) struct ComponentState<'a> {
    pub is_component: bool,
    /// The name of the file's default export.
    pub name: Option<String>,
    pub uses_runes: bool,
    pub is_vue: bool,
    /// The call of `defineProps` or `$props`.
    props: Option<ExprId>,
    /// The type argument of `defineEmits`.
    emits: Option<TypeId>,
    /// The argument of the `@Component` or `@Directive` decorator whose class is being read.
    pub angular_metadata: Option<Node<'a>>,
    pub(super) local_components: LocalComponents,
}

impl<'a> Lowering<'a> {
    /// Prepares for the scripts of `document`.
    pub(in crate::syntax::lower) fn open_document(&mut self, path: &str, document: &Document) {
        self.is_module = true;
        self.component.is_component = document.is_component;
        self.component.is_vue = document.framework == Framework::Vue;
        self.component.name = document.is_component.then(|| get_component_name(path));
        if document.framework == Framework::Svelte {
            self.name_rule = NameRule::Stores;
        }
        for script in document.list_blocks(self.text, "script") {
            let attribute = ["generic", "generics"].iter().find_map(|name| script.find_attribute(self.text, name));
            if let Some(span) = attribute.and_then(|attribute| attribute.value)
                && let Some(root) = self.parse_fragment(span.start, span.of(self.text), ("<", ">()=>0"))
            {
                self.read_fragment(root, &[0, 0, 0], |this, _| this.type_parameters());
                self.innermost_type_parameter = None;
            }
        }
    }

    /// Looks at a call before its arguments are lowered.
    pub(in crate::syntax::lower) fn prepare_framework_call(&mut self, callee: &str, call: Node<'a>) {
        let get_argument = |this: &Self| this.first_named(this.field(call, this.grammar.arguments)?);
        match callee {
            "Component" | "Directive" => {
                self.component.angular_metadata = get_argument(self).filter(|node| node.kind == Kind::Object);
            }
            "defineProps" => self.declaring_literals.extend(get_argument(self).map(Node::start)),
            "$state" | "$derived" | "$props" => self.component.uses_runes = true,
            _ => {}
        }
    }

    /// Gives the compiler macros and `app.component("name", value)` their meaning.
    pub(in crate::syntax::lower) fn finish_framework_call(&mut self, callee: &str, call: ExprId, node: Node<'a>) {
        let Expr::Call { arguments, types, .. } = self.module[call] else { return };
        let type_argument = self.module[types].first().copied();
        match (callee, &self.module[arguments]) {
            ("defineProps", arguments) if self.component.is_vue => {
                let declared = arguments.first().map(|&props| Expr::Projected(Projection::RuntimeProps, props));
                if let Some(props) = type_argument.map(Expr::Typed).or(declared) {
                    self.module[call] = props;
                    self.component.props = Some(call);
                }
            }
            ("defineEmits", _) => self.component.emits = type_argument,
            ("$emit", _) if let Some(emits) = self.component.emits => {
                let event = self.field(node, self.grammar.arguments).and_then(|list| self.first_named(list));
                if let Some(event) = event.filter(|event| event.kind == Kind::String) {
                    let events = self.expr(Expr::Typed(emits));
                    self.member_named(events, self.name_span(event));
                }
            }
            ("$props", []) => self.component.props = Some(call),
            (_, &[_, value]) if callee.ends_with(".component") => {
                let tag = self.field(node, self.grammar.arguments).and_then(|list| self.first_named(list));
                if let Some(tag) = tag.filter(|tag| tag.kind == Kind::String) {
                    self.register_tag(self.name_span(tag), value);
                    self.builder.expose(node.span());
                }
            }
            _ => {}
        }
    }

    /// Registers `value` under the tag at `span`, which is an alias so that a search for its users learns the tag.
    pub(super) fn register_tag(&mut self, span: Span, value: ExprId) {
        let key = get_tag_key(span.of(self.text));
        let alias = self.expr(Expr::Registered { key, local: Some(value) });
        self.refer(key, ReferenceKind::Alias, span, Site::Expr(alias));
        self.register_value(key, value, None);
    }

    pub(super) fn register_value(&mut self, key: Name, value: ExprId, template: Option<SpecifierIndex>) {
        self.builder.mention(REGISTRATION_MARK);
        self.builder.mention(get_registrant_mark(key));
        self.get_framework_facts().registrations.push(Registration { key, value, template });
    }

    pub(super) fn register_template(&mut self, path: Span, instance: Expr) {
        let template = self.add_path_specifier(path);
        let instance = self.expr(instance);
        self.register_value(get_template_key(path.of(self.text)), instance, Some(template));
    }

    /// `() => import("./Page")` is handed to a router or to `lazy`, which uses the default export.
    pub(in crate::syntax::lower) fn note_lazy_import(&mut self, result: ExprId, body: Node<'a>) {
        if let Expr::Promise(module) = self.module[result]
            && self.text_of(body).starts_with("import")
        {
            let value = self.expr(Expr::Registered { key: DEFAULT, local: Some(module) });
            let keyword = Span { start: body.start(), end: body.start() + "import".len() as u32 };
            self.refer(DEFAULT, ReferenceKind::Read, keyword, Site::Expr(value));
        }
    }

    /// Declares the component and lowers its template, once the scripts are lowered.
    pub(in crate::syntax::lower) fn close_document(&mut self, path: &str, document: &Document) {
        self.point = crate::syntax::lower::flow::Point::Reached(None);
        match document.framework {
            framework if !document.is_component => {
                let key = get_template_key(path);
                self.builder.mention(key);
                self.use_instance(Expr::TemplateOwner(key), false, framework == Framework::Angular);
            }
            Framework::Vue => self.declare_vue_component(path, document),
            Framework::Svelte => {
                let props = self.component.props.map(Expr::NonNull);
                let props = self.expr(props.unwrap_or(Expr::Exports));
                self.declare_component_function(document, props);
            }
            Framework::Astro | Framework::Angular => self.declare_astro_component(document),
        }
        self.lower_template(&document.tokens, document.framework);
    }

    /// In `let { a }: Props = $props()`, the annotation declares the props.
    pub(in crate::syntax::lower) fn note_props_annotation(&mut self, value: ExprId, annotation: TypeId) {
        if self.component.props == Some(value) {
            self.component.props = Some(self.expr(Expr::Typed(annotation)));
        }
    }

    fn declare_astro_component(&mut self, document: &Document) {
        let props = match self.look_up(FILE, Name::of("Props"), Meaning::Type) {
            Some(entity) => self.module.add(Type::Named { entity, arguments: Default::default() }),
            None => self.primitive_type(crate::syntax::Primitive::Any),
        };
        let entity = self.entity(Name::of("AstroComponentGlobal"), EntityKind::Global);
        let arguments = self.module.list(&[props]);
        let annotation = Some(self.module.add(Type::Named { entity, arguments }));
        self.declare(FILE, Name::of("Astro"), EntityKind::Value { annotation, value: None });
        let props = self.expr(Expr::Typed(props));
        self.declare_component_function(document, props);
    }

    fn declare_vue_component(&mut self, path: &str, document: &Document) {
        let text = self.text;
        let find_source =
            |name| document.list_blocks(text, name).find_map(|block| block.find_attribute(text, "src")?.value);
        let is_setup = document.list_blocks(text, "script").any(|block| block.find_attribute(text, "setup").is_some());
        let mut exported = self.declared_in(FILE_EXPORTS, DEFAULT);
        if let Some(source) = find_source("script") {
            let from = self.add_path_specifier(source);
            exported = Some(self.export_as(DEFAULT, EntityKind::Import { from, name: Some(DEFAULT) }, None));
        }
        let options = exported.and_then(|entity| self.find_options(entity));
        self.get_framework_facts().options = options;
        self.collect_local_components(options);

        let (component, instance) = match exported {
            Some(entity) if !is_setup => {
                if let (Some(options), EntityKind::Value { value, .. }) = (options, &mut self.module[entity].kind) {
                    *value = Some(options);
                }
                let component = self.expr(Expr::Name { entity, flow: None });
                let symbol = self.module[entity].symbol.or_else(|| self.find_aliased_symbol(entity));
                self.builder.container = symbol;
                (component, Expr::Projected(Projection::Instance, component))
            }
            _ => {
                let inherited = options.map(|options| self.expr(Expr::Projected(Projection::OptionsProps, options)));
                let props = self.or_unknown(self.component.props.or(inherited));
                (self.declare_component_function(document, props), Expr::Projected(Projection::SetupScope, props))
            }
        };
        if let Some(source) = find_source("template") {
            self.register_template(source, instance);
        }
        let own_tag = get_component_name(path);
        self.component.local_components.entry(get_tag_key(&own_tag)).or_insert(component);
        if let Some(tag) = get_auto_import_tag(path) {
            let mut tags = vec![format!("Lazy{tag}"), tag, own_tag];
            tags.dedup();
            tags.iter().for_each(|tag| self.register_value(get_tag_key(tag), component, None));
        }
        self.add_update_events();
        self.use_instance(instance, is_setup, false);
    }

    fn find_aliased_symbol(&self, export: EntityId) -> Option<SymbolIndex> {
        let EntityKind::Alias(local) = self.module[export].kind else { return None };
        let Expr::Name { entity, .. } = self.module[local] else { return None };
        let is_declared = entity != crate::syntax::lower::types::NOT_LOOKED_UP;
        self.module[entity].symbol.filter(|_| is_declared)
    }

    /// Returns the object literal of `export default {…}` or `export default anyWrapper({…})`.
    fn find_options(&self, export: EntityId) -> Option<ExprId> {
        let EntityKind::Value { value: Some(value), .. } = self.module[export].kind else { return None };
        let options = match self.module[value] {
            Expr::Call { arguments, .. } => *self.module[arguments].first()?,
            _ => value,
        };
        matches!(self.module[options], Expr::Object(_)).then_some(options)
    }

    fn collect_local_components(&mut self, options: Option<ExprId>) {
        let get_members = |this: &Self, object| match this.module[object] {
            Expr::Object(shape) => Some(this.module[shape].members),
            _ => None,
        };
        let get_value = |this: &Self, property: EntityId| match this.module[property].kind {
            EntityKind::Value { value, .. } => value,
            _ => None,
        };
        let find_table = |this: &Self| {
            let section = this.declared_in(this.scope_of(get_members(this, options?)?), Name::of("components"))?;
            get_members(this, get_value(this, section)?)
        };
        let Some(table) = find_table(self) else { return };
        let keys = self.uses.iter().filter_map(|used| match used.site {
            Site::Key(property) => Some((used.span, property)),
            _ => None,
        });
        let symbols = self.module.entities.iter().enumerate().filter_map(|(index, entity)| {
            Some((self.builder.symbols[entity.symbol? as usize].name_span, EntityId::at(index)))
        });
        let entries = keys.chain(symbols).filter(|&(_, property)| self.module[property].table == Some(table));
        let entries = entries.filter_map(|(span, key)| Some((get_tag_key(span.of(self.text)), get_value(self, key)?)));
        self.component.local_components = entries.collect();
    }

    /// The event `"update:name"` has to match the prop `name`, which no type says.
    fn add_update_events(&mut self) {
        for (index, prefix) in self.text.match_indices("update:") {
            let rest = &self.text[index + prefix.len()..];
            let name = rest.split(|letter: char| !letter.is_alphanumeric()).next().unwrap_or_default();
            if self.text[..index].ends_with(['"', '\'', '`']) {
                self.add_unparsed_names(self.get_span(name));
            }
        }
    }

    /// Exports a function of `props` and of the event handlers. Its symbol spans the markup, and has no name there.
    fn declare_component_function(&mut self, document: &Document, props: ExprId) -> ExprId {
        let span = get_markup_span(self.text, document);
        let start = Span { end: span.start, ..span };
        self.builder.container = None;
        let symbol =
            self.builder.symbol(self.component.name.as_deref().unwrap_or_default(), SymbolKind::Function, start, span);
        self.builder.symbols[symbol as usize].flags = Flags::PUBLIC;
        self.builder.symbols[symbol as usize].signature = start;
        self.builder.container = Some(symbol);
        self.builder.mention(DEFAULT);

        let handlers = match self.component.emits {
            Some(emits) => self.expr(Expr::Typed(emits)),
            None => self.add_external_value(),
        };
        let parameters = [(Name::of("props"), props), (Name::of("handlers"), handlers)].map(|(name, value)| {
            let parameter = self.entity(name, EntityKind::Value { annotation: None, value: Some(value) });
            self.module[parameter].modifiers = Modifiers::OPTIONAL;
            parameter
        });
        let (signature, function) = self.new_function_expression();
        self.module[signature].parameters = self.module.list(&parameters);
        let result = self.add_external_value();
        self.module[signature].results = self.module.list(&[result]);
        self.module[signature].has_body = true;
        let kind = EntityKind::Value { annotation: None, value: Some(function) };
        // It takes the place of a plain script's `export default`, which `<script setup>` extends.
        let entity = match self.declared_in(FILE_EXPORTS, DEFAULT) {
            Some(entity) => entity,
            None => self.export_as(DEFAULT, kind, None),
        };
        if let Some(replaced) = self.module[entity].symbol.replace(symbol) {
            self.builder.symbols[replaced as usize].flags |= Flags::SECONDARY;
        }
        self.module[entity].kind = kind;
        self.expr(Expr::Name { entity, flow: None })
    }
}

/// Returns the span from the first token of markup to the script or style block after the last, or to the end.
fn get_markup_span(text: &str, document: &Document) -> Span {
    let starts = document.tokens.iter().filter_map(|token| match token {
        Token::Open(element) => {
            Some((element.name.start - 1, element.depth > 0 || !matches!(element.name.of(text), "script" | "style")))
        }
        Token::Code(code) => Some((code.span.start - 1, true)),
        _ => None,
    });
    let starts: Vec<(u32, bool)> = starts.collect();
    let Some(last) = starts.iter().rposition(|&(_, is_markup)| is_markup) else { return Span::default() };
    let start = starts.iter().find(|&&(_, is_markup)| is_markup).map_or(0, |&(start, _)| start);
    let end = starts.get(last + 1).map_or(text.len(), |&(start, _)| start as usize);
    (start as usize..text[..end].trim_end().len()).into()
}
