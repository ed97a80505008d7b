use cairn_index_fixture::check;

fn join_lines(count: usize, format_line: impl Fn(usize) -> String) -> String {
    (0..count).map(|index| format_line(index) + "\n").collect()
}

#[test]
fn finds_a_member_through_thousands_of_superclasses() {
    let classes = join_lines(3_000, |index| format!("class C{} extends C{index} {{ m{index}() {{}} }}", index + 1));
    let generics = join_lines(600, |index| format!("interface G{}<T> extends G{index}<T> {{}}", index + 1));
    check(&format!(
        "//- a.ts\nexport class C0 {{ run() {{}} }}\ninterface G0<T> {{ value: T }}\n{classes}{generics}
function use(last: C3000, early: C900, generic: G600<C0>) {{
  last.run(); last.m1500(); //> run = C0.run, m1500 = m1500
  early.m1500(); //> m1500 = unresolved
  generic.value.run(); //> run = C0.run
}}"
    ));
}

#[test]
fn narrows_each_case_of_a_wide_union() {
    const WIDTH: usize = 3_000;
    let types = join_lines(WIDTH, |index| format!("interface C{index} {{ kind: 'c{index}'; run(): void }}"));
    let parts = join_lines(WIDTH, |index| format!("| C{index}"));
    let cases = join_lines(WIDTH - 2, |index| format!("case 'c{index}': return value.run();"));
    let snapshot = check(&format!(
        "//- a.ts\n{types}export type All =\n{parts}
function runAny(value: All) {{ value.run(); }}
function runEach(value: All) {{ switch (value.kind) {{\n{cases}
  case 'c2998': return value.run(); //> run = C2998.run
  default: value.run(); //> run = C2999.run
}} }}"
    ));
    assert_eq!(snapshot.uses_of(&[snapshot.lookup("C2999.run").unwrap()]).sites.len(), 2);
}
