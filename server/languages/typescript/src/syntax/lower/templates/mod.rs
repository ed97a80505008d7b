//! Templates, lowered to the expressions that a script would have. A component's tag is a JSX call, its attributes are
//! an object literal, and a name that the template does not bind is the script's or a member of the instance.

mod angular;
mod angular_metadata;
mod components;
mod names;
mod svelte;
mod vue;

use cairn_language_api::{Name, ReferenceKind, Span};
use rustc_hash::FxHashMap;

pub(super) use self::components::ComponentState;
pub(super) use self::names::NameRule;
use super::flow::Point;
use super::objects::Open;
use super::patterns::UNTYPED;
use super::scopes::{Role, ScopeId, UNDECLARED};
use super::{Lowering, Node};
use crate::syntax::document::is_script;
use crate::syntax::markup::{self, Code, Element, Token};
use crate::syntax::{
    CallKind, EntityKind, Expr, ExprId, Framework, FrameworkFacts, List, Meaning, Primitive, Site, Spelling,
};

/// An open element or block.
struct Frame {
    token_index: usize,
    is_block: bool,
    outer_scope: ScopeId,
    outer_point: Point,
    /// The tag of a component, which its end tag refers to again.
    tag: Option<Tag>,
    /// Where the next `else` branch starts.
    else_point: Option<Point>,
    /// What a Svelte `{#await}` block resolves to.
    awaited: Option<ExprId>,
}

#[derive(Clone, Copy)]
struct Tag {
    value: ExprId,
    name: Name,
    spelling: Option<Spelling>,
}

/// The state of one pass over a template's tokens.
#[derive(Default)]
struct Walk {
    frames: Vec<Frame>,
    /// The `else_point` of the frame that was closed last.
    else_point: Option<Point>,
}

impl<'a> Lowering<'a> {
    pub(super) fn get_framework_facts(&mut self) -> &mut FrameworkFacts {
        self.module.framework.get_or_insert_default()
    }

    fn lower_template(&mut self, tokens: &[Token], framework: Framework) {
        let outer_scope = self.scope;
        let outer_point = self.point;
        self.scope = self.new_scope(Role::Function);
        if framework == Framework::Angular {
            self.declare_template_references(tokens);
        }
        let mut walk = Walk::default();
        let mut verbatim_index = None;
        for (token_index, token) in tokens.iter().enumerate() {
            match token {
                Token::Close { open_index, name } => {
                    verbatim_index.take_if(|index| *index >= *open_index);
                    self.close_element(&mut walk, *open_index, *name);
                }
                _ if verbatim_index.is_some() => {}
                Token::Open(element) => {
                    let is_verbatim = |name| element.find_attribute(self.text, name).is_some();
                    if is_verbatim("v-pre") || is_verbatim("ngNonBindable") {
                        verbatim_index = Some(token_index);
                    } else {
                        self.lower_element(&mut walk, token_index, element, framework);
                    }
                }
                Token::Code(code) => match framework {
                    Framework::Svelte => self.lower_svelte_tag(&mut walk, token_index, code.span),
                    Framework::Angular => _ = self.lower_angular_expression(code.span),
                    Framework::Vue | Framework::Astro => _ = self.lower_code(code),
                },
                Token::Block { keyword, header } => self.lower_angular_block(&mut walk, token_index, *keyword, *header),
                Token::BlockEnd => self.close_block(&mut walk),
            }
        }
        self.scope = outer_scope;
        self.point = outer_point;
    }

    fn lower_element(&mut self, walk: &mut Walk, token_index: usize, element: &Element, framework: Framework) {
        if element.name.of(self.text) == "script" {
            return self.lower_script_element(element, framework);
        }
        let mut frame = self.open_frame(token_index, false);
        match framework {
            Framework::Vue => self.lower_vue_element(element, &mut frame, walk.else_point),
            Framework::Svelte | Framework::Astro => self.lower_braced_element(element, &mut frame),
            Framework::Angular => self.lower_angular_element(element, &mut frame),
        }
        walk.frames.push(frame);
    }

