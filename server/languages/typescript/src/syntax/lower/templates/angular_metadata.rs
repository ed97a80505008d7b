//! The argument of `@Component` and `@Directive`: the selector, the template and the files that it names.

use cairn_language_api::{Flags, Name};

use crate::syntax::grammar::Kind;
use crate::syntax::lower::{Lowering, Node};
use crate::syntax::{EntityId, EntityKind, Expr, Framework, Origin, Projection, ShapeId, get_input_key, markup};

impl<'a> Lowering<'a> {
    /// Is called after the members of `class`, to which `metadata` belongs.
    pub(in crate::syntax::lower) fn lower_angular_metadata(&mut self, metadata: Node<'a>, shape: ShapeId) {
        let Origin::Declaration(class) = self.module[shape].origin else { return };
        let value = self.expr(Expr::Class(class));
        let instance = Expr::Projected(Projection::Instance, value);
        let name_rule = self.name_rule;
        self.use_instance(instance, false, true);
        for (key, node) in self.list_properties(metadata) {
            let is_string = matches!(node.kind, Kind::String | Kind::Template);
            let span = self.name_span(node);
            match key {
                "selector" if is_string => {
                    let selectors = span.of(self.text).split(',').map(str::trim);
                    let (attributes, tags): (Vec<_>, Vec<_>) = selectors.partition(|selector| selector.contains('['));
                    tags.into_iter().for_each(|tag| self.register_tag(self.get_span(tag), value));
                    if !attributes.is_empty() {
                        self.register_inputs(shape, instance);
                    }
                }
                "template" if is_string => {
                    self.get_framework_facts().inline_templates.push(span);
                    self.lower_template(
                        &markup::tokenize(self.text, span, Framework::Angular, false),
                        Framework::Angular,
                    );
                }
                "templateUrl" if is_string => self.register_template(span, instance),
                "styleUrl" if is_string => _ = self.add_path_specifier(span),
                "styleUrls" => {
                    for path in self.list_children(node).into_iter().filter(|child| child.kind == Kind::String) {
                        self.add_path_specifier(self.name_span(path));
                    }
                }
                "host" => {
                    self.get_framework_facts().inline_templates.push(node.span());
                    for (name, code) in self.list_properties(node) {
                        if matches!(code.kind, Kind::String | Kind::Template) {
                            self.lower_angular_binding(name, self.name_span(code));
                        }
                    }
                }
                _ => {}
            }
        }
        self.name_rule = name_rule;
    }

    /// A directive that is selected by an attribute may be on any element, so its inputs are found by their names.
    fn register_inputs(&mut self, shape: ShapeId, instance: Expr) {
        let members = self.module[shape].members;
        let Some(first) = self.module[shape].this_type else { return };
        let entities = (first.index()..self.module.entities.len()).map(|index| self.module[EntityId::at(index)]);
        let candidates = entities.filter(|entity| {
            let flags = entity.symbol.map_or(Flags::NONE, |symbol| self.builder.symbols[symbol as usize].flags);
            let is_call = |value| matches!(self.module[value], Expr::Call { .. });
            let may_be_signal = matches!(entity.kind, EntityKind::Value { value: Some(value), .. } if is_call(value));
            entity.table == Some(members) && (flags.has(Flags::DECORATED) || may_be_signal)
        });
        let names: Vec<Name> = candidates.map(|entity| entity.name).collect();
        let instance = self.expr(instance);
        names.into_iter().for_each(|name| self.register_value(get_input_key(name), instance, None));
    }
}
