//! Vue's elements and directives.

use cairn_language_api::{Name, Span};

use super::{Frame, NameRule, Tag};
use crate::syntax::framework::{convert_to_camel_case, convert_to_pascal_case, get_tag_key};
use crate::syntax::lower::Lowering;
use crate::syntax::lower::flow::Point;
use crate::syntax::lower::objects::Open;
use crate::syntax::lower::scopes::{FILE, Role};
use crate::syntax::markup::{Attribute, Element};
use crate::syntax::{Context, Expr, ExprId, Literal, Meaning, Primitive, Projection, Spelling};

/// The tags that are never components, whatever the script declares.
const NATIVE_TAGS: &str = "a abbr address animate area article aside audio b base bdi bdo blockquote body br button \
    canvas caption circle cite clipPath code col colgroup component data datalist dd defs del desc details dfn dialog \
    div dl dt ellipse em embed fieldset figcaption figure filter footer foreignObject form g h1 h2 h3 h4 h5 h6 head \
    header hgroup hr html i iframe image img input ins kbd label legend li line linearGradient link main map mark \
    marker mask math menu meta meter nav noscript object ol optgroup option output p path pattern picture polygon \
    polyline pre progress q radialGradient rect rp rt ruby s samp search section select slot small source span stop \
    strong style sub summary sup svg switch symbol table tbody td template text textPath textarea tfoot th thead time \
    title tr track tspan u ul use var video view wbr";
const BUILT_IN_COMPONENTS: [&str; 6] =
    ["Component", "KeepAlive", "Suspense", "Teleport", "Transition", "TransitionGroup"];
/// The attributes that no component takes as props.
const RESERVED_ATTRIBUTES: [&str; 6] = ["class", "is", "key", "ref", "slot", "style"];

/// An attribute's name, as in `v-directive:argument.modifier`.
struct Directive<'a> {
    /// Empty for a plain attribute.
    name: &'a str,
    argument: &'a str,
}

impl<'a> Directive<'a> {
    fn parse(attribute: &'a str) -> Self {
        let (name, rest) = match attribute.split_at_checked(1) {
            Some((":" | ".", rest)) => ("v-bind", rest),
            Some(("@", rest)) => ("v-on", rest),
            Some(("#", rest)) => ("v-slot", rest),
            _ if attribute.starts_with("v-") => {
                let (name, rest) = attribute.split_at(attribute.find([':', '.']).unwrap_or(attribute.len()));
                (name, rest.strip_prefix(':').unwrap_or(&rest[..0]))
            }
            _ => return Self { name: "", argument: attribute },
        };
        let end = if rest.starts_with('[') { rest.rfind(']').map(|index| index + 1) } else { rest.find('.') };
        Self { name, argument: &rest[..end.unwrap_or(rest.len())] }
    }
}

/// The arguments of a component.
struct Arguments {
    props: Open,
    handlers: Open,
}