    /// A script in an Astro template or an HTML page is a module of its own.
    fn lower_script_element(&mut self, element: &Element, framework: Framework) {
        let is_module = element.get_value(self.text, "type") == Some("module");
        let is_page_script = !self.component.is_component && is_module;
        let is_block = self.component.is_component && element.depth == 0;
        if framework != Framework::Astro && !is_page_script && !is_block || !is_script(self.text, element) {
            return;
        }
        element.attributes.iter().flat_map(|attribute| &attribute.code).for_each(|code| _ = self.lower_code(code));
        if framework != Framework::Astro && !is_page_script {
            return;
        }
        if let Some(source) = element.find_attribute(self.text, "src").and_then(|attribute| attribute.value) {
            let path = source.of(self.text);
            if path.starts_with('.') || is_page_script && !path.contains("//") && !path.contains('{') {
                self.add_path_specifier(source);
            }
        }
        let Some(code) = element.raw_text else { return };
        let outer_scope = std::mem::replace(&mut self.scope, UNDECLARED);
        let name_rule = std::mem::take(&mut self.name_rule);
        self.scope = self.new_scope(Role::Function);
        self.lower_statements(code, code.of(self.text));
        self.scope = outer_scope;
        self.name_rule = name_rule;
    }

    /// Adds a specifier for a path that is relative even without a leading dot.
    fn add_path_specifier(&mut self, span: Span) -> crate::syntax::SpecifierIndex {
        let index = self.specifier_at(span);
        let path = span.of(self.text);
        if !path.starts_with(['.', '/']) {
            self.specifiers[index as usize] = format!("./{path}").into();
        }
        index
    }

    fn open_frame(&mut self, token_index: usize, is_block: bool) -> Frame {
        let outer_scope = self.scope;
        if is_block {
            self.open_scope();
        }
        let outer_point = self.point;
        Frame { token_index, is_block, outer_scope, outer_point, tag: None, else_point: None, awaited: None }
    }

    /// Opens a scope that ends with the current frame.
    fn open_scope(&mut self) {
        self.scope = self.new_scope(Role::Block);
    }

    fn close_frame(&mut self, walk: &mut Walk, frame: &Frame) {
        self.scope = frame.outer_scope;
        self.point = frame.outer_point;
        walk.else_point = frame.else_point;
    }

    fn close_element(&mut self, walk: &mut Walk, open_index: usize, name: Option<Span>) {
        while let Some(frame) = walk.frames.pop_if(|frame| frame.token_index >= open_index) {
            self.close_frame(walk, &frame);
            if let (Some(tag), Some(name)) = (frame.tag.filter(|_| frame.token_index == open_index), name) {
                self.repeat_tag(tag, name);
            }
        }
    }

    fn close_block(&mut self, walk: &mut Walk) {
        self.pop_block(walk);
    }

    fn pop_block(&mut self, walk: &mut Walk) -> Option<Frame> {
        // Elements that were left open end with the block, but a stray `}` ends nothing far away.
        const MAX_UNCLOSED_ELEMENTS: usize = 64;
        let distance = walk.frames.iter().rev().take(MAX_UNCLOSED_ELEMENTS).position(|frame| frame.is_block)?;
        walk.frames.truncate(walk.frames.len() - distance);
        let frame = walk.frames.pop()?;
        self.close_frame(walk, &frame);
        Some(frame)
    }

    /// Narrows by `condition` within `frame`, and by its negation in the next branch.
    fn enter_branch(&mut self, frame: &mut Frame, condition: ExprId) {
        let start = self.point;
        self.assume(start, condition, false);
        frame.else_point = Some(self.point);
        self.assume(start, condition, true);
    }

    /// Elements within Astro's code are parsed as regular expressions of the same length, and lowered when met.
    fn lower_code(&mut self, code: &Code) -> ExprId {
        let mut rewritten = code.span.of(self.text).to_owned();
        for element in code.markup.iter().filter(|element| element.range().len() > 2) {
            let start = (element.start - code.span.start) as usize;
            let length = element.range().len();
            rewritten.replace_range(start..start + length, &format!("/{}/", "_".repeat(length - 2)));
        }
        self.lower_rewritten_expression(code.span, &rewritten)
    }

