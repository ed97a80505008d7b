//! Small by default. `CAIRN_STRESS=full cargo test --release --test daemon stress -- --nocapture` is the full size.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};

use cairn_test_support::{CommandOutput, EditorKind, Project, wait_until};
use serde_json::json;

use crate::socket::{Socket, daemon_file};
use crate::{library, symbols};

#[cfg(target_os = "linux")]
const MEMORY_CAP_KIB: u64 = 512 << 10;

fn size(small: usize, full: usize) -> usize {
    if std::env::var("CAIRN_STRESS").is_ok_and(|size| size == "full") { full } else { small }
}

/// Writes `files` modules that each call `hub` from a function named after `branch`.
fn write_modules(project: &Project, files: usize, branch: &str) {
    project.write("hub.ts", "export function hub() {}\n");
    for file in 0..files {
        let text = format!("import {{ hub }} from '../hub';\nexport function {branch}{file}() {{ hub(); }}\n");
        project.write(&format!("part{}/m{file}.ts", file / 50), text);
    }
}

fn callers_of_hub(project: &Project) -> Vec<String> {
    let found = project.json(&["callers", "hub"]);
    found["results"].as_array().unwrap().iter().map(|place| place["name"].as_str().unwrap().to_owned()).collect()
}

fn files_under(directory: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(directory).into_iter().flatten().flatten().map(|entry| entry.path());
    entries.flat_map(|path| if path.is_dir() { files_under(&path) } else { vec![path] }).collect()
}

fn assert_no_panic(project: &Project) {
    let log = fs::read_to_string(daemon_file(project, "log")).unwrap();
    assert!(!log.contains("panicked"), "{log}");
}

#[test]
fn many_clients_query_while_branches_switch_and_no_answer_is_stale() {
    let (clients, files, switches) = (size(4, 16), size(100, 5000), size(4, 10));
    let project = Project::new(&[]);
    write_modules(&project, files, "main");
    project.commit_all();
    project.git(&["checkout", "-q", "-b", "other"]);
    write_modules(&project, files, "other");
    project.commit_all();
    let pid = project.daemon_pid();

    let (over, queries) = (AtomicBool::new(false), AtomicUsize::new(0));
    let query = || {
        while !over.load(SeqCst) {
            assert!(callers_of_hub(&project).len() <= files);
            queries.fetch_add(1, SeqCst);
        }
    };
    let answers: Vec<_> = std::thread::scope(|scope| {
        (0..clients).for_each(|_| drop(scope.spawn(query)));
        let switch = |branch| {
            project.git(&["checkout", "-q", branch]);
            (branch, callers_of_hub(&project))
        };
        let answers =
            scope.spawn(move || ["main", "other"].into_iter().cycle().take(switches).map(switch).collect()).join();
        over.store(true, SeqCst);
        answers.unwrap()
    });

    for (branch, callers) in answers {
        assert_eq!(callers.iter().filter(|name| name.starts_with(branch)).count(), files);
    }
    assert_eq!(project.daemon_pid(), pid);
    assert_no_panic(&project);
    #[cfg(target_os = "linux")]
    assert!(memory_kib(pid, "VmHWM:") < MEMORY_CAP_KIB, "the peak was {} KiB", memory_kib(pid, "VmHWM:"));
    println!("{clients} clients, {files} files, {switches} switches: {} queries", queries.into_inner());
}

#[cfg(target_os = "linux")]
fn memory_kib(pid: u32, measure: &str) -> u64 {
    let status = fs::read_to_string(format!("/proc/{pid}/status")).unwrap();
    status.lines().find_map(|line| line.strip_prefix(measure)?.trim().strip_suffix(" kB")?.parse().ok()).unwrap()
}

/// The cache is written only while the workspace is still, so this makes one more change and waits for that.
#[cfg(target_os = "linux")]
fn written_cache_kib(project: &Project, name: &str) -> u64 {
    let since = std::time::SystemTime::now();
    project.write("last.ts", format!("export function after_{name}() {{}}\n"));
    let cache = || files_under(&project.home().join("cache")).into_iter().filter_map(|file| file.metadata().ok());
    wait_until("the cache is written", || cache().any(|file| file.len() > 1024 && file.modified().unwrap() > since));
    cache().map(|file| file.len()).sum::<u64>() >> 10
}

#[test]
#[cfg(target_os = "linux")]
fn memory_and_cache_stay_flat_over_many_edits() {
    let (edits, rounds) = (size(200, 10_000), size(2, 10));
    let project = Project::new(&[]);
    write_modules(&project, 50, "main");
    let editor = project.editor(EditorKind::Plugin);
    editor.open("part0/m0.ts");
    let pid = project.daemon_pid();
    // Large enough that keeping each version would show.
    let filler = format!("// {}\n", "words ".repeat(15)).repeat(400);
    editor.replace("part0/m0.ts", "export function main0", &format!("{filler}export function edit0"));

    // Opening the cache takes memory once.
    for name in ["opened", "warm"] {
        written_cache_kib(&project, name);
    }
    let mut measures = Vec::new();
    for edit in 1..=edits {
        let name = format!("edit{edit}");
        if edit % 2 == 0 {
            editor.replace("part0/m0.ts", &format!("edit{}", edit - 2), &name);
        } else {
            project.write("part0/m1.ts", format!("{filler}export function {name}() {{}}\n"));
        }
        assert_eq!(editor.request("workspace/symbol", json!({"query": name}))[0]["name"], name);
        if edit % (edits / rounds) == 0 {
            measures.push((edit, memory_kib(pid, "RssAnon:"), written_cache_kib(&project, &name)));
        }
    }
    println!("(edits, memory in KiB, cache in KiB): {measures:?}");
    let ((_, first_memory, first_cache), (_, last_memory, last_cache)) = (measures[0], measures[rounds - 1]);
    assert!(last_memory < first_memory + (32 << 10), "{measures:?}");
    assert!(last_cache < first_cache + (4 << 10), "{measures:?}");
}

