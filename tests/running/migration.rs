//! Stores that release 0.1.0 wrote open whole, also after an interrupted migration. See stores/generate.py.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use cairn_test_support::{EditorKind, Project};
use serde_json::Value;

use crate::files_in;

/// The arguments of a command, its exit status, and then the result of [`Store::describe_files`].
type Expectation = (&'static str, i32, &'static str);

struct Scenario {
    name: &'static str,
    /// The commands that finish the run. None has `--yes`, unless the run waited for one before the migration.
    resume: &'static [Expectation],
    /// The commands that revert it without resuming it.
    revert: &'static [Expectation],
}

const INITIAL: &str = "a=a b=b c=c e=E";
const FINAL: &str = "a=A b=B c=C e=E";
const RESUME: &[Expectation] = &[("resume", 0, FINAL), ("revert --all", 0, INITIAL)];
const REVERT: &[Expectation] = &[("revert --all", 0, INITIAL)];

#[rustfmt::skip]
const SCENARIOS: &[Scenario] = &[
    Scenario {
        name: "finished",
        resume: &[("revert", 0, "a=A b=B c=c d=d e=E"), ("resume", 0, "a=A b=B c=C e=E m=d n=N")],
        revert: &[("revert 2", 0, "a=A b=b c=C e=E m=d n=N"), ("revert --all", 0, "a=a b=b c=c d=d e=E")],
    },
    Scenario { name: "reverted", resume: RESUME, revert: &[("redo", 0, FINAL), ("revert --all", 0, INITIAL)] },
    Scenario { name: "gate", resume: RESUME, revert: REVERT },
    Scenario { name: "manual", resume: RESUME, revert: REVERT },
    Scenario {
        name: "revised",
        resume: &[("resume", 3, "a=A b=b c=c e=E"), ("resume --yes --pass-gates", 0, "a=A b=B c=X e=E")],
        revert: REVERT,
    },
    Scenario { name: "failed-check", resume: RESUME, revert: REVERT },
    Scenario { name: "skipped", resume: &[("resume", 0, "a=a b=b c=C e=E")], revert: REVERT },
    Scenario { name: "on-failure-skip", resume: &[("resume", 1, "a=A b=b c=C e=E")], revert: REVERT },
    Scenario {
        name: "by-hand",
        resume: &[("resume", 3, "a=A b=B c=c e=E"), ("revert --all", 0, INITIAL)],
        // The work was never submitted, so it is the user's.
        revert: &[("revert --all", 0, "a=a b=B c=c e=E")],
    },
    Scenario {
        name: "strays",
        resume: &[("resume", 0, "a=A b=B c=C e=E s=S w=W"), ("revert --all", 0, "a=a b=b c=c e=E s=S")],
        revert: &[("revert --all --strays", 0, INITIAL)],
    },
    Scenario { name: "cancelled", resume: &[("resume --yes", 0, FINAL)], revert: REVERT },
    Scenario { name: "unsaved", resume: RESUME, revert: REVERT },
    Scenario {
        name: "killed-in-command",
        resume: &[("resume", 3, "a=A b=B c=c e=E"), ("resume --yes", 0, FINAL)],
        revert: &[("revert --all --strays", 0, INITIAL)],
    },
    Scenario { name: "killed-before-commit", resume: &[("resume", 0, "a=A c=C e=E m=b")], revert: REVERT },
    Scenario { name: "draft", resume: RESUME, revert: REVERT },
];

/// A copy of one stored workspace, which no daemon has opened yet.
struct Store {
    project: Project,
    source_directory: PathBuf,
    data_directory: PathBuf,
}

impl Store {
    fn new(name: &str) -> Self {
        println!("the store {name}");
        let project = Project::new(&[]);
        let key = blake3::hash(project.root().as_os_str().as_encoded_bytes()).to_hex();
        let store = Self {
            source_directory: Project::repository().join("tests/running/stores/format-1").join(name),
            data_directory: project.home().join("workspaces").join(&key[..16]),
            project,
        };
        store.copy_missing_files("workspace", store.project.root());
        store.copy_missing_files("data", &store.data_directory);
        // The stored plans' commands block or fail without this file.
        fs::write(store.project.scratch("continue"), "").unwrap();
        store
    }

