//! The two grammars' numbers for node kinds and fields, turned into enums that both share.

use std::num::NonZeroU16;
use std::sync::LazyLock;

use super::Dialect;

macro_rules! kinds {
    (named { $($kind:ident = $($name:literal)|+,)* } tokens { $($token:ident = $($text:literal)|+,)* }) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub(super) enum Kind {
            /// Punctuation and keywords that change nothing.
            Ignored,
            /// A named node that matters only for what it holds.
            Other,
            Error,
            $($kind,)*
            $($token,)*
        }

        fn kind_of(name: &str, is_named: bool) -> Kind {
            match (name, is_named) {
                ("jsx_text" | "string_fragment" | "escape_sequence", _) => Kind::Ignored,
                ("optional_chain" | "hash_bang_line" | "html_character_reference" | "import_attribute", _) => {
                    Kind::Ignored
                }
                ("statement_identifier" | "empty_statement", _) => Kind::Ignored,
                $(($($name)|+, true) => Kind::$kind,)*
                $(($($text)|+, false) => Kind::$token,)*
                (_, true) => Kind::Other,
                (_, false) => Kind::Ignored,
            }
        }

        impl Kind {
            pub fn is_token(self) -> bool {
                matches!(self, $(Kind::$token)|*)
            }
        }
    };
}

kinds! {
    named {
        Accessibility = "accessibility_modifier" | "override_modifier",
        Ambient = "ambient_declaration",
        Annotation = "type_annotation",
        Arguments = "arguments",
        Array = "array",
        ArrayPattern = "array_pattern",
        ArrayType = "array_type",
        Arrow = "arrow_function",
        As = "as_expression",
        Asserts = "asserts",
        Assignment = "assignment_expression",
        AugmentedAssignment = "augmented_assignment_expression",
        Await = "await_expression",
        Binary = "binary_expression",
        Block = "statement_block",
        Call = "call_expression",
        CallSignature = "call_signature",
        Case = "switch_case" | "switch_default",
        Catch = "catch_clause",
        Class = "class_declaration" | "abstract_class_declaration",
        ClassExpression = "class",
        Comment = "comment" | "html_comment",
        Computed = "computed_property_name",
        ConditionalType = "conditional_type",
        Constraint = "constraint",
        ConstructSignature = "construct_signature",
        ConstructorType = "constructor_type",
        Declarator = "variable_declarator",
        Decorator = "decorator",
        DefaultPattern = "assignment_pattern" | "object_assignment_pattern",
        DefaultType = "default_type",
        Else = "else_clause",
        Enum = "enum_declaration",
        EnumAssignment = "enum_assignment",
        Export = "export_statement",
        ExpressionStatement = "expression_statement",
        Extends = "extends_clause",
        False = "false",
        Field = "public_field_definition" | "property_signature",
        Finally = "finally_clause",
        ForIn = "for_in_statement",
        Function = "function_declaration" | "generator_function_declaration" | "function_signature",
        FunctionExpression = "function_expression" | "generator_function",
        FunctionType = "function_type",
        GenericType = "generic_type",
        Heritage = "class_heritage",
        Identifier = "identifier",
        If = "if_statement",
        Import = "import_statement",
        ImportAlias = "import_alias",
        ImportCallee = "import",
        ImportClause = "import_clause",
        ImportRequire = "import_require_clause",
        IndexSignature = "index_signature",
        InferType = "infer_type",
        Instantiation = "instantiation_expression",
        Interface = "interface_declaration",
        IntersectionType = "intersection_type",
        JsxAttribute = "jsx_attribute",
        JsxClosing = "jsx_closing_element",
        JsxElement = "jsx_element",
        JsxOpening = "jsx_opening_element" | "jsx_self_closing_element",
        JsxNamespaced = "jsx_namespace_name",
        Jump = "break_statement" | "continue_statement" | "throw_statement",
        KeyOfType = "index_type_query",
        LookupType = "lookup_type",
        Loop = "for_statement" | "while_statement" | "do_statement",
        MappedClause = "mapped_type_clause",
        Member = "member_expression" | "nested_identifier",
        Members = "class_body" | "interface_body" | "enum_body" | "switch_body",
        Method = "method_definition" | "method_signature" | "abstract_method_signature",
        Namespace = "internal_module" | "module",
        NamespaceAlias = "namespace_import" | "namespace_export",
        NestedType = "nested_type_identifier",
        New = "new_expression",
        NonNull = "non_null_expression",
        Null = "null" | "undefined",
        Number = "number",
        Object = "object",
        ObjectPattern = "object_pattern",
        ObjectType = "object_type",
        OptionalAnnotation = "opting_type_annotation" | "adding_type_annotation",
        OptionalParameter = "optional_parameter",
        Pair = "pair" | "pair_pattern",
        Parameter = "required_parameter",
        Parameters = "formal_parameters",
        Parenthesized = "parenthesized_expression" | "jsx_expression" | "sequence_expression",
        PredefinedType = "predefined_type",
        Predicate = "type_predicate",
        PredicateAnnotation = "type_predicate_annotation" | "asserts_annotation",
        Property = "property_identifier" | "private_property_identifier",
        QueryType = "type_query",
        Regex = "regex",
        RequiredAnnotation = "omitting_type_annotation",
        Rest = "rest_pattern" | "rest_type" | "spread_element",
        Return = "return_statement",
        Satisfies = "satisfies_expression",
        Shorthand = "shorthand_property_identifier" | "shorthand_property_identifier_pattern",
        Specifier = "import_specifier" | "export_specifier",
        Specifiers = "named_imports" | "export_clause",
        StaticBlock = "class_static_block",
        String = "string",
        Subscript = "subscript_expression",
        Super = "super",
        Supertypes = "implements_clause" | "extends_type_clause",
        Switch = "switch_statement",
        Template = "template_string",
        TemplateType = "template_literal_type",
        Ternary = "ternary_expression",
        This = "this" | "this_type",
        True = "true",
        Try = "try_statement",
        TupleType = "tuple_type",
        TypeAlias = "type_alias_declaration",
        TypeArguments = "type_arguments",
        TypeAssertion = "type_assertion",
        TypeName = "type_identifier",
        TypeParameter = "type_parameter",
        TypeParameters = "type_parameters",
        Unary = "unary_expression",
        UnionType = "union_type",
        Update = "update_expression",
        Variables = "lexical_declaration" | "variable_declaration",
        Yield = "yield_expression",
    }
    tokens {
        AbstractKeyword = "abstract",
        AndAnd = "&&",
        AsyncKeyword = "async",
        Bang = "!",
        Comma = ",",
        Comparison = "<" | "<=" | ">" | ">=",
        ConstKeyword = "const",
        DefaultKeyword = "default",
        DeleteKeyword = "delete",
        Equal = "==" | "===",
        EqualSign = "=",
        GetKeyword = "get",
        InKeyword = "in",
        InstanceOfKeyword = "instanceof",
        LetKeyword = "let",
        NotEqual = "!=" | "!==",
        OrOr = "||" | "??",
        PlusSign = "+",
        QuestionMark = "?",
        ReadonlyKeyword = "readonly",
        SetKeyword = "set",
        Star = "*",
        StaticKeyword = "static",
        TypeOfKeyword = "typeof",
        VarKeyword = "var",
        VoidKeyword = "void",
    }
}