#[test]
fn a_client_that_stops_reading_is_dropped_and_holds_up_nobody() {
    let project = library();
    let pid = project.daemon_pid();
    let mut deaf = Socket::connect(&project);
    // The refusal repeats the method's name, so each answer is as large as its request.
    let method = format!("cairn/{}", "x".repeat(256 << 10));
    (0..4).for_each(|id| assert!(deaf.send_request(id, &method, json!({}))));
    assert_eq!(symbols(&project), 2);

    wait_until("the daemon hangs up", || !deaf.send_request(5, &method, json!({})));
    assert_eq!(project.daemon_pid(), pid);

    let mut deaf = Socket::connect(&project);
    assert!(deaf.send_request(1, &method.repeat(4), json!({})));
    assert_eq!(project.json(&["stop"])["pid"], pid);
}

#[test]
fn a_damaged_cache_is_rebuilt() {
    let project = Project::new(&[]);
    write_modules(&project, size(20, 5000), "main");
    let expected = callers_of_hub(&project);
    let mut random = fastrand::Rng::with_seed(7);
    for damage in ["halved", "scrambled", "speckled"] {
        project.cairn(&["stop"]).success();
        let files = files_under(&project.home().join("cache"));
        assert!(!files.is_empty());
        for file in files {
            let mut bytes = fs::read(&file).unwrap();
            match damage {
                "halved" => bytes.truncate(bytes.len() / 2),
                "scrambled" => random.fill(&mut bytes),
                _ => bytes.iter_mut().skip(200).step_by(997).for_each(|byte| *byte ^= 0x55),
            }
            fs::write(file, bytes).unwrap();
        }
        assert_eq!(callers_of_hub(&project), expected, "{damage}");
    }
}

#[test]
#[cfg(target_os = "linux")]
fn with_no_watches_left_cairn_says_so_and_still_sees_changes() {
    let mut project = library();
    project.set_env("FAILPOINTS", "watch=return");
    project.cairn(&["index"]).success().assert_output_contains("max_user_watches");
    let editor = project.editor(EditorKind::Helix);
    editor.wait_for("window/showMessage", |shown| shown["message"].as_str().unwrap().contains("max_user_watches"));
    project.write("src/deep/more.rs", "fn more() {}\n");
    assert_eq!(symbols(&project), 3);
}

#[test]
#[cfg(target_os = "linux")]
#[ignore = "needs user namespaces"]
fn the_kernels_own_watch_limit_is_survived() {
    let project = Project::new(&[]);
    write_modules(&project, 500, "main");
    // The limit is that of a namespace made for this one daemon.
    let mut limited = project.program("unshare");
    let script = "echo 5 > /proc/sys/user/max_inotify_watches && exec \"$0\" index";
    limited.args(["--user", "--map-root-user", "sh", "-c", script]).arg(Project::binary());
    CommandOutput::from(limited.output().unwrap()).success().assert_output_contains("max_user_watches");
    write_modules(&project, 500, "other");
    assert_eq!(callers_of_hub(&project).iter().filter(|name| name.starts_with("other")).count(), 500);
}

#[test]
fn a_workspace_at_the_home_directory_does_not_index_cairns_own_files() {
    let mut project = library();
    let home = project.root().to_owned();
    project.set_env("HOME", &home).set_env("CAIRN_HOME", home.join("cairn-data"));
    write_modules(&project, size(20, 5000), "main");
    let before = project.json(&["index"]);
    let data = files_under(&project.home().join("workspaces")).remove(0).with_file_name("checkpoint.rs");
    fs::write(data, "fn kept() {}\n").unwrap();
    assert_eq!(project.json(&["index"]), before);
    project.cairn(&["stop"]).success();
    assert_eq!(project.json(&["index"]), before);
    assert_no_panic(&project);
}

#[test]
fn a_slow_reader_gets_all_of_a_large_export() {
    let (files, calls) = (size(1000, 5000), 12);
    let project = Project::new(&[]);
    // Each line of the export names the long path twice, so it is more than a client may leave unread.
    let directory = format!("{}/", "deep".repeat(50)).repeat(4);
    for file in 0..files {
        project.write(
            &format!("{directory}m{file}.ts"),
            format!("export function f() {{\n{}}}\n", "  f();\n".repeat(calls)),
        );
    }
    project.json(&["index"]);
    let export = project.command(&["export", "calls"]).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    // By the time a second export has ended, the first would have overflowed.
    let expected = project.cairn(&["export", "calls"]).success().stdout;
    assert_eq!(expected.lines().count(), files * calls);
    assert!(CommandOutput::from(export.wait_with_output().unwrap()).success().stdout == expected);
}
