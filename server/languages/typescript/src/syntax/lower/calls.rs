//! Calls, and the calls that mean something more: imports and tests.

use cairn_language_api::{Flags, Name, ReferenceKind, SymbolKind};

use super::{Few, Lowering, Node};
use crate::syntax::grammar::Kind;
use crate::syntax::{CallKind, Context, Expr, ExprId, List, Primitive, Site, TypeId};

impl<'a> Lowering<'a> {
    pub(super) fn call(&mut self, node: Node<'a>, kind: CallKind) -> ExprId {
        let call = self.expr(Expr::Primitive(Primitive::Any));
        self.record_span(call, node);
        let (mut callee, mut types, mut arguments) = (None, List::default(), Few::new());
        let (mut spelling, mut imported, mut whole) = ("", None, call);
        let container = self.builder.container;
        self.each_of_link(|this, child| match child.kind {
            _ if callee.is_none() => {
                spelling = this.text_of(child);
                this.prepare_framework_call(spelling, node);
                callee = Some(match child.kind {
                    Kind::Await | Kind::Unary | Kind::Binary => {
                        whole = this.expression(child);
                        this.untangle(whole, call)
                    }
                    _ => this.callee(child),
                });
            }
            Kind::TypeArguments => types = this.type_list(),
            Kind::Template => {
                // The grammar reads (column) => sql<Row>`…` as a template that the whole arrow function tags.
                if callee.is_some_and(|callee| matches!(this.module[callee], Expr::Function(_))) {
                    this.record_misread(child);
                }
                arguments.push(this.expr(Expr::Primitive(Primitive::Any)));
                this.each_named(|this, substitution| arguments.push(this.expression(substitution)));
            }
            _ => this.each_named(|this, argument| {
                if arguments.is_empty() && matches!(argument.kind, Kind::String | Kind::Template) {
                    imported = this.string_call(spelling, argument, node);
                }
                arguments.push(this.expression(argument));
            }),
        });
        self.builder.container = container;
        let callee = self.or_unknown(callee);
        match imported {
            Some(imported) => self.module[call] = imported,
            None => self.finish_call(call, kind, callee, &arguments, types),
        }
        if matches!(self.module[whole], Expr::Await(operand) if operand == call) && self.is_chain_continued(node) {
            self.pending_await = Some(node.start());
            whole = call;
        }
        self.finish_framework_call(spelling, call, node);
        whole
    }

    pub(super) fn is_chain_continued(&self, node: Node) -> bool {
        let rest = self.text.get(node.span().end as usize..).unwrap_or_default().trim_start();
        rest.starts_with('.') || rest.starts_with("?.") || node.kind == Kind::Member && rest.starts_with(['(', '<'])
    }

    fn callee(&mut self, node: Node<'a>) -> ExprId {
        let callee = self.expression(node);
        if node.kind == Kind::Super {
            self.refer(Name::of("super"), ReferenceKind::Call, node.span(), Site::Expr(callee));
        }
        self.mark_called(callee);
        callee
    }

    /// The grammar reads `await f<T>()` as a call of `await f`, and `a || !f<T>()` as one of `a || !f`. This gives
    /// the true callee, and puts `call` in its place within `misread`.
    fn untangle(&mut self, misread: ExprId, call: ExprId) -> ExprId {
        let Some(Site::Expr(callee)) = self.uses.last().map(|used| used.site) else { return misread };
        for expr in &mut self.module.exprs[callee.index()..] {
            if let Expr::Await(last) | Expr::Not(last) | Expr::Or(_, last) | Expr::And(_, last) = expr
                && *last == callee
            {
                *last = call;
            }
        }
        self.mark_called(callee);
        callee
    }

    pub(super) fn finish_call(
        &mut self,
        call: ExprId,
        kind: CallKind,
        callee: ExprId,
        arguments: &[ExprId],
        types: List<TypeId>,
    ) {
        for (index, &argument) in (0..).zip(arguments) {
            self.expect(argument, Context::Argument { call, index });
        }
        let waits = arguments.iter().any(|&argument| self.module.waits_for_context(argument));
        self.module[call] = Expr::Call { kind, waits, callee, arguments: self.module.list(arguments), types };
    }

    pub(super) fn mark_called(&mut self, callee: ExprId) {
        self.reclassify(Site::Expr(self.without_non_null(callee)), ReferenceKind::Call);
    }

    /// Deals with a call whose first argument is a string, and gives the module if it is an import.
    fn string_call(&mut self, callee: &str, string: Node<'a>, call: Node<'a>) -> Option<Expr> {
        let is_fixed = !self.text_of(string).contains("${");
        match callee {
            "require" | "import" if is_fixed => {
                self.is_module |= callee == "require";
                let module = Expr::Import(self.specifier(string));
                return Some(if callee == "import" { Expr::Promise(self.expr(module)) } else { module });
            }
            "require.resolve"
            | "import.meta.resolve"
            | "jest.mock"
            | "jest.doMock"
            | "jest.unmock"
            | "jest.requireActual"
            | "jest.requireMock"
            | "vi.mock"
            | "vi.doMock"
            | "vi.unmock"
            | "vi.importActual"
            | "vi.importMock"
                if is_fixed =>
            {
                _ = self.optional_specifier(string)
            }
            "URL" if is_fixed && self.text_of(call).ends_with("import.meta.url)") => {
                _ = self.optional_specifier(string)
            }
            "it" | "test" | "it.only" | "test.only" | "it.skip" | "test.skip" | "test.concurrent" | "Deno.test" => {
                self.open_test(string, call);
            }
            // `it.each(table)("title", …)`.
            _ if ["it.", "test."].iter().any(|runner| callee.starts_with(runner)) && callee.ends_with([')', '`']) => {
                self.open_test(string, call);
            }
            _ => {}
        }
        None
    }

    /// A test is a symbol named by its title. The quotes stay, so that no lookup of a name finds it.
    fn open_test(&mut self, title: Node<'a>, call: Node<'a>) {
        let list = self.field(call, self.grammar.arguments);
        let has_body = list.is_some_and(|list| list.raw.named_child_count() > 1);
        if has_body && !self.text_of(title).contains('\n') {
            let mut head = self.head(call);
            head.flags = Flags::TEST | Flags::LOCAL;
            let symbol = self.open_symbol(title.span(), SymbolKind::Function, head);
            self.end_signature(symbol, title.span().end);
        }
    }
}