impl<'a> Lowering<'a> {
    pub(super) fn lower_vue_element(&mut self, element: &Element, frame: &mut Frame, else_point: Option<Point>) {
        let text = self.text;
        if let Some(content) = element.raw_text {
            return self.lower_vue_block(element, content);
        }
        let get_value = |name| element.find_attribute(text, name)?.value;
        if ["v-else", "v-else-if"].iter().any(|name| element.find_attribute(text, name).is_some()) {
            self.point = else_point.unwrap_or(self.point);
        }
        // Vue 2 lets `v-if` use the variable of `v-for`. In Vue 3 a name that both declare is rare.
        if let Some(header) = get_value("v-for") {
            self.lower_vue_loop(header);
        }
        if let Some(slot_scope) =
            get_value("slot-scope").or(get_value("scope").filter(|_| element.name.of(text) == "template"))
        {
            self.open_scope();
            self.bind_patterns(slot_scope, &[]);
        }
        if let Some(condition) = get_value("v-if").or(get_value("v-else-if")) {
            let condition = self.lower_expression(condition);
            self.enter_branch(frame, condition);
        }
        frame.tag = self.lower_vue_tag(element.name);
        let mut arguments =
            frame.tag.map(|_| Arguments { props: self.open_object(false), handlers: self.open_object(false) });
        let mut slot_parameters = None;
        for attribute in &element.attributes {
            let directive = Directive::parse(attribute.name.of(text));
            if let Some(dynamic) = directive.argument.strip_prefix('[').and_then(|rest| rest.strip_suffix(']')) {
                self.lower_expression(self.get_span(dynamic));
            }
            match directive.name {
                "v-slot" => slot_parameters = attribute.value,
                "v-for" | "v-if" | "v-else-if" | "v-else" => {}
                _ => self.lower_vue_attribute(attribute, &directive, arguments.as_mut()),
            }
        }
        if let (Some(tag), Some(Arguments { props, handlers })) = (frame.tag, arguments) {
            self.call_component(tag, [props, handlers]);
        }
        if let Some(parameters) = slot_parameters {
            self.open_scope();
            self.bind_patterns(parameters, &[]);
        }
    }

    fn lower_vue_block(&mut self, element: &Element, content: Span) {
        match element.name.of(self.text) {
            // A language such as Pug.
            "template" => self.add_unparsed_names(content),
            "style" => {
                for rest in content.of(self.text).split("v-bind(").skip(1) {
                    let argument = crate::syntax::markup::split_top_level(self.text, self.get_span(rest), b')').0;
                    let argument = argument.of(self.text).trim();
                    let quoted = argument.strip_circumfix(['"', '\''], ['"', '\'']);
                    self.lower_expression(self.get_span(quoted.unwrap_or(argument)));
                }
            }
            _ => {}
        }
        if let Some(source) = element.find_attribute(self.text, "src").and_then(|attribute| attribute.value) {
            self.specifier_at(source);
        }
    }

    /// `(item, index) in items`.
    fn lower_vue_loop(&mut self, header: Span) {
        let code = header.of(self.text);
        let is_keyword = |&(index, _): &(usize, &str)| {
            code[..index].ends_with(|letter: char| letter.is_whitespace() || letter == ')')
                && code[index + 2..].starts_with(char::is_whitespace)
        };
        let keywords = ["in", "of"].into_iter().filter_map(|keyword| code.match_indices(keyword).find(is_keyword));
        let Some((index, _)) = keywords.min() else { return self.add_unparsed_names(header) };
        let source = self.lower_expression(self.get_span(&code[index + 2..]));
        let patterns = code[..index].trim();
        let patterns = patterns.strip_circumfix('(', ')').unwrap_or(patterns);
        let values = [self.expr(Expr::Projected(Projection::Iterated, source)), self.add_external_value()];
        self.open_scope();
        self.bind_patterns(self.get_span(patterns), &values);
    }

    /// Returns `None` for a native element.
    fn lower_vue_tag(&mut self, span: Span) -> Option<Tag> {
        let written = span.of(self.text);
        let is_svg_filter = written.starts_with("fe") && written.contains(char::is_uppercase);
        if written.is_empty() || is_svg_filter || NATIVE_TAGS.split(' ').any(|native| native == written) {
            return None;
        }
        let pascal = convert_to_pascal_case(written);
        if let Some((namespace, _)) = written.split_once('.')
            && self.is_setup_binding(namespace)
        {
            return Some(self.lower_lexical_tag(span));
        }
        let spellings = [written.to_owned(), convert_to_camel_case(written), pascal.clone()];
        if let Some(declared) = spellings.iter().find(|name| self.is_setup_binding(name)) {
            let name = Name::new(declared);
            let value = self.add_respelled_name(name, span);
            self.mark_called(value);
            let spelling = (declared != written).then_some(Spelling::Kebab);
            spelling.into_iter().for_each(|spelling| self.add_spelling(span, spelling));
            return Some(Tag { value, name, spelling });
        }
        let local = self.component.local_components.get(&get_tag_key(written)).copied();
        (local.is_some() || !BUILT_IN_COMPONENTS.contains(&&*pascal)).then(|| self.lower_registered_tag(span, local))
    }

