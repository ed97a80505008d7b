#![no_main]

// The length chooses the dialect, so that seeds can be plain source files.
libfuzzer_sys::fuzz_target!(|text: &str| cairn_fuzz::index(["a.ts", "a.tsx", "a.js"][text.len() % 3], text));