    /// Lowers the elements that a regular expression stands for, if it does.
    pub(super) fn lower_masked_markup(&mut self, node: Node<'a>) {
        if self.text_of(node).starts_with('<') {
            let tokens = markup::tokenize(self.text, node.span(), Framework::Astro, false);
            self.lower_template(&tokens, Framework::Astro);
        }
    }

    /// Lowers a tag that names a value in scope, as `Card` and `ui.Card` do.
    fn lower_lexical_tag(&mut self, span: Span) -> Tag {
        let value = self.lower_expression(span);
        self.mark_called(value);
        Tag { value, name: self.name_at(span), spelling: None }
    }

    /// Adds a reference to the value in scope called `name`, whatever is written at `span`.
    fn add_respelled_name(&mut self, name: Name, span: Span) -> ExprId {
        let value = self.name_expr(super::types::NOT_LOOKED_UP, name);
        let scope = self.scope;
        self.refer(name, ReferenceKind::Read, span, Site::Expr(value)).lookup = Some((scope, Meaning::Value));
        value
    }

    /// Lowers a tag that is looked up among the registered components, unless `local` is its value.
    fn lower_registered_tag(&mut self, span: Span, local: Option<ExprId>) -> Tag {
        let written = span.of(self.text);
        let key = crate::syntax::framework::get_tag_key(written);
        let name = Name::new(&crate::syntax::framework::convert_to_pascal_case(written));
        let value = self.expr(Expr::Registered { key, local });
        self.builder.mention(key);
        self.refer(name, ReferenceKind::Call, span, Site::Expr(value));
        self.add_spelling(span, Spelling::Registered);
        Tag { value, name, spelling: Some(Spelling::Registered) }
    }

    /// A rename has to change the end tag too.
    fn repeat_tag(&mut self, tag: Tag, span: Span) {
        match tag.spelling {
            Some(Spelling::Registered) => {}
            Some(spelling) => {
                self.add_respelled_name(tag.name, span);
                self.add_spelling(span, spelling);
            }
            None => _ = self.lower_expression(span),
        }
    }

    fn add_spelling(&mut self, span: Span, spelling: Spelling) {
        self.get_framework_facts().spellings.push((span, spelling));
    }

    /// Adds an attribute to the arguments of a component. With a `span`, its name is a reference to the prop.
    fn add_argument(&mut self, arguments: &Open, name: Name, span: Option<Span>, value: ExprId) {
        let property = self.declare(self.scope_of(self.module[arguments.shape].members), name, UNTYPED);
        if let Some(span) = span {
            self.refer(name, ReferenceKind::Write, span, Site::Key(property));
        }
        self.give_value(property, value, arguments);
    }

    /// Marks the references at `span`, which were just added, as one shorthand.
    fn mark_shorthand(&mut self, span: Span, spelling: Spelling) {
        self.uses.iter_mut().rev().take_while(|used| used.span == span).for_each(|used| used.shorthand = true);
        self.add_spelling(span, spelling);
    }

    fn call_component(&mut self, tag: Tag, arguments: impl IntoIterator<Item = Open>) {
        let arguments: Vec<ExprId> = arguments.into_iter().map(|open| self.close_object(open)).collect();
        let call = self.expr(Expr::Primitive(Primitive::Any));
        self.finish_call(call, CallKind::Jsx, tag.value, &arguments, List::default());
    }

    fn declare_local(&mut self, name: &str, value: Option<ExprId>) {
        self.declare(self.scope, Name::new(name), EntityKind::Value { annotation: None, value });
    }

    /// Declares a name whose value comes from the framework or the DOM.
    fn declare_external_local(&mut self, name: &str) {
        let value = self.add_external_value();
        self.declare_local(name, Some(value));
    }

    fn add_external_value(&mut self) -> ExprId {
        let entity = self.entity(Name::of("external value"), EntityKind::Global);
        self.expr(Expr::Name { entity, flow: None })
    }
}

/// The components that a Vue file lists under `components:`, by tag key.
type LocalComponents = FxHashMap<Name, ExprId>;
