//! Drives the real binary and a scripted editor with seeded random sequences of actions, and checks the invariants
//! of [`model`] after each action.
//!
//! ```sh
//! CAIRN_BIN=target/release/cairn TMPDIR=/dev/shm CAIRN_SEQUENCES=5000 cargo test --test model_based -- --nocapture
//! ```
//!
//! | variable | default | meaning |
//! | --- | --- | --- |
//! | `CAIRN_SEQUENCES` | 80 | the number of sequences |
//! | `CAIRN_FIRST_SEED` | 0 | the seed of the first one; with `CAIRN_SEQUENCES=1`, its transcript is printed |
//! | `CAIRN_ACTIONS` | 20 | the number of actions in each sequence |
//! | `CAIRN_THREADS` | twice the cores | how many sequences run concurrently |
//! | `CAIRN_TRANSCRIPTS` | 1 | how many failures of each invariant are shrunk and printed |
//! | `CAIRN_BIN` | the binary that cargo built | the binary under test |
//! | `TMPDIR` | `/tmp` | where the workspaces are created |
//!
//! A seed fixes every choice but not the timing, so a failure that follows a kill in mid-request may need several replays.
#![cfg(unix)]

mod action;
mod editor;
mod generator;
mod model;
mod plan;
mod process;
mod recovery;
mod runner;
mod sequence;
mod session;
mod tree;

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicU64, Ordering};
use std::thread;
use std::time::Instant;

use runner::{Report, run_seed, shrink_failure};

fn read_variable(name: &str, default: u64) -> u64 {
    std::env::var(name).map_or(default, |value| value.parse().unwrap_or_else(|error| panic!("{name}={value}: {error}")))
}

fn run_seeds(seeds: std::ops::Range<u64>, action_count: u64, thread_count: u64) -> BTreeMap<u64, Report> {
    let next_seed = AtomicU64::new(seeds.start);
    let run_worker = || {
        std::iter::repeat_with(|| next_seed.fetch_add(1, Ordering::Relaxed))
            .take_while(|seed| seeds.contains(seed))
            .map(|seed| (seed, run_seed(seed, action_count)))
            .collect::<Vec<_>>()
    };
    thread::scope(|scope| {
        let workers: Vec<_> = (0..thread_count).map(|_| scope.spawn(run_worker)).collect();
        workers.into_iter().flat_map(|worker| worker.join().unwrap()).collect()
    })
}

#[test]
fn random_sequences_preserve_the_invariants() {
    let sequence_count = read_variable("CAIRN_SEQUENCES", 80);
    let action_count = read_variable("CAIRN_ACTIONS", 20);
    let first_seed = read_variable("CAIRN_FIRST_SEED", 0);
    let thread_count = read_variable("CAIRN_THREADS", 2 * thread::available_parallelism().unwrap().get() as u64);
    let start_time = Instant::now();
    let reports = run_seeds(first_seed..first_seed + sequence_count, action_count, thread_count);

    let mut counts = BTreeMap::<&str, usize>::new();
    let mut failed_seeds = BTreeMap::<_, Vec<u64>>::new();
    for (&seed, report) in &reports {
        for label in &report.labels {
            *counts.entry(label).or_default() += 1;
        }
        if let Some(violation) = &report.violation {
            failed_seeds.entry(violation.invariant).or_default().push(seed);
        }
        if sequence_count == 1 {
            println!("{report}");
        }
    }
    for (label, count) in counts {
        println!("{count:>7}  {label}");
    }
    println!("{sequence_count} sequences in {:.1?}", start_time.elapsed());

    for seeds in failed_seeds.values() {
        for seed in seeds.iter().take(read_variable("CAIRN_TRANSCRIPTS", 1) as usize) {
            let shrunk = shrink_failure(&reports[seed]);
            println!("\n==== CAIRN_FIRST_SEED={seed} CAIRN_SEQUENCES=1 replays this failure, shown shrunk");
            println!("{}", shrunk.as_ref().unwrap_or(&reports[seed]));
        }
    }
    assert!(failed_seeds.is_empty(), "the seeds that violate each invariant: {failed_seeds:?}");
}
