//! Shows what the index and the checks make of a directory, with no daemon. Timings go to standard error.
//!
//! ```text
//! probe findings DIRECTORY                 every finding of every file; code that compiles has no `Certain` one
//! probe sites DIRECTORY FILE               each reference of a file, with its target
//! probe calls DIRECTORY                    the call graph, as `cairn export calls` prints it
//! probe compare BASE_DIRECTORY DIRECTORY   the diagnostics of the second directory against the first
//! probe mutations DIRECTORY FILE.jsonl     scores the mutations that `tests/bench/mutations.py` recorded
//! ```

use std::collections::BTreeSet;
use std::error::Error;
use std::time::Instant;

use cairn_diagnostics::{Report, compare_snapshots};
use cairn_index::{Index, Snapshot, Target, install};
use cairn_language_api::{ReferenceKind, RelPath};
use cairn_workspace::{Directories, Workspace};
use rayon::prelude::*;
use serde_json::{Value, json};

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

type Result<T = ()> = std::result::Result<T, Box<dyn Error>>;

fn main() -> Result {
    cairn_index_fixture::register_languages();
    let home = tempfile::tempdir()?;
    let open_directory = |root: &str| -> Result<Snapshot> {
        let start_time = Instant::now();
        let snapshot =
            Index::open(Workspace::open(root.as_ref(), Directories::under(home.path()))?, None).snapshot()?;
        eprintln!("parsed in {:.2?}", start_time.elapsed());
        Ok(snapshot)
    };
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let start_time = Instant::now();
    match arguments.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["findings", root] => print_findings(&open_directory(root)?),
        ["sites", root, path] => print_sites(&open_directory(root)?, path)?,
        ["calls", root] => print_calls(&open_directory(root)?),
        ["compare", base, root] => print_report(&compare_snapshots(&open_directory(base)?, &open_directory(root)?)),
        ["mutations", root, path] => score_mutations(&open_directory(root)?, &std::fs::read_to_string(path)?)?,
        _ => return Err("the arguments are listed at the top of probe.rs".into()),
    }
    eprintln!("finished in {:.2?}", start_time.elapsed());
    Ok(())
}

fn print_findings(snapshot: &Snapshot) {
    let files = snapshot.source_files();
    let results: Vec<_> = install(|| files.par_iter().map(|&file| snapshot.check_file(file)).collect());
    for (file, findings) in files.into_iter().zip(results) {
        let path = &snapshot.file(file).path;
        let Some(findings) = findings else {
            println!("{path}: the check panicked");
            continue;
        };
        let text = snapshot.text(file);
        for finding in findings {
            let line = text.bytes().take(finding.span.start as usize).filter(|&byte| byte == b'\n').count() + 1;
            println!("{path}:{line}: {:?} {}: {}", finding.certainty, finding.code.as_str(), finding.message);
        }
    }
}

fn print_sites(snapshot: &Snapshot, path: &str) -> Result {
    let file = snapshot.id_of(path).ok_or("FILE is not in the index")?;
    let text = snapshot.text(file);
    for site in snapshot.sites_in(file) {
        let target = cairn_index_fixture::describe(snapshot, site.target);
        println!("{}: {:?} {} = {target}", site.reference.line, site.reference.kind, site.reference.span.of(&text));
    }
    Ok(())
}

fn print_calls(snapshot: &Snapshot) {
    eprintln!("{:?}", snapshot.totals());
    for file in snapshot.source_files() {
        let text = snapshot.text(file);
        for site in snapshot.sites_in(file) {
            if let (ReferenceKind::Call, Target::Symbol(target, confidence)) = (site.reference.kind, site.target) {
                let edge = json!({
                    "file": snapshot.file(file).path, "line": site.reference.line, "name": site.reference.span.of(&text),
                    "target_file": snapshot.file(target.file).path, "target_line": snapshot.symbol(target).line,
                    "confidence": confidence,
                });
                println!("{edge}");
            }
        }
    }
}

fn print_report(report: &Report) {
    for diagnostic in &report.diagnostics {
        println!("  {:?} {}: {}", diagnostic.severity, diagnostic.code.as_str(), diagnostic.message);
        diagnostic.sites.iter().take(3).for_each(|site| println!("    {}:{}: {}", site.file, site.line, site.text));
    }
    println!("  {} files changed, {} checked", report.changed_file_count, report.checked_file_count);
}

fn score_mutations(base: &Snapshot, records: &str) -> Result {
    let mut found_count = 0;
    for record in records.lines() {
        let mutation: Value = serde_json::from_str(record)?;
        let get_text = |value: &Value, key: &str| value[key].as_str().unwrap_or_default().to_owned();
        let get_number = |value: &Value, key: &str| value[key].as_u64().unwrap_or_default() as usize;
        let path = RelPath::new(&get_text(&mutation, "file"))?;
        let mut text = base.read(&path)?.ok_or("the mutated file does not exist")?.to_string();
        let range = get_number(&mutation, "start")..get_number(&mutation, "end");
        let line = text[..range.start].matches('\n').count() + 1;
        text.replace_range(range, &get_text(&mutation, "replacement"));
        let report = compare_snapshots(base, &base.fork([(path.clone(), Some(text.into()))]));
        let errors = mutation["errors"].as_array().ok_or("a mutation has no `errors`")?;
        let expected: BTreeSet<_> =
            errors.iter().map(|error| (get_text(error, "file"), get_number(error, "line"))).collect();
        let sites = report
            .diagnostics
            .iter()
            .filter(|diagnostic| diagnostic.is_error())
            .flat_map(|diagnostic| &diagnostic.sites);
        let actual: BTreeSet<_> = sites.map(|site| (site.file.to_string(), site.line as usize)).collect();
        let is_found = !actual.is_disjoint(&expected);
        found_count += usize::from(is_found);
        if !is_found {
            println!("MISSED {} at {path}:{line}", get_text(&mutation, "kind"));
            errors.iter().take(2).for_each(|error| println!("  expected {error}"));
            print_report(&report);
        } else if let Some((file, extra_line)) = actual.difference(&expected).next() {
            println!("extra site {file}:{extra_line} for {} at {path}:{line}", get_text(&mutation, "kind"));
        }
    }
    println!("{found_count} of {} mutations found", records.lines().count());
    Ok(())
}