pub(super) struct Grammar {
    kinds: Box<[Kind]>,
    pub body: NonZeroU16,
    pub condition: NonZeroU16,
    pub value: NonZeroU16,
    pub arguments: NonZeroU16,
    pub source: NonZeroU16,
    pub right: NonZeroU16,
}

impl Grammar {
    pub fn of(dialect: Dialect) -> &'static Self {
        static PLAIN: LazyLock<Grammar> = LazyLock::new(|| Grammar::new(Dialect::TypeScript));
        static WITH_JSX: LazyLock<Grammar> = LazyLock::new(|| Grammar::new(Dialect::Tsx));
        if dialect == Dialect::TypeScript { &PLAIN } else { &WITH_JSX }
    }

    fn new(dialect: Dialect) -> Self {
        let grammar = dialect.grammar();
        let kind = |id| kind_of(grammar.node_kind_for_id(id).unwrap_or_default(), grammar.node_kind_is_named(id));
        let field = |name| grammar.field_id_for_name(name).expect("both grammars have this field");
        Self {
            kinds: (0..grammar.node_kind_count() as u16).map(kind).collect(),
            body: field("body"),
            condition: field("condition"),
            value: field("value"),
            arguments: field("arguments"),
            source: field("source"),
            right: field("right"),
        }
    }

    #[inline]
    pub fn kind(&self, node: tree_sitter::Node) -> Kind {
        self.kinds.get(node.kind_id() as usize).copied().unwrap_or(Kind::Error)
    }
}
