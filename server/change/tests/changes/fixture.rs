//! Workspaces as one text. `//- PATH` starts a file, and `«old|new»` is text that the operation has to change.
//! An operation is `SYMBOL -> NAME` or `PATH => PATH`.

use std::collections::BTreeMap;

use cairn_change::{ChangeError, Content, SiteAnswers, SiteLocation, Staging};

use crate::{path, snapshot};

type Files = BTreeMap<String, String>;

fn parse_files(fixture: &str, side_index: usize) -> Files {
    let select_side = |(index, part): (usize, &str)| match index % 2 {
        0 => part.to_owned(),
        _ => part.split('|').nth(side_index).unwrap().to_owned(),
    };
    let text: String = fixture.split(['«', '»']).enumerate().map(select_side).collect();
    let parse_file = |file: &str| {
        let (name, content) = file.split_once('\n').unwrap_or((file, ""));
        let lines =
            content.trim_end().lines().map(|line| format!("{}\n", line.strip_prefix("        ").unwrap_or(line)));
        (name.to_owned(), lines.collect())
    };
    text.split("//- ").skip(1).map(parse_file).filter(|(name, _)| !name.is_empty()).collect()
}

pub fn create_answers(included: &[&str], excluded: &[&str]) -> SiteAnswers {
    let parse_location = |text: &&str| match text.split_once(':') {
        Some((file, line)) => SiteLocation { path: path(file), line: line.parse().ok() },
        None => SiteLocation { path: path(text), line: None },
    };
    SiteAnswers {
        included: included.iter().map(parse_location).collect(),
        excluded: excluded.iter().map(parse_location).collect(),
    }
}

pub fn stage_operation(operation: &str, answers: &SiteAnswers, fixture: &str) -> Result<Staging, ChangeError> {
    let files = parse_files(fixture, 0);
    let start = snapshot(&files.iter().map(|(name, text)| (name.as_str(), text.as_str())).collect::<Vec<_>>());
    let mut staging = Staging::new(&start);
    match (operation.split_once(" -> "), operation.split_once(" => ")) {
        (Some((symbol, name)), _) => staging.rename_with_answers(start.lookup(symbol).unwrap(), name, answers)?,
        (_, paths) => staging.relocate_with_answers(paths.unwrap().0, paths.unwrap().1, answers)?,
    }
    Ok(staging)
}

#[track_caller]
pub fn assert_applies(operation: &str, fixture: &str) {
    assert_applies_with(operation, &SiteAnswers::default(), fixture);
}

#[track_caller]
pub fn assert_applies_with(operation: &str, answers: &SiteAnswers, fixture: &str) {
    let mut staging =
        stage_operation(operation, answers, fixture).unwrap_or_else(|error| panic!("{operation}: {error}"));
    let mut files = parse_files(fixture, 0);
    for (path, change) in staging.take_changes().iter() {
        match &change.after {
            Content::Text(text) => files.insert(path.to_string(), text.to_string()),
            _ => files.remove(path.as_str()),
        };
    }
    assert_eq!(files, parse_files(fixture, 1), "{operation}");
}

/// `expected_sites` are the `FILE:LINE` of the ambiguous sites.
#[track_caller]
pub fn assert_ambiguous(operation: &str, expected_sites: &[&str], fixture: &str) {
    match stage_operation(operation, &SiteAnswers::default(), fixture).map(drop) {
        Err(ChangeError::Ambiguous(sites)) => {
            assert_eq!(
                sites.iter().map(|site| format!("{}:{}", site.path, site.line)).collect::<Vec<_>>(),
                expected_sites
            );
        }
        result => panic!("{operation}: {result:?}"),
    }
}

#[track_caller]
pub fn assert_refused(operation: &str, expected_text: &str, fixture: &str) {
    let result =
        stage_operation(operation, &SiteAnswers::default(), fixture).map(drop).map_err(|error| error.to_string());
    assert!(result.as_ref().is_err_and(|message| message.contains(expected_text)), "{operation}: {result:?}");
}
