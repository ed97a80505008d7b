use std::collections::BTreeMap;

use cairn_explore::{Explorer, Question, Subject};
use fastrand::Rng;

use crate::{SHOP, path, search, snapshot};

const WORDS: &[&str] = &["load", "save", "order", "folder", "delete", "remove", "retry", "cache", "user", "订单"];
const NOISE: &[&str] = &[
    "\"", "'", "`", "\\", "/*", "*/", "//", "#\"", "use ", "import ", "é", "🦀", "导出", "\r\n", "{", "}", "(", ")",
    "İ", "::",
];

fn phrase(rng: &mut Rng, separator: &str) -> String {
    (0..rng.usize(1..4)).map(|_| WORDS[rng.usize(..WORDS.len())]).collect::<Vec<_>>().join(separator)
}

#[test]
fn after_any_edits_search_equals_that_of_a_fresh_explorer() {
    for seed in 0..8 {
        let mut rng = Rng::with_seed(seed);
        let (explorer, mut current, mut texts) = (Explorer::default(), snapshot(&[]), BTreeMap::new());
        for _ in 0..12 {
            let name = format!("{}/{}.{}", WORDS[rng.usize(..2)], WORDS[rng.usize(..3)], ["ts", "md"][rng.usize(..2)]);
            let function = |rng: &mut Rng| format!("// {}\nfunction {}() {{}}\n", phrase(rng, " "), phrase(rng, "_"));
            let text = (rng.u8(..4) > 0).then(|| function(&mut rng) + &function(&mut rng));
            current = current.fork([(path(&name), text.as_deref().map(Into::into))]);
            texts.insert(name, text);
            let files: Vec<_> = texts.iter().filter_map(|(name, text)| Some((&**name, text.as_deref()?))).collect();
            let query = phrase(&mut rng, " ");
            let fresh = search(&Explorer::default(), &snapshot(&files), &query);
            assert_eq!(search(&explorer, &current, &query), fresh, "seed {seed}: {query}");
        }
    }
}

#[test]
fn line_ends_and_a_byte_order_mark_change_no_answer() {
    let saved: Vec<_> =
        SHOP.iter().map(|&(name, text)| (name, format!("\u{feff}{}", text.replace('\n', "\r\n")))).collect();
    let saved = snapshot(&saved.iter().map(|(name, text)| (*name, text.as_str())).collect::<Vec<_>>());
    let answers = |code: &cairn_index::Snapshot| {
        let brief = Explorer::default().explore(code, &Question::new("round the cents of a required coupon")).unwrap();
        let impact = cairn_explore::impact(code, &Subject::Symbol("Order".into()), None).unwrap();
        (brief, impact, cairn_explore::map(code, &path("")).unwrap())
    };
    assert_eq!(answers(&saved), answers(&snapshot(SHOP)));
}

#[test]
fn mangled_files_and_queries_are_answered_within_the_budget() {
    for seed in 0..40 {
        let mut rng = Rng::with_seed(seed);
        let mut mangle = |text: &str| {
            let mut text = text.to_owned();
            for _ in 0..4 {
                text.insert_str(text.floor_char_boundary(rng.usize(..=text.len())), NOISE[rng.usize(..NOISE.len())]);
            }
            text
        };
        let mut files: Vec<_> = SHOP.iter().map(|&(name, text)| (name, mangle(text))).collect();
        files.push((
            "app.ts",
            mangle("import { a } from './a';\n/** An order. */\nexport function order() { return `cents`; }"),
        ));
        let code = snapshot(&files.iter().map(|(name, text)| (*name, text.as_str())).collect::<Vec<_>>());
        assert!(code.files().all(|(_, file)| file.skipped.is_none()), "seed {seed}");
        let question = Question { budget: Some(150), ..Question::new(mangle("order cents save")) };
        assert!(Explorer::default().explore(&code, &question).unwrap().text.len() <= 600, "seed {seed}");
        for subject in ["Order", "Status"] {
            let is_known = code.lookup(subject).is_ok();
            assert_eq!(cairn_explore::impact(&code, &Subject::Symbol(subject.into()), None).is_ok(), is_known);
        }
    }
}