    fn is_setup_binding(&self, name: &str) -> bool {
        matches!(self.name_rule, NameRule::Members { sees_script: true, .. })
            && self.look_up(FILE, Name::new(name), Meaning::Value).is_some()
    }

    fn lower_vue_attribute(
        &mut self,
        attribute: &Attribute,
        directive: &Directive<'a>,
        arguments: Option<&mut Arguments>,
    ) {
        let Directive { name, argument } = *directive;
        let camel = convert_to_camel_case(argument);
        let span = self.get_span(argument);
        let is_shorthand = name == "v-bind" && attribute.value.is_none() && crate::syntax::is_identifier(&camel);
        let value = match (name, attribute.value) {
            ("", value) => self.lower_plain_attribute(argument, value),
            ("v-on", Some(handler)) => self.lower_handler(handler, handler.of(self.text)),
            (_, Some(value)) => self.lower_expression(value),
            _ if is_shorthand => self.lower_free_name(&camel, span),
            _ => self.or_unknown(None),
        };
        let is_key = crate::syntax::is_identifier(&camel) && !RESERVED_ATTRIBUTES.contains(&argument);
        match (name, arguments) {
            ("v-bind", Some(arguments)) if argument.is_empty() => {
                self.expect(value, Context::Within(arguments.props.expr));
                arguments.props.spreads.push(value);
            }
            ("v-model", Some(arguments)) if argument.is_empty() => {
                self.add_argument(&arguments.props, Name::of("modelValue"), None, value);
            }
            ("" | "v-bind" | "v-model" | "v-on", Some(arguments)) if is_key => {
                // A handler is no value of the event's type.
                let (object, value) = if name == "v-on" {
                    (&arguments.handlers, self.or_unknown(None))
                } else {
                    (&arguments.props, value)
                };
                self.add_argument(object, Name::new(&camel), Some(span), value);
                if camel != argument && !is_shorthand {
                    self.add_spelling(span, Spelling::Kebab);
                }
            }
            ("" | "v-bind" | "v-model" | "v-on", _) => {}
            _ => {
                let binding = convert_to_camel_case(name);
                if self.is_setup_binding(&binding) {
                    self.add_respelled_name(Name::new(&binding), self.get_span(name));
                    self.add_spelling(self.get_span(name), Spelling::Kebab);
                }
            }
        }
        if is_shorthand {
            let suffix_length = u8::try_from(attribute.name.end - span.end).unwrap_or_default();
            self.mark_shorthand(span, Spelling::QuotedShorthand { suffix_length });
        }
    }

    fn lower_plain_attribute(&mut self, name: &str, value: Option<Span>) -> ExprId {
        let Some(value) = value else { return self.expr(Expr::Literal(Literal::Boolean(true))) };
        let written = value.of(self.text);
        if name == "ref" && self.is_setup_binding(written) {
            self.name(value, Meaning::Value);
        } else if matches!(name, "src" | "poster") && ["./", "../", "@/"].iter().any(|start| written.starts_with(start))
        {
            self.specifier_at(value);
        }
        self.expr(Expr::Literal(Literal::String(Name::new(written))))
    }

    /// Lowers `code`, the statements of an event handler at `span`. A handler that is just a name is called.
    pub(super) fn lower_handler(&mut self, span: Span, code: &str) -> ExprId {
        let point = self.point;
        self.scoped(Role::Function, |this| {
            this.declare_local("$event", None);
            let value = this.lower_rewritten_expression(span, code);
            if matches!(this.module[value], Expr::Name { .. } | Expr::Member { .. }) && !code.contains('=') {
                this.mark_called(value);
            }
        });
        self.point = point;
        self.expr(Expr::Primitive(Primitive::Any))
    }
}
