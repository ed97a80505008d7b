//! Object literals whose keys are declarations, though the literal is not the value of a variable.
//!
//! In `const api = router({ save: procedure.mutation(f) })`, other files reach `save` through the type of `api`. So the
//! keys are symbols in each literal that a top-level initializer passes to a call, or that a callback in it returns.

use cairn_language_api::{Flags, SymbolKind};

use super::patterns::UNTYPED;
use super::{Lowering, Node};
use crate::syntax::grammar::Kind;
use crate::syntax::{ExprId, is_options_object};

impl<'a> Lowering<'a> {
    /// Returns the named children of `parent` without moving the cursor.
    pub(super) fn list_children(&self, parent: Node<'a>) -> Vec<Node<'a>> {
        let children = parent.raw.named_children(&mut parent.raw.walk()).map(|raw| self.node(raw)).collect::<Vec<_>>();
        children.into_iter().filter(|child| !matches!(child.kind, Kind::Ignored | Kind::Comment)).collect()
    }

    /// Returns the keys and values of an object literal. A method is its own value.
    pub(super) fn list_properties(&self, object: Node<'a>) -> Vec<(&'a str, Node<'a>)> {
        let split = |property: Node<'a>| {
            let key = self.name_span(self.first_named(property)?).of(self.text);
            match property.kind {
                Kind::Pair => Some((key, self.field(property, self.grammar.value)?)),
                Kind::Method => Some((key, property)),
                _ => None,
            }
        };
        self.list_children(object).into_iter().filter_map(split).collect()
    }

    /// Marks the literals in `value`, a top-level initializer or the value of a marked literal's key.
    pub(super) fn mark_declaring_literals(&mut self, value: Node<'a>) {
        let mut call = value;
        while matches!(call.kind, Kind::Call | Kind::New | Kind::Member | Kind::Await | Kind::As | Kind::Satisfies) {
            let arguments = self.field(call, self.grammar.arguments).filter(|list| list.kind == Kind::Arguments);
            for argument in arguments.map(|list| self.list_children(list)).unwrap_or_default() {
                match self.literal_in(argument) {
                    Some(object) if object.kind == Kind::Object => {
                        self.declaring_literals.insert(object.start());
                        self.mark_options(object);
                    }
                    Some(function) => self.mark_returned_literals(function),
                    None => {}
                }
            }
            let Some(callee) = self.first_named(call) else { return };
            call = callee;
        }
    }

    /// Marks what declares the data and the props of a Vue component, or the state of a store.
    pub(super) fn mark_options(&mut self, object: Node<'a>) {
        // A longer literal is a table of data.
        const MAX_OPTION_COUNT: usize = 32;
        if object.raw.named_child_count() > MAX_OPTION_COUNT {
            return;
        }
        let properties = self.list_properties(object);
        let find_key =
            |name: &str| properties.iter().find(|&&(key, _)| key == name).map(|(_, value)| value.kind == Kind::Object);
        let is_default_export = || self.text[..object.start() as usize].trim_end().ends_with(['(', 't']);
        if !(self.component.is_vue && is_default_export() || is_options_object(find_key)) {
            return;
        }
        for &(key, value) in &properties {
            match key {
                "data" | "setup" | "state" => self.mark_returned_literals(value),
                "props" | "inject" if value.kind == Kind::Array => _ = self.declaring_literals.insert(value.start()),
                _ => {}
            }
        }
    }

    /// Marks `() => ({…})`, `return {…}` and `const result = {…}; return result`, at the top level of a body.
    fn mark_returned_literals(&mut self, function: Node<'a>) {
        let Some(body) = self.field(function, self.grammar.body) else { return };
        let statements = if body.kind == Kind::Block { self.list_children(body) } else { Vec::new() };
        let returned = statements.last().filter(|last| last.kind == Kind::Return);
        let mut result = returned.and_then(|&statement| self.first_named(statement)).unwrap_or(body);
        if result.kind == Kind::Identifier {
            let declarations = statements.iter().filter(|statement| statement.kind == Kind::Variables);
            let mut declarators = declarations.filter_map(|&statement| self.first_named(statement));
            let declares =
                |&node: &Node<'a>| self.first_named(node).map(|name| self.text_of(name)) == Some(self.text_of(result));
            result = declarators.find(declares).and_then(|node| self.field(node, self.grammar.value)).unwrap_or(result);
        }
        let object = self.literal_in(result).filter(|literal| literal.kind == Kind::Object);
        self.declaring_literals.extend(object.map(Node::start));
    }

    /// Whether `value` is a chain of calls whose last one takes a function, as a route or a procedure is.
    pub(super) fn is_handler_chain(&self, value: Node<'a>) -> bool {
        let arguments = (value.kind == Kind::Call).then(|| self.field(value, self.grammar.arguments)).flatten();
        let is_function = |node: &Node| matches!(node.kind, Kind::Arrow | Kind::FunctionExpression);
        arguments.is_some_and(|list| self.list_children(list).iter().any(is_function))
    }

    /// Lowers `props: ["title"]` as the object `{ title }`.
    pub(super) fn lower_string_keys(&mut self) -> ExprId {
        let open = self.open_object(false);
        let container = self.builder.container;
        self.each_named(|this, child| {
            if child.kind != Kind::String {
                this.expression(child);
                return;
            }
            let span = this.name_span(child);
            let property = this.declare(this.scope_of(this.module[open.shape].members), this.name_at(span), UNTYPED);
            let mut head = this.head(child);
            head.is_exported = true;
            head.flags = Flags::LOCAL;
            this.module[property].symbol = Some(this.open_symbol(span, SymbolKind::Field, head));
            this.builder.container = container;
        });
        self.close_object(open)
    }
}
