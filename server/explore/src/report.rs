//! Answers laid out for reading. A terminal paints the pieces; a model gets their plain text.

use std::fmt::{self, Display};

use cairn_language_api::{ReferenceKind, describe_languages};
use cairn_workspace::RelPath;

use crate::{Brief, Certainty, Found, Hop, Impact, Link, Links, Map, Paths, SymbolLocation, UnresolvedSite};

/// Lists that only give a feel for something are cut to this length.
const MAX_LISTED: usize = 20;
const MAX_DIRECT_USES: usize = 100;
/// Deeper levels of a tree or a path are indented no further.
const MAX_INDENT_LEVELS: usize = 20;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Piece {
    Plain(String),
    Strong(String),
    Faint(String),
    /// Something that is not known for a fact, or that needs attention.
    Warning(String),
    Location(RelPath, u32),
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Report {
    pub lines: Vec<Vec<Piece>>,
}

impl Display for Report {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        for line in &self.lines {
            for piece in line {
                match piece {
                    Piece::Plain(text) | Piece::Strong(text) | Piece::Faint(text) | Piece::Warning(text) => {
                        formatter.write_str(text)?;
                    }
                    Piece::Location(file, line) => write!(formatter, "{file}:{line}")?,
                }
            }
            writeln!(formatter)?;
        }
        Ok(())
    }
}

impl Report {
    fn start(&mut self, indent: impl Display) -> &mut Self {
        self.lines.push(Vec::new());
        self.add(Piece::Faint, indent)
    }

    fn add(&mut self, piece: fn(String) -> Piece, text: impl Display) -> &mut Self {
        let text = text.to_string();
        if text.is_empty() { self } else { self.push(piece(text)) }
    }

    fn push(&mut self, piece: Piece) -> &mut Self {
        self.lines.last_mut().expect("a line has been started").push(piece);
        self
    }

    /// The name, then where it is.
    fn cite(&mut self, location: &SymbolLocation) -> &mut Self {
        self.add(Piece::Strong, &location.qualified_name).add(Piece::Plain, "  ");
        self.push(Piece::Location(location.file.clone(), location.line))
    }

    fn quote(&mut self, location: &SymbolLocation) -> &mut Self {
        if location.text.is_empty() { self } else { self.add(Piece::Faint, format_args!("  {}", location.text)) }
    }

    fn certainty(&mut self, certainty: Certainty, through: Option<&str>) -> &mut Self {
        if let Some(through) = through {
            self.add(Piece::Plain, format_args!("  through {through}"));
        }
        self.add(Piece::Warning, if certainty == Certainty::Guess { "  (a guess)" } else { "" })
    }

    fn link(&mut self, link: &Link) -> &mut Self {
        let usage = match link.usage {
            Some(ReferenceKind::Write) => "  writes",
            Some(ReferenceKind::Inherit) => "  implements",
            _ => "",
        };
        self.cite(&link.location).add(Piece::Plain, usage).certainty(link.confidence, link.through.as_deref());
        self.quote(&link.location)
    }

    /// A titled list, or nothing if it is empty.
    fn section<T>(&mut self, title: &str, items: &[T], limit: usize, item: impl Fn(&mut Self, &T)) {
        if items.is_empty() {
            return;
        }
        if !self.lines.is_empty() {
            self.start("");
        }
        self.start("").add(Piece::Strong, format_args!("{title} ({})", items.len()));
        items.iter().take(limit).for_each(|element| item(self.start("  "), element));
        if items.len() > limit {
            self.start(format_args!("  … and {} more, listed by --json", items.len() - limit));
        }
    }

    fn locations(&mut self, title: &str, locations: &[SymbolLocation]) {
        self.section(title, locations, MAX_LISTED, |report, location| _ = report.cite(location).quote(location));
    }

    fn unresolved(&mut self, sites: &[UnresolvedSite]) {
        self.section("Unresolved, so possibly more", sites, MAX_LISTED, |report, site| {
            report.add(Piece::Warning, "? ").cite(&site.location);
            report.add(Piece::Warning, site.reason.label().map(|label| format!("  ({label})")).unwrap_or_default());
            report.quote(&site.location);
        });
    }

    fn notes(&mut self, notes: &[String]) {
        notes.iter().for_each(|note| _ = self.start("").add(Piece::Warning, note));
    }

