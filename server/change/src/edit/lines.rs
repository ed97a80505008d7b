//! Lines with their own ends.

use std::time::{Duration, Instant};

use similar::{Algorithm, DiffTag};

use super::EditError;

#[derive(Clone, Copy)]
pub(super) struct Line<'a> {
    pub text: &'a str,
    /// Empty on a last line without a newline.
    pub end: &'static str,
}

impl<'a> Line<'a> {
    pub fn split(text: &'a str) -> Vec<Self> {
        let line = |line: &'a str| {
            let end = ["\r\n", "\n"].into_iter().find(|end| line.ends_with(end)).unwrap_or("");
            Self { text: &line[..line.len() - end.len()], end }
        };
        text.split_inclusive('\n').map(line).collect()
    }

    /// The line end that a new line at this position should have.
    pub fn end_near(lines: &[Self], position: usize) -> &'static str {
        let before = lines.iter().take(position + 1).rev();
        before.map(|line| line.end).find(|end| !end.is_empty()).unwrap_or("\n")
    }
}

/// `new` with the line ends of `old`: a line both have keeps its own, any other takes its neighbour's or `usual`.
pub(super) fn restyle(old: &str, new: &str, usual: &'static str) -> String {
    let (old, mut new) = (Line::split(old), Line::split(new));
    let mut ends = vec![usual; new.len()];
    if old.iter().any(|line| !line.end.is_empty() && line.end != usual) {
        let [before, after] = [&old, &new].map(|lines| lines.iter().map(|line| line.text).collect::<Vec<_>>());
        let deadline = Some(Instant::now() + Duration::from_secs(2));
        for operation in similar::capture_diff_slices_deadline(Algorithm::Myers, &before, &after, deadline) {
            let (tag, from, to) = operation.as_tag_tuple();
            for (offset, position) in to.enumerate() {
                ends[position] = Line::end_near(&old, from.start + if tag == DiffTag::Equal { offset } else { 0 });
            }
        }
    }
    new.iter_mut().zip(ends).filter(|(line, _)| !line.end.is_empty()).for_each(|(line, end)| line.end = end);
    new.iter().flat_map(|line| [line.text, line.end]).collect()
}

/// Explains why `wanted` is nowhere in `lines`, by the first difference at the place that comes closest.
pub(super) fn nearest_miss(lines: &[Line], wanted: &[&str]) -> EditError {
    const SAMPLE: usize = 20;
    let sample: Vec<_> = wanted.iter().map(|line| line.trim()).enumerate().filter(|(_, line)| line.len() > 2).collect();
    let sample = &sample[..sample.len().min(SAMPLE)];
    let score = |start: usize, likeness: &dyn Fn(&str, &str) -> f64| -> f64 {
        let at = |&(offset, text): &(usize, &str)| Some(likeness(lines.get(start + offset)?.text.trim(), text));
        sample.iter().filter_map(at).sum()
    };
    let best = |likeness: &dyn Fn(&str, &str) -> f64| {
        let scores = (0..lines.len()).rev().map(|start| (start, score(start, likeness)));
        scores.max_by(|a, b| a.1.total_cmp(&b.1)).filter(|(_, score)| *score >= 0.5).map(|(start, _)| start)
    };
    let similar = |a: &str, b: &str| if a.len() > 300 || sample.len() > 3 { 0.0 } else { strsim::sorensen_dice(a, b) };
    let difference = best(&|a, b| f64::from(a == b)).or_else(|| best(&similar)).and_then(|start| {
        let offset = wanted.iter().zip(&lines[start..]).position(|(wanted, line)| line.text != *wanted)?;
        let cut = |text: &str| text.chars().take(200).collect();
        let (found, expected) = (cut(lines[start + offset].text), cut(wanted[offset]));
        Some(EditError::Differs { line: start + offset + 1, found, expected })
    });
    difference.unwrap_or(EditError::NotFound)
}