    fn read_source(&self, path: impl AsRef<Path>) -> String {
        let text = fs::read_to_string(self.source_directory.join(path)).unwrap();
        let text = text.replace("@ROOT@", self.project.root().to_str().unwrap());
        text.replace("@DATA@", self.data_directory.to_str().unwrap())
    }

    fn copy_missing_files(&self, source_name: &str, target_directory: &Path) {
        let source_directory = self.source_directory.join(source_name);
        for source in files_in(&source_directory) {
            let relative_path = source.strip_prefix(&source_directory).unwrap();
            let target = target_directory.join(relative_path);
            if target.exists() {
                continue;
            }
            let is_binary = relative_path.starts_with("journal/snapshots");
            let content = if is_binary { fs::read(&source).unwrap() } else { self.read_source(&source).into_bytes() };
            fs::create_dir_all(target.parent().unwrap()).unwrap();
            fs::write(&target, content).unwrap();
            // Checkpoints record the mode, which must not depend on the umask.
            fs::set_permissions(target, fs::Permissions::from_mode(0o644)).unwrap();
        }
    }

    /// Returns the name and text of each `.txt` file, as in `a=A b=b`.
    fn describe_files(&self) -> String {
        let describe_file = |(path, content): (String, Vec<u8>)| {
            Some(format!("{}={}", path.strip_suffix(".txt")?, String::from_utf8(content).unwrap().trim_end()))
        };
        self.project.tree().into_iter().filter_map(describe_file).collect::<Vec<_>>().join(" ")
    }

    fn get_log_path(&self, run: usize) -> PathBuf {
        self.data_directory.join(format!("journal/runs/{run}.jsonl"))
    }

    /// Has a daemon open the store. Returns each log's old size and new content.
    fn migrate_logs(&self) -> [(usize, String); 2] {
        self.project.cairn(&["log"]).success();
        self.project.cairn(&["stop"]).success();
        [1, 2].map(|run| {
            let old_log = self.read_source(format!("data/journal/runs/{run}.jsonl"));
            let new_log = fs::read_to_string(self.get_log_path(run)).unwrap();
            assert!(new_log.starts_with(&old_log), "the migration of run {run} did more than append:\n{new_log}");
            assert!(new_log.len() > old_log.len(), "run {run} was not migrated");
            (old_log.len(), new_log)
        })
    }

