//! Function signatures.

use cairn_language_api::{Fragment, Parameter, ParameterKind, Signature};
use tree_sitter::Node;

use super::{get_span, list_children};

pub(super) fn parse_signature(function: Node) -> Option<Signature> {
    let list = function.child_by_field_name("parameters").or_else(|| function.child_by_field_name("parameter"))?;
    let parameters = match list.kind() {
        "formal_parameters" => list_children(list).into_iter().filter_map(parse_parameter).collect(),
        _ => vec![Parameter {
            span: get_span(list),
            name: get_span(list).into(),
            declared_type: None,
            kind: ParameterKind::Required,
        }],
    };
    Some(Signature {
        start: function.start_byte() as u32,
        parameter_list: get_span(list),
        receiver: None,
        parameters,
        return_type: function.child_by_field_name("return_type").map(get_type),
        is_async: function.children(&mut function.walk()).any(|child| child.kind() == "async"),
    })
}

/// Returns `None` for `this: T`, which no call passes.
fn parse_parameter(parameter: Node) -> Option<Parameter> {
    let pattern = parameter.child_by_field_name("pattern").filter(|pattern| pattern.kind() != "this")?;
    let is_optional = parameter.kind() == "optional_parameter" || parameter.child_by_field_name("value").is_some();
    let (name, kind) = match pattern.kind() {
        "rest_pattern" => (*list_children(pattern).first()?, ParameterKind::Variadic),
        _ if is_optional => (pattern, ParameterKind::Optional),
        _ => (pattern, ParameterKind::Required),
    };
    Some(Parameter {
        span: get_span(parameter),
        name: get_span(name).into(),
        declared_type: parameter.child_by_field_name("type").map(get_type),
        kind,
    })
}

/// Returns the type in an annotation, without the colon.
fn get_type(node: Node) -> Fragment {
    let annotated = node.kind().ends_with("_annotation").then(|| list_children(node).pop()).flatten();
    get_span(annotated.unwrap_or(node)).into()
}
