//! The language-neutral syntax that the guard and the diagnostics compare.

use cairn_language_api::{ArgumentKind, Facts, FileSyntax, LanguageId, Span, Symbol, Visibility};

fn parse(path: &str, text: &str) -> (Facts, FileSyntax) {
    cairn_index_fixture::register_languages();
    let language = LanguageId::of_path(path).unwrap();
    (language.extract(path, text).unwrap(), language.parse_syntax(path, text).unwrap())
}

fn find_symbol<'a>(facts: &'a Facts, name: &str) -> &'a Symbol {
    facts.symbols().iter().find(|symbol| facts.name_of(symbol) == name).unwrap()
}

/// Asserts for each pair whether its two texts have the same token hash.
fn assert_hashes(path: &str, expects_equal: bool, pairs: &[(&str, &str)]) {
    let hash = |text: &str| parse(path, text).1.hash_span((0..text.len()).into());
    let failures: Vec<_> = pairs.iter().filter(|(left, right)| (hash(left) == hash(right)) != expects_equal).collect();
    assert!(failures.is_empty(), "{failures:#?}");
}

#[test]
fn hashes_rust_the_same_after_formatting() {
    let pairs = [
        ("fn f(a: u8) { g(a); } // x", "fn f(\r\n    a: u8,\r\n) {\r\n    g(a,); /* y */\r\n}"),
        ("fn f<T>(a: T) where T: A {}", "fn f<T,>(a: T)\nwhere\n    T: A,\n{}"),
        (
            "fn f() { match a { A => b, | B | C => return c } }",
            "fn f() { match a { A => { b } B | C => { return c; } } }",
        ),
        (
            "fn f() { match a { A => { b(); }, B => S { c }, } }",
            "fn f() { match a { A => { b(); } B => { S { c } } } }",
        ),
        (
            "fn f() { match a { #[cfg(b)] C => { d(); } E => f } }",
            "fn f() { match a { #[cfg(b)] | C => { d(); } | E => f } }",
        ),
        ("fn f() { g(|x| x + 1, (a, b)); }", "fn f() { g(|x| { x + 1 }, (a, b,),); }"),
        ("#[derive(A)]\n#[derive(B,)]\nstruct S { a: u8 }", "#[derive(A, B)]\nstruct S { a: u8, }"),
        ("extern fn f() { let a = ((1 + 2)); }", "extern \"C\" fn f() { let a = (1 + 2); }"),
        ("const A: &str = \"a\nb\";", "const A: &str = \"a\r\nb\";"),
    ];
    assert_hashes("a.rs", true, &pairs);
}

#[test]
fn hashes_rust_differently_after_a_change_of_meaning() {
    let pairs = [
        ("fn f(t: (u32,)) {}", "fn f(t: (u32)) {}"),
        ("fn f(t: (Map<A, B>,)) {}", "fn f(t: (Map<A, B>)) {}"),
        ("fn f() { g((1,)) }", "fn f() { g((1)) }"),
        ("fn f() { g((1, 2)) }", "fn f() { g(1, 2) }"),
        ("fn f() { g(\"a b\") }", "fn f() { g(\"ab\") }"),
        ("fn f() { g(' ') }", "fn f() { g(',') }"),
        ("fn f() { g([1, 0]) }", "fn f() { g([10]) }"),
        ("fn f() { g([1, 2]) }", "fn f() { g([1; 2]) }"),
        ("fn f() { g() }", "fn f() { g(); }"),
        ("fn f() { g(a, -b) }", "fn f() { g(a - b) }"),
    ];
    assert_hashes("a.rs", false, &pairs);
}

#[test]
fn hashes_typescript_the_same_after_formatting() {
    let pairs = [
        ("f('a', x => x, new A)\ng()", "f(\n  \"a\",\n  (x) => x,\n  new A(),\n);\ng(); // y"),
        ("a = b && c || d; e()", "a = (b && c) || d;\ne();"),
        ("a = {'b': 'it\\'s', c: 0XF, d: 1.50}", "a = { b: \"it's\", c: 0xf, d: 1.5, };"),
        ("type A = B | C; f()", "type A =\n  | B\n  | C;\nf();"),
        ("interface A { b: B, c(): C }", "interface A {\n  b: B;\n  c(): C;\n}"),
        ("class A { b = 1\n c() {}; }", "class A {\n  b = 1;\n  c() {}\n}"),
        (
            "function f() { return <a>b c <d/></a> }",
            "function f() {\n  return (\n    <a>\n      b\n      c{\" \"}\n      <d />\n    </a>\n  );\n}",
        ),
        ("a()\n;[b] = c", "a();\n[b] = c;"),
        ("f(async x => a!.b)", "f(async (x) =>\n  a!\n    .b)"),
    ];
    assert_hashes("a.tsx", true, &pairs);
}

#[test]
fn hashes_typescript_differently_after_a_change_of_meaning() {
    let pairs = [
        ("f('rm /tmp/x')", "f('rm / tmp/x')"),
        ("f(`a ${b}`)", "f(`a${b}`)"),
        ("f(`${a} ${b}`)", "f(`${a}  ${b}`)"),
        ("f(/a b/)", "f(/ab/)"),
        ("f([1, 0])", "f([10])"),
        ("f([a, , b])", "f([a, b])"),
        ("f([, a])", "f([a])"),
        ("f(a * (b + c))", "f(a * b + c)"),
        ("f((await a).b)", "f(await a.b)"),
        ("f((a?.b).c)", "f(a?.b.c)"),
        ("f(a!.b)", "f(a.b)"),
        ("function f() { return a }", "function f() { return\na }"),
        ("if (a) b()", "if (a); b()"),
        ("for (a; ; ) b()", "for (; a; ) b()"),
        ("type A = (B | C)[]", "type A = B | C[]"),
    ];
    assert_hashes("a.ts", false, &pairs);
}

