//! What a heading stands for: a section, or a numbered node of the goal tree.

use std::sync::LazyLock;

use regex::Regex;

use super::keys::is_near_miss;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Section {
    Context,
    Scope,
    Setup,
    Steps,
    CriticalFiles,
    Artifacts,
    Verification,
    Risks,
}

/// The sections of a full plan, in order.
pub(crate) const SECTIONS: [(&str, Section); 7] = [
    ("Context", Section::Context),
    ("Scope", Section::Scope),
    ("Steps", Section::Steps),
    ("Critical Files", Section::CriticalFiles),
    ("Artifacts", Section::Artifacts),
    ("Verification", Section::Verification),
    ("Risks & Rollback", Section::Risks),
];

/// A section's usual name comes first.
const NAMES: [(&str, Section); 15] = [
    ("context", Section::Context),
    ("background", Section::Context),
    ("scope", Section::Scope),
    ("setup", Section::Setup),
    ("steps", Section::Steps),
    ("implementation steps", Section::Steps),
    ("critical files", Section::CriticalFiles),
    ("key files", Section::CriticalFiles),
    ("artifacts", Section::Artifacts),
    ("artefacts", Section::Artifacts),
    ("verification", Section::Verification),
    ("risks rollback", Section::Risks),
    ("risks and rollback", Section::Risks),
    ("risks", Section::Risks),
    ("rollback", Section::Risks),
];

impl Section {
    pub fn named(heading: &str) -> Option<Self> {
        let name = words(heading);
        NAMES.iter().find(|(known, _)| *known == name).map(|&(_, section)| section)
    }

    /// The section name that `heading` is a typo of.
    pub fn misspelt_as(heading: &str) -> Option<String> {
        let name = words(heading);
        let (known, _) = NAMES.iter().find(|(known, _)| is_near_miss(&name, known))?;
        Some(known[..1].to_uppercase() + &known[1..])
    }
}

/// The heading's words in lower case, without numbers, icons, emphasis or a remark in brackets.
fn words(heading: &str) -> String {
    let heading = heading.split(['(', '（']).next().unwrap_or(heading);
    let words = heading.split(|c: char| !c.is_alphabetic()).filter(|word| !word.is_empty());
    words.collect::<Vec<_>>().join(" ").to_lowercase()
}

/// A node's number and title.
pub(crate) fn numbered(heading: &str) -> Option<(String, String)> {
    static NUMBERED: LazyLock<Regex> = LazyLock::new(|| {
        let lead = r"^(?:\[[ xX]\]|:[a-z_]+:|[^\p{L}\p{Nd}])*(?i:step|phase|stage|task|part|步骤|阶段)?[\s#]*";
        let number = r"([0-9０-９]+(?:\\?[.．][0-9０-９]+)*[a-z]?)";
        Regex::new(&format!(r"{lead}{number}(?:$|[\s\\.．:：)）\]、*_—–\x{{fe0f}}\x{{20e3}}-]+)(.*)"))
            .expect("the pattern is valid")
    });
    let found = NUMBERED.captures(heading)?;
    let half_width = |c: char| if c.is_ascii() { Some(c) } else { char::from_u32(c as u32 - 0xfee0) };
    let id = found[1].chars().filter(|&c| c != '\\').filter_map(half_width).collect();
    Some((id, title(&found[2])))
}

/// A heading's text without the icons and emphasis around it.
pub(crate) fn title(text: &str) -> String {
    let is_icon = |c| matches!(c, '\u{2190}'..='\u{2bff}' | '\u{fe0f}' | '\u{200d}' | '\u{1f000}'..='\u{1faff}');
    let text = text.trim_matches(|c: char| c.is_whitespace() || c == '*' || is_icon(c));
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}