    fn truncation(&mut self, truncated: bool, advice: &str) {
        if truncated {
            self.start("").start("").add(Piece::Warning, advice);
        }
    }
}

/// A query result that can be laid out for reading.
pub trait ToReport {
    fn report(&self) -> Report;
}

impl ToReport for SymbolLocation {
    /// The location and all of its text.
    fn report(&self) -> Report {
        let mut report = Report::default();
        report.start("").cite(self);
        self.text.lines().for_each(|line| _ = report.start("").add(Piece::Plain, line));
        report
    }
}

impl ToReport for Found {
    fn report(&self) -> Report {
        let mut report = Report::default();
        for hit in &self.results {
            report.start("").cite(&hit.location);
            report.add(Piece::Faint, hit.location.kind.map(|kind| format!("  {}", kind.label())).unwrap_or_default());
            report.start("    ").add(Piece::Plain, &hit.location.text);
            if let Some((line, text)) = hit.matched.as_ref().map(|snippet| (snippet.line, &snippet.text)) {
                report.start(format_args!("    {line}: {text}"));
            }
        }
        if self.results.is_empty() {
            report.start("").add(Piece::Plain, "Nothing matches.");
        }
        report.notes(&self.notes);
        report
    }
}

impl ToReport for Links {
    fn report(&self) -> Report {
        let mut children = vec![Vec::new(); self.results.len() + 1];
        for (index, link) in self.results.iter().enumerate() {
            children[link.parent.unwrap_or(self.results.len())].push(index);
        }
        let mut report = Report::default();
        report.start("").cite(&self.symbol);
        report_tree(self, &mut report, &children);
        if self.results.is_empty() {
            report.start(if self.unresolved.is_empty() { "└─ none" } else { "└─ none resolved" });
        }
        report.unresolved(&self.unresolved);
        report.notes(&self.notes);
        report.truncation(self.truncated, "Deeper levels are too large to list; start from one of these.");
        report
    }
}

/// `children` lists the links below each link, and lastly those below the root.
fn report_tree(links: &Links, report: &mut Report, children: &[Vec<usize>]) {
    let mut stack = vec![children[links.results.len()].iter()];
    while let Some(siblings) = stack.last_mut() {
        let Some(&child) = siblings.next() else {
            stack.pop();
            continue;
        };
        let branch = if siblings.len() == 0 { "└─ " } else { "├─ " };
        let ancestors = stack[..stack.len() - 1].iter().take(MAX_INDENT_LEVELS);
        let indent: String = ancestors.map(|rest| if rest.len() == 0 { "   " } else { "│  " }).collect();
        report.start(format_args!("{indent}{branch}")).link(&links.results[child]);
        stack.push(children[child].iter());
    }
}

/// Returns the prefix of the hop at `depth` in a path.
fn format_hop_prefix(depth: usize) -> String {
    depth.checked_sub(1).map(|level| format!("{}└─ ", "   ".repeat(level.min(MAX_INDENT_LEVELS)))).unwrap_or_default()
}

impl ToReport for Paths {
    fn report(&self) -> Report {
        let mut report = Report::default();
        for (index, path) in self.paths.iter().enumerate() {
            if index > 0 {
                report.start("");
            }
            let count_shared = |earlier: &Vec<Hop>| {
                earlier.iter().rev().zip(path.iter().rev()).take_while(|(left, right)| left == right).count()
            };
            let shared_count = self.paths[..index].iter().map(count_shared).max().unwrap_or(0);
            // Omitting a single hop would save no line.
            let printed_count =
                Some((path.len() - shared_count).max(2)).filter(|first| first + 1 < path.len()).unwrap_or(path.len());
            path[..printed_count].iter().enumerate().for_each(|(depth, hop)| report_hop(&mut report, depth, hop));
            if printed_count < path.len() {
                report.start(format_args!("{}… and on as above", format_hop_prefix(printed_count)));
            }
        }
        if self.paths.is_empty() {
            let subject = if self.unresolved.is_empty() { "No call path" } else { "No resolved call path" };
            report.start("").add(Piece::Plain, format_args!("{subject} leads to ")).cite(&self.target);
        }
        report.unresolved(&self.unresolved);
        report.notes(&self.notes);
        report.truncation(self.truncated, "There may be more paths; `cairn callers --depth N` lists every caller.");
        report
    }
}