    fn assert_same_log_and_diff(&self) {
        let stored_log = self.read_source("data/journal/runs/2.jsonl");
        for (file, arguments) in [("log.json", &["log", "--all"][..]), ("diff.json", &["diff"])] {
            // The editor that held the unsaved edit is gone.
            let recorded = self.read_source(file).replace(r#""state":"unsaved""#, r#""state":"discarded""#);
            let mut expected: Value = serde_json::from_str(&recorded).unwrap();
            // The time at which a daemon completed an interrupted step's record is not part of the store.
            for step in
                expected.pointer_mut("/runs/0/steps").into_iter().flat_map(|steps| steps.as_array_mut().unwrap())
            {
                if step["time"].as_str().is_some_and(|time| !stored_log.contains(time)) {
                    step.as_object_mut().unwrap().remove("time");
                }
            }
            assert_has_fields(&self.project.json(arguments), &expected, file);
        }
    }

    fn assert_commands(&self, expectations: &[Expectation]) {
        for &(command, exit_code, expected_files) in expectations {
            let output = self.project.cairn(&command.split(' ').collect::<Vec<_>>());
            assert_eq!((output.code, &*self.describe_files()), (exit_code, expected_files), "{command}: {output:?}");
        }
        self.project.cairn(&["revert", "--run", "1"]).success();
        assert_eq!(self.project.read("e.txt"), "e\n");
    }

    /// Successive values of `variant_index` alternate between resuming and reverting.
    fn assert_whole(&self, scenario: &Scenario, variant_index: usize) {
        self.assert_same_log_and_diff();
        self.assert_commands([scenario.resume, scenario.revert][variant_index % 2]);
    }
}

/// Asserts that `actual` equals `expected`, except that its objects may have additional fields.
fn assert_has_fields(actual: &Value, expected: &Value, json_path: &str) {
    match (actual, expected) {
        (Value::Object(_), Value::Object(fields)) => {
            for (key, value) in fields {
                assert_has_fields(&actual[key], value, &format!("{json_path}/{key}"));
            }
        }
        (Value::Array(actual), Value::Array(expected)) if actual.len() == expected.len() => {
            for (index, (actual, expected)) in actual.iter().zip(expected).enumerate() {
                assert_has_fields(actual, expected, &format!("{json_path}/{index}"));
            }
        }
        _ => assert_eq!(actual, expected, "at {json_path}"),
    }
}

#[test]
fn opens_and_resumes_each_store_without_new_approval() {
    for scenario in SCENARIOS {
        let store = Store::new(scenario.name);
        store.assert_same_log_and_diff();
        store.assert_commands(scenario.resume);
    }
}

#[test]
fn reopens_and_reverts_each_migrated_store() {
    for scenario in SCENARIOS {
        let store = Store::new(scenario.name);
        store.migrate_logs();
        store.assert_same_log_and_diff();
        store.assert_commands(scenario.revert);
    }
}

#[test]
fn keeps_the_approval_of_unedited_steps() {
    let store = Store::new("revised");
    let events = store.project.cairn(&["--json", "resume"]).assert_exit_code(3).events();
    let steps = events.last().unwrap()["approval"]["steps"].as_array().unwrap();
    assert_eq!(steps.iter().map(|step| &step["id"]).collect::<Vec<_>>(), ["3"]);
}

#[test]
fn resumes_after_the_editor_saves_an_edit_from_before_the_migration() {
    let store = Store::new("unsaved");
    let editor = store.project.editor(EditorKind::Helix);
    editor.open_unsaved("b.txt", "B\n");
    store.project.cairn(&["resume"]).assert_exit_code(3);
    editor.save("b.txt");
    editor.close("b.txt");
    store.assert_commands(RESUME);
}

#[test]
fn keeps_the_text_of_a_draft() {
    let store = Store::new("draft");
    let output = store.project.cairn(&["plan", "show", "capitalize", "--text"]).success();
    assert_eq!(output.stdout.trim_end(), store.read_source("data/drafts/capitalize.md").trim_end());
}

#[test]
fn completes_a_migration_whose_logs_were_cut_short() {
    /// Returns how many bytes of the appended text a log keeps.
    type CutPoint = fn(&str) -> usize;
    let keep_none = |_: &str| 0;
    let keep_all = |text: &str| text.len();
    let keep_half = |text: &str| text.len() / 2;
    let keep_first_record = |text: &str| text.find('\n').map_or(0, |index| index + 1);
    let drop_last_newline = |text: &str| text.trim_end().len();
    let variants: [[CutPoint; 2]; _] = [
        [keep_all, keep_none],
        [keep_none, keep_all],
        [keep_half, keep_half],
        [keep_first_record, keep_first_record],
        [drop_last_newline, drop_last_newline],
    ];
    for (scenario_index, scenario) in SCENARIOS.iter().enumerate() {
        for (variant_index, variant) in variants.iter().enumerate() {
            let store = Store::new(scenario.name);
            for (index, (old_size, new_log)) in store.migrate_logs().into_iter().enumerate() {
                let size = old_size + variant[index](&new_log[old_size..]);
                println!("run {} keeps {size} bytes, between {old_size} and {}", index + 1, new_log.len());
                fs::write(store.get_log_path(index + 1), &new_log.as_bytes()[..size]).unwrap();
            }
            // A snapshot is deleted only after the record that releases it, which may have been cut off.
            store.copy_missing_files("data", &store.data_directory);
            store.assert_whole(scenario, scenario_index + variant_index);
        }
    }
}

#[test]
fn completes_a_migration_after_a_crash_or_a_full_disk_at_any_write() {
    for scenario in SCENARIOS {
        for write_count in 0.. {
            let [_, is_past_last_write] = [(0, "return"), (1, "return(abort)")].map(|(fault_index, fault)| {
                let store = Store::new(scenario.name);
                println!("{fault} after {write_count} writes");
                let mut command = store.project.command(&["log"]);
                let output = command.env("FAILPOINTS", format!("write={write_count}*off->{fault}")).output().unwrap();
                store.project.cairn(&["stop"]).success();
                store.assert_whole(scenario, write_count + fault_index);
                output.status.success()
            });
            if is_past_last_write {
                break;
            }
        }
    }
}
