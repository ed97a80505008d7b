//! `cfg` conditions, evaluated for a handful of typical builds at once.

use std::ops::{BitAnd, BitOr, Not};

use serde::{Deserialize, Serialize};

use super::tokens::Tokens;

/// The typical builds that include a piece of code, a bit each. All code is indexed whatever its `cfg`; this only
/// decides between declarations that share a name. Lower bits are preferred.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Builds(u8);

const LIBRARY: u8 = 1;
const TEST: u8 = 1 << 1;
/// Flags given with `--cfg` are on.
const CUSTOM: u8 = 1 << 2;
const WINDOWS: u8 = 1 << 3;
const MACOS: u8 = 1 << 4;
const WASM: u8 = 1 << 5;
const NO_FEATURES: u8 = 1 << 6;
const CUSTOM_TEST: u8 = 1 << 7;
const LINUX: u8 = LIBRARY | TEST | CUSTOM | NO_FEATURES | CUSTOM_TEST;

const MAX_NESTING: usize = 32;

impl Builds {
    pub const ALL: Builds = Builds(u8::MAX);
    pub const NONE: Builds = Builds(0);
    pub const TESTS: Builds = Builds(!(LIBRARY | CUSTOM));

    pub fn includes_library(self) -> bool {
        self.0 & LIBRARY != 0
    }

    /// Returns `true` for `cfg(test)`, which holds only in the crate that is being tested.
    pub fn is_test_only(self) -> bool {
        self.0 & (LIBRARY | TEST) == TEST
    }

    /// Returns `true` if the condition has a feature or a custom flag. The typical builds enable all of those together,
    /// although they may exclude each other.
    pub fn is_approximate(self) -> bool {
        let includes = |build: u8| self.0 & build != 0;
        includes(TEST) != includes(NO_FEATURES) || includes(TEST) != includes(CUSTOM_TEST)
    }

    /// Orders candidates as seen from code in `context`: the least is the one to take.
    pub fn rank(self, context: Builds) -> (u32, u32) {
        ((self & context).0.trailing_zeros(), self.0.trailing_zeros())
    }

    /// Evaluates the predicate that starts at token `at`.
    pub(super) fn of_predicate(tokens: &Tokens, at: usize) -> Builds {
        evaluate(tokens, at, 0)
    }
}

fn evaluate(tokens: &Tokens, at: usize, depth: usize) -> Builds {
    if tokens.text(at + 1) == "(" && depth < MAX_NESTING {
        let starts = tokens.level(tokens.inside(at + 1)).filter(|&index| matches!(tokens.previous(index), "(" | ","));
        let operands = starts.map(|index| evaluate(tokens, index, depth + 1));
        return match tokens.text(at) {
            "any" => operands.fold(Builds::NONE, BitOr::bitor),
            "not" => !operands.fold(Builds::NONE, BitOr::bitor),
            _ => operands.fold(Builds::ALL, BitAnd::bitand),
        };
    }
    let value = if tokens.text(at + 1) == "=" { tokens.string(at + 2) } else { None };
    Builds(match (tokens.text(at), value.unwrap_or_default()) {
        ("feature", _) => !NO_FEATURES,
        ("test", _) => Builds::TESTS.0,
        ("unix", _) | ("target_family", "unix") => LINUX | MACOS,
        ("windows", _) | ("target_os" | "target_family", "windows") | ("target_env", "msvc") => WINDOWS,
        ("target_os", "linux") | ("target_env", "gnu") => LINUX,
        ("target_os", "macos") | ("target_vendor", "apple") | ("target_arch", "aarch64") => MACOS,
        ("target_os", "wasi") | ("target_family", "wasm") | ("target_arch", "wasm32") => WASM,
        ("target_pointer_width", "32") => WASM,
        ("target_pointer_width", "64") => !WASM,
        ("target_arch", "x86_64") => LINUX | WINDOWS,
        ("target_endian", "little") | ("panic", "unwind") => u8::MAX,
        // `$` starts a macro's parameter, which may stand for anything.
        ("debug_assertions" | "target_has_atomic" | "true" | "$" | "_", _) => u8::MAX,
        ("doc" | "doctest" | "docsrs" | "miri" | "false", _) => 0,
        (_, "") => CUSTOM | CUSTOM_TEST,
        _ => 0,
    })
}

impl BitAnd for Builds {
    type Output = Builds;
    fn bitand(self, other: Builds) -> Builds {
        Builds(self.0 & other.0)
    }
}

impl BitOr for Builds {
    type Output = Builds;
    fn bitor(self, other: Builds) -> Builds {
        Builds(self.0 | other.0)
    }
}

impl Not for Builds {
    type Output = Builds;
    fn not(self) -> Builds {
        Builds(!self.0)
    }
}
