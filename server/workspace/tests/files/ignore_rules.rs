//! The list of files agrees with git's.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Arc;

use cairn_workspace::{Directories, RelPath, Subscription, Workspace};

const NAMES: [&str; 10] = ["a", "b", "A", "build", "a.log", "b.LOG", "local{1}.yaml", "[id]", "a b", "1"];
const PATTERN_COMPONENTS: [&str; 20] = [
    "a",
    "b",
    "A",
    "build",
    "*",
    "**",
    "*.log",
    "?",
    "[ab]",
    "[!a]",
    "[[:digit:]]",
    "local{1}.yaml",
    "{a,b}",
    "[id]",
    "\\[id\\]",
    "a\\ b",
    "a*",
    "b.log",
    "[a",
    "a  ",
];

struct Listing {
    workspace: Arc<Workspace>,
    changes: Subscription,
    indexed_files: BTreeSet<String>,
}

impl Listing {
    fn open(root: &Path, scratch: &Path) -> Self {
        let workspace = Workspace::open(root, Directories::under(&scratch.join("home"))).unwrap();
        Self { changes: workspace.subscribe(), workspace, indexed_files: BTreeSet::new() }
    }

    fn list_files(&mut self) -> Vec<String> {
        for change in self.changes.take().unwrap() {
            self.indexed_files.remove(change.path.as_str());
            self.indexed_files.extend(change.disk.filter(|entry| entry.is_indexed).map(|_| change.path.to_string()));
        }
        self.indexed_files.iter().cloned().collect()
    }
}

fn run_git(directory: &Path, arguments: &[&str]) -> String {
    let mut command = Command::new("git");
    command.args(["-c", "user.name=test", "-c", "user.email=test@example.invalid", "-c", "commit.gpgsign=false"]);
    command.args(["-c", "protocol.file.allow=always", "--literal-pathspecs"]);
    let output = command.args(arguments).current_dir(directory).output().unwrap();
    assert!(output.status.success(), "git {arguments:?}: {output:?}");
    String::from_utf8(output.stdout).unwrap()
}

fn write_file(root: &Path, path: &str, text: &str) {
    fs::create_dir_all(root.join(path).parent().unwrap()).unwrap();
    fs::write(root.join(path), text).unwrap();
}

fn create_repository(directory: PathBuf, files: &[(&str, &str)]) -> PathBuf {
    fs::create_dir_all(&directory).unwrap();
    files.iter().for_each(|(path, text)| write_file(&directory, path, text));
    run_git(&directory, &["init", "-q"]);
    run_git(&directory, &["add", "--force", "--all"]);
    run_git(&directory, &["commit", "-q", "--allow-empty", "-m", "initial"]);
    directory
}

fn generate_path(random: &mut fastrand::Rng, components: &[&str]) -> String {
    (0..random.usize(1..4)).map(|_| *random.choice(components).unwrap()).collect::<Vec<_>>().join("/")
}

fn generate_patterns(random: &mut fastrand::Rng) -> String {
    let generate_line = |_| {
        let prefix = *random.choice(&["", "", "", "/", "!", "!/"]).unwrap();
        let body = if random.bool() {
            generate_path(random, &PATTERN_COMPONENTS)
        } else {
            random.choice(PATTERN_COMPONENTS).unwrap().to_owned()
        };
        format!("{prefix}{body}{}", random.choice(["\n", "\n", "/\n", "\r\n"]).unwrap())
    };
    (0..3).map(generate_line).collect()
}

#[cfg(target_os = "linux")]
#[test]
fn lists_the_same_files_as_git_after_random_changes() {
    for seed in 0..25 {
        let mut random = fastrand::Rng::with_seed(seed);
        let scratch = tempfile::tempdir().unwrap();
        let root = create_repository(scratch.path().join("project"), &[]);
        let excludes_file = scratch.path().join("excludes");
        run_git(&root, &["config", "core.excludesFile", excludes_file.to_str().unwrap()]);
        // Two tracked names that differ only in case cannot exist where `core.ignoreCase` is true.
        let ignores_case = seed % 4 == 0;
        let names: Vec<&str> = NAMES.into_iter().filter(|name| !ignores_case || *name != "a").collect();
        let mut files = Vec::new();
        for _ in 0..40 {
            let path = generate_path(&mut random, &names);
            let file = root.join(&path);
            if fs::create_dir_all(file.parent().unwrap()).and_then(|()| fs::write(file, "")).is_ok() {
                files.push(path);
            }
        }
        let mut listing = Listing::open(&root, scratch.path());
        for round in 0..12 {
            let file = random.choice(&files).unwrap();
            match random.u8(0..8) {
                0 => fs::write(&excludes_file, generate_patterns(&mut random)).unwrap(),
                1 => write_file(&root, ".git/info/exclude", &generate_patterns(&mut random)),
                2 => write_file(&root, ".gitignore", &generate_patterns(&mut random)),
                3 => fs::write(root.join(file).with_file_name(".gitignore"), generate_patterns(&mut random)).unwrap(),
                4 => drop(run_git(&root, &["config", "core.ignoreCase", &ignores_case.to_string()])),
                5 => drop(run_git(
                    &root,
                    &["rm", "-rq", "--cached", "--ignore-unmatch", file.split('/').next().unwrap()],
                )),
                _ => drop(run_git(&root, &["add", "--force", file, random.choice(&files).unwrap()])),
            }
            let output = run_git(&root, &["ls-files", "-z", "--cached", "--others", "--exclude-standard"]);
            let expected: BTreeSet<&str> = output.split_terminator('\0').collect();
            assert_eq!(listing.list_files(), Vec::from_iter(expected.iter().copied()), "seed {seed}, round {round}");
            for file in &files {
                let is_ignored = listing.workspace.is_ignored(&RelPath::new(file).unwrap()).unwrap();
                assert_eq!(is_ignored, !expected.contains(file.as_str()), "seed {seed}, round {round}: {file}");
            }
        }
    }
}

