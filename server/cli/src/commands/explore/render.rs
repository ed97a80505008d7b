//! Paints answers for a terminal.

use cairn_explore::{Brief, Links, Piece, Report, ToReport};

use crate::output::{Output, style};

pub fn report(out: &mut Output, report: &Report) {
    for line in &report.lines {
        for piece in line {
            match piece {
                Piece::Plain(text) => out.text(text),
                Piece::Strong(text) => out.styled(style::BOLD, text),
                Piece::Faint(text) => out.styled(style::DIM, text),
                Piece::Warning(text) => out.styled(style::WARNING, text),
                Piece::Location(file, line) => out.place(file, line),
            };
        }
        out.end();
    }
}

pub fn links(out: &mut Output, links: Links) {
    report(out, &links.report());
}

pub fn brief(out: &mut Output, brief: Brief) {
    report(out, &brief.report());
}
