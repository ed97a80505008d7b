use cairn_index_fixture::snapshot;
use cairn_language_api::{Certainty, Code};

/// Returns the line and the certainty of each parse error.
fn list_parse_errors(path: &str, text: &str) -> Vec<(usize, Certainty)> {
    let snapshot = snapshot(&format!("//- {path}\n{text}"));
    let findings = snapshot.check_file(snapshot.source_files()[0]).unwrap().into_iter();
    let errors = findings.filter(|finding| finding.code == Code::ParseError);
    errors.map(|error| (text[..error.span.start as usize].split('\n').count(), error.certainty)).collect()
}

#[test]
fn reports_a_syntax_error_on_its_line() {
    assert_eq!(list_parse_errors("a.ts", "let a = 1;\nlet b = ;\nlet c = 2;"), [(2, Certainty::Certain)]);
    assert_eq!(list_parse_errors("a.jsx", "function f() {\n  return <b />;"), [(2, Certainty::Certain)]);
    assert_eq!(
        list_parse_errors("a.vue", "<template>é</template>\n<script>\nf(1 2);\n</script>"),
        [(3, Certainty::Certain)]
    );
    assert_eq!(list_parse_errors("a.tsx", "const a = <p>\n<b>\n</p>;\nf(;"), [(3, Certainty::Certain)]);
    assert_eq!(list_parse_errors("a.ts", "f(a;\ng();"), [(1, Certainty::Certain)]);
    assert_eq!(list_parse_errors("a.ts", "g();\nf('a);"), [(2, Certainty::Certain)]);
    assert_eq!(list_parse_errors("fixtures/a.ts", "let b = ;"), [(1, Certainty::Possible)]);
}

#[test]
fn reports_no_certain_error_for_valid_code_that_the_grammar_rejects() {
    let text = "export   type   *   from './a';\nclass A { static\naccessor\tb = 1 }\ninterface B<in\tT> {}";
    let snapshot = snapshot(&format!("//- a.ts\n{text}"));
    assert!(snapshot.facts(snapshot.source_files()[0]).unwrap().has_errors);
    assert_eq!(list_parse_errors("a.ts", text), [(1, Certainty::Possible)]);
}

#[test]
fn finds_no_token_error_in_valid_code() {
    let text = r#"export   type   *   from './a';
const a = [, , 1.5e-3, .5, b! / 2, c++ / 2, /[/)']\//g, `${`}`}(`, 'it\'s'] as const;
for (let i = 0; ; ) { switch (a) { case 1: } }
class A { @mark.b name?: string; get size() { return <p title="'">it's {a < b} (<br /></p>; } }
const first = <T,>(list: Array<T>, d?,) => list[0] ?? <></>;"#;
    assert_eq!(list_parse_errors("a.tsx", text), [(1, Certainty::Possible)]);
}