#[test]
fn applies_the_common_excludes_in_a_linked_worktree() {
    let scratch = tempfile::tempdir().unwrap();
    let main = create_repository(scratch.path().join("main"), &[("tracked.yaml", "")]);
    run_git(&main, &["worktree", "add", "-q", "../linked"]);
    let root = scratch.path().join("linked");
    write_file(&root, "local.yaml", "");
    let mut listing = Listing::open(&root, scratch.path());
    assert_eq!(listing.list_files(), ["local.yaml", "tracked.yaml"]);
    write_file(&main, ".git/info/exclude", "*.yaml\n");
    assert_eq!(listing.list_files(), ["tracked.yaml"]);
}

#[test]
fn applies_a_submodules_own_rules_and_not_its_superprojects() {
    let scratch = tempfile::tempdir().unwrap();
    create_repository(scratch.path().join("library"), &[("tracked.key", "")]);
    let root = create_repository(scratch.path().join("project"), &[(".gitignore", "*.log\n")]);
    run_git(&root, &["submodule", "add", "-q", "../library", "library"]);
    write_file(&root, ".git/modules/library/info/exclude", "*.key\n");
    write_file(&root, "library/local.key", "");
    write_file(&root, "library/new.log", "");
    let files = Listing::open(&root, scratch.path()).list_files();
    assert_eq!(files, [".gitignore", ".gitmodules", "library/new.log", "library/tracked.key"]);
}

#[test]
fn applies_the_rules_of_both_repositories_in_a_nested_one() {
    let scratch = tempfile::tempdir().unwrap();
    let root = create_repository(scratch.path().join("project"), &[(".gitignore", "*.log\n")]);
    let mut listing = Listing::open(&root, scratch.path());
    assert_eq!(listing.list_files(), [".gitignore"]);
    let nested = create_repository(root.join("nested"), &[("tracked.log", "")]);
    for (path, text) in [(".git/info/exclude", "*.key\n"), ("local.key", ""), ("new.log", "")] {
        write_file(&nested, path, text);
    }
    assert_eq!(listing.list_files(), [".gitignore", "nested/tracked.log"]);
}

#[test]
fn applies_the_rules_above_a_workspace_in_a_subdirectory() {
    let scratch = tempfile::tempdir().unwrap();
    let files = [(".gitignore", "/apps/web/build\n"), ("apps/.gitignore", "/web/*.log\n"), ("apps/web/build/a.ts", "")];
    let root = create_repository(scratch.path().join("project"), &files).join("apps/web");
    ["build/b.ts", "c.log", "d.ts"].iter().for_each(|path| write_file(&root, path, ""));
    assert_eq!(Listing::open(&root, scratch.path()).list_files(), ["build/a.ts", "d.ts"]);
}

#[test]
fn keeps_tracked_files_under_dot_ignore_indexed_and_under_cairnignore_watched() {
    let scratch = tempfile::tempdir().unwrap();
    let files = [(".ignore", "fixtures\n"), (".cairnignore", "vendor\n"), ("fixtures/a.ts", ""), ("vendor/b.ts", "")];
    let root = create_repository(scratch.path().join("project"), &files);
    ["fixtures/new.ts", "vendor/new.ts"].iter().for_each(|path| write_file(&root, path, ""));
    let mut listing = Listing::open(&root, scratch.path());
    assert_eq!(listing.list_files(), [".cairnignore", ".ignore", "fixtures/a.ts"]);
    let unindexed_file = RelPath::new("vendor/b.ts").unwrap();
    assert!(listing.workspace.is_ignored(&unindexed_file).unwrap());
    assert_eq!(listing.workspace.list_unindexed_files(), [unindexed_file]);
}