fn report_hop(report: &mut Report, depth: usize, hop: &Hop) {
    report.start(format_hop_prefix(depth));
    report.cite(&hop.location).certainty(hop.confidence, hop.through.as_deref());
    if let Some(entry) = hop.entry {
        report.add(Piece::Plain, format_args!("  [{}]", entry.describe(hop.trigger.as_deref())));
    }
    if let Some(site) = &hop.site {
        report.add(Piece::Faint, "  called at ").push(Piece::Location(site.file.clone(), site.line));
    }
}

impl ToReport for Impact {
    fn report(&self) -> Report {
        let mut report = Report::default();
        report.locations("Changing", &self.subjects);
        report.locations("Removed", &self.removed);
        for (index, layer) in self.layers.iter().enumerate() {
            let (title, limit) = match index {
                0 => ("Direct users".to_owned(), MAX_DIRECT_USES),
                _ => (format!("Layer {}", index + 1), MAX_LISTED),
            };
            report.section(&title, layer, limit, |report, link| _ = report.link(link));
        }
        if self.layers.is_empty() && !self.unresolved.is_empty() {
            report.start("").add(Piece::Plain, "No user was resolved.");
        } else if self.layers.is_empty() && self.notes.is_empty() {
            report.start("").add(Piece::Plain, "No users found.");
        }
        report.section("Likely to fail", &self.risks, MAX_DIRECT_USES, |report, item| {
            report
                .cite(&item.location)
                .add(Piece::Warning, format_args!("  {}", item.risk.label()))
                .quote(&item.location);
        });
        report.section("Entry points reached", &self.entry_points, MAX_LISTED, |report, item| {
            report
                .cite(&item.location)
                .add(Piece::Plain, format_args!("  [{}]", item.entry.describe(item.trigger.as_deref())));
        });
        report.section("Tests to run", &self.tests, MAX_LISTED, |report, location| _ = report.cite(location));
        report.unresolved(&self.unresolved);
        report.notes(&self.notes);
        report.truncation(
            self.truncated,
            "Further layers were not followed, so more entry points and tests may be reached.",
        );
        report
    }
}

impl ToReport for Map {
    fn report(&self) -> Report {
        let mut report = Report::default();
        for module in &self.modules {
            let size =
                format!("{} file{}, {} lines", module.files, if module.files == 1 { "" } else { "s" }, module.lines);
            report
                .start("")
                .add(Piece::Strong, &module.path)
                .add(Piece::Plain, format_args!("  {}", module.role.label()));
            report.add(Piece::Faint, format_args!("  {size}"));
            let mut offers: Vec<String> = module.public.iter().map(|location| location.name.clone()).collect();
            if module.public_count > offers.len() {
                offers.push(format!("{} more", module.public_count - offers.len()));
            }
            let uses: Vec<String> = module
                .depends_on
                .iter()
                .map(|dependency| format!("{} ({})", dependency.module, dependency.weight))
                .collect();
            for (label, text) in
                [("", module.summary.clone()), ("offers ", offers.join(", ")), ("uses ", uses.join(", "))]
            {
                if !text.is_empty() {
                    report.start(format_args!("    {label}")).add(Piece::Plain, text);
                }
            }
        }
        if self.modules.is_empty() {
            report.start("").add(Piece::Plain, format_args!("There is no {} code here.", describe_languages("or")));
        }
        report.section("Cycles", &self.cycles, MAX_LISTED, |report, cycle| {
            report.add(Piece::Warning, cycle.iter().map(RelPath::as_str).collect::<Vec<_>>().join(" ⇄ "));
        });
        report
    }
}

impl ToReport for Brief {
    /// The text, with its headings and citations picked out, and then the notes.
    fn report(&self) -> Report {
        let locations = self.results.iter().map(|hit| &hit.location);
        let cited: Vec<_> =
            locations.map(|location| (format!(" {}:{}", location.file, location.line), location)).collect();
        let mut report = Report::default();
        for line in self.text.lines() {
            report.start("");
            match cited.iter().find_map(|(citation, location)| Some((line.strip_suffix(citation)?, location))) {
                Some((title, location)) => report
                    .add(Piece::Strong, format_args!("{title} "))
                    .push(Piece::Location(location.file.clone(), location.line)),
                None if line.starts_with("## ") => report.add(Piece::Strong, line),
                None if line.starts_with("```") => report.add(Piece::Faint, line),
                None => report.add(Piece::Plain, line),
            };
        }
        report.notes(&self.notes);
        report
    }
}
