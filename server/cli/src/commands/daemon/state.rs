//! `index`, `status` and `stop`.

use std::io::Write;
use std::time::Instant;

use cairn_protocol::daemon::{BuildIndex, GetStatus, SkippedFile, Status, Stop, Stopped};
use cairn_protocol::wire::{Frames, Message, to_json};
use cairn_protocol::{Request, Result};
use indicatif::HumanCount;

use crate::launch;
use crate::output::{Output, style};
use crate::root::Target;
use crate::shell::{Exit, Shell};

const SKIPPED_SHOWN: usize = 10;

pub fn index(shell: &mut Shell, rebuild: bool) -> Result<Exit> {
    let start = Instant::now();
    shell.show(&BuildIndex { rebuild }, |out, summary| {
        let counts = [count(summary.files, "file"), count(summary.symbols, "symbol"), count(summary.calls, "call")];
        out.styled(style::GOOD, "Indexed ").text(counts.join(", "));
        out.styled(style::DIM, format_args!(" in {:.2} s", start.elapsed().as_secs_f64())).end();
        list_skipped(out, &summary.skipped);
        warn(out, &summary.warnings);
    })
}

pub fn status(shell: &mut Shell) -> Result<Exit> {
    shell.show(&GetStatus {}, |out, Status { pid, version, root, index, editors, run, model }| {
        let mut row = |label: &str, text: &str| {
            out.styled(style::BOLD, format_args!("{label:<11}")).line(text);
        };
        row("workspace", &root);
        row("daemon", &format!("version {version}, process {pid}, {}", count(editors, "editor")));
        match index.ready {
            true => row("index", &format!("{}, {}", count(index.files, "file"), count(index.symbols, "symbol"))),
            false => row("index", "being built; `cairn index` waits for it"),
        }
        row("model", model.as_deref().unwrap_or("none"));
        let run = run.map(|run| {
            let step = run.step.map(|step| format!(" at step {step}")).unwrap_or_default();
            format!("{}: {}{step}, {} of {} done", run.title, run.state, run.done, count(run.total, "step"))
        });
        row("run", run.as_deref().unwrap_or("none"));
        list_skipped(out, &index.skipped);
        warn(out, &index.warnings);
    })
}

/// Returns once the daemon is gone.
pub fn stop_daemon(target: &Target) -> Result<Stopped> {
    let mut stopped = Stopped { pid: None };
    if let Some(mut stream) = launch::connect_if_running(target)? {
        // No greeting: a newer binary must stop the daemon, not replace it. One that is exiting anyway may not answer.
        let _ = stream.write_all(&Message::request(1.into(), Stop::METHOD, to_json(&Stop {})).to_frame());
        let mut frames = Frames::default();
        while let Ok(Some(body)) = frames.read(&mut stream) {
            let message = Message::parse(&body)?;
            if let (Some(_), Ok(response)) = (message.id.clone(), message.into_outcome()) {
                stopped = serde_json::from_str(response.get())?;
            }
        }
    }
    Ok(stopped)
}

pub fn stop(shell: &mut Shell) -> Result<Exit> {
    let stopped = stop_daemon(&shell.target()?)?;
    match stopped.pid {
        _ if shell.json => shell.out.json(&stopped),
        Some(pid) => shell.out.line(format_args!("Stopped the daemon (process {pid}).")),
        None => shell.out.line("No daemon is running for this workspace."),
    };
    Ok(Exit::Done)
}

fn list_skipped(out: &mut Output, files: &[SkippedFile]) {
    for skipped in files.iter().take(SKIPPED_SHOWN) {
        out.text("  skipped ").path(&skipped.file).line(format_args!(": {}", skipped.reason));
    }
    if files.len() > SKIPPED_SHOWN {
        out.line(format_args!("  and {} more; --json lists them all", files.len() - SKIPPED_SHOWN));
    }
}

fn warn(out: &mut Output, warnings: &[String]) {
    for warning in warnings {
        out.styled(style::WARNING, "warning: ").line(warning);
    }
}

pub fn count(number: usize, noun: &str) -> String {
    format!("{} {noun}{}", HumanCount(number as u64), if number == 1 { "" } else { "s" })
}