#[test]
fn reads_signatures_attributes_and_visibility() {
    let rust = "impl S {\n#[inline] #[a::get(\"/\")]\npub(crate) async fn f<F: Fn(u8) -> u8>(&mut self, mut a: Map<K, V>, (b, c): (F, F)) -> R<u8> where F: X {} }";
    let typescript = "class S {\n@a.Get('/')\nprotected async f<F extends (x: X) => void>(this: S, a: Map<K, V>, b?: F, c = 1, ...d: D[]): R<number> {} }";
    let cases = [
        ("a.rs", rust, "&mut self | a: Map<K, V> | (b, c): (F, F) | R<u8>", 2..=2, "get", Visibility::Restricted),
        (
            "a.ts",
            typescript,
            " | a: Map<K, V> | b: F | c:  | d: D[] | R<number>",
            1..=usize::MAX,
            "Get",
            Visibility::Protected,
        ),
    ];
    for (path, text, expected, arity, attribute_name, visibility) in cases {
        let (facts, syntax) = parse(path, text);
        let symbol = find_symbol(&facts, "f");
        let signature = syntax.get_signature(symbol).unwrap();
        let quote = |fragment: Option<cairn_language_api::Fragment>| fragment.map_or("", |code| code.span.of(text));
        let mut parts = vec![quote(signature.receiver).to_owned()];
        for parameter in &signature.parameters {
            parts.push(format!("{}: {}", quote(Some(parameter.name)), quote(parameter.declared_type)));
        }
        parts.push(quote(signature.return_type).to_owned());
        assert_eq!(parts.join(" | "), expected);
        assert_eq!((signature.get_arity(), signature.is_async), (arity, true));
        let attribute = syntax.get_attributes(symbol).last().unwrap();
        assert_eq!(attribute.name.of(text), attribute_name);
        assert_eq!(syntax.find_string(attribute.arguments[0]).unwrap().content.of(text), "/");
        assert_eq!(syntax.get_visibility(symbol), visibility);
    }
}

#[test]
fn accepts_old_calls_only_for_a_compatible_signature() {
    let (old_facts, old) = parse("a.ts", "const f = (a: A, b: A): R => 1;");
    let cases = [
        ("const f = (x: A, b: A, c?: C): R => 2;", true),
        ("function f(a: A, b: A = d): R {}", true),
        ("const f = (b: A, a: A): R => 1;", false),
        ("const f = (a: A, b: B): R => 1;", false),
        ("const f = (a: A, b: A, c: C): R => 1;", false),
        ("const f = async (a: A, b: A): R => 1;", false),
    ];
    for (text, expected) in cases {
        let (facts, new) = parse("a.ts", text);
        let old_signature = old.get_signature(find_symbol(&old_facts, "f")).unwrap();
        assert_eq!(
            new.get_signature(find_symbol(&facts, "f")).unwrap().accepts_calls_to(old_signature),
            expected,
            "{text}"
        );
    }
}

#[test]
fn hashes_a_header_without_the_body() {
    for (path, texts) in [
        ("a.rs", ["/// A.\nfn f(a: u8) { 1 }", "fn f(\n a: u8,\n) { 2 }", "#[cfg(x)] fn f(a: u8) { 1 }"]),
        ("a.ts", ["class S { f: A; }", "class S { f: A = 1 }", "class S { f?: A; }"]),
    ] {
        let [first, same, other] = texts.map(|text| {
            let (facts, syntax) = parse(path, text);
            syntax.hash_header(find_symbol(&facts, "f"))
        });
        assert_eq!((first == same, first == other), (true, false), "{path}");
    }
}

#[test]
fn splits_arguments_at_their_own_commas() {
    let cases = [
        ("a.rs", "fn g() { a.call::<A, B>(|x, y| x < y, c::<D, E>(), \",\", f as *const M<A, B>, g < h, i > j,); }", 6),
        ("a.ts", "await a.call<A, B>((x, y) => x < y, c<D, E>(), /,/, /* , */ `,${f, g}`,)", 4),
    ];
    for (path, text, expected_count) in cases {
        let start = text.find("call").unwrap();
        let syntax = parse(path, text).1;
        let arguments = &syntax.find_call(Span::from(start..start + 4)).unwrap().arguments;
        assert_eq!(arguments.len(), expected_count, "{path}");
        assert!(arguments.iter().all(|argument| argument.kind == ArgumentKind::Positional));
    }
}

#[test]
fn parses_every_prefix_of_a_file_without_panicking() {
    let rust = "#![cfg(a)] pub use a::{b as c, d::*}; #[cfg_attr(a, derive(B))] trait T<A> { fn f(&self, é: A<B>) -> C; }\nfn g() { match a.b::<C>(|x| 'é', r#\"s\"#).unwrap() { A if b => { return; } _ => ((1,)) } }";
    let typescript = "import a, { b as c } from 'é'; export * from \"d\"; @e() class F { g?(h = `${i}é`) { switch (j!.k) { default: <l m='n'>é</l> } } }";
    for (path, text) in [("a.rs", rust), ("a.tsx", typescript)] {
        for (end, _) in text.char_indices() {
            parse(path, &text[..end]);
            parse(path, &text[end..]);
        }
    }
}
