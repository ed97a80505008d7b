//! Keeps a run from finishing on a result of Verification that predates a change to the files.

use super::breakage::create_disk_snapshot;
use crate::error::Result;
use crate::run::{FileObservations, StepStatus, StepTransition};
use crate::session::Session;

pub fn record_verified_files(session: &Session) -> Result<()> {
    let verified_hash = Some(compute_files_hash(session)?);
    session.record_observations(FileObservations { verified_hash, ..FileObservations::default() })
}

/// Schedules Verification again if a file has changed since its commands passed. Returns `true` if it did.
pub fn reschedule_stale_verification(session: &Session) -> Result<bool> {
    let revision = session.get_revision();
    let Some(slot) = revision.find_verification().filter(|slot| !slot.step.checks.is_empty()) else { return Ok(false) };
    let Some(verified_hash) = session.get_run().observations.verified_hash.clone() else { return Ok(false) };
    if session.get_step(slot.key).status != StepStatus::Done || compute_files_hash(session)? == verified_hash {
        return Ok(false);
    }
    // An irreversible command must pass its gate again.
    let transition = if slot.step.gates.is_empty() {
        StepTransition::RepeatChecks
    } else {
        StepTransition::Reset { retry_note: None }
    };
    session.record_step(slot.key, transition)?;
    session.emit_notice(Some(slot.key), "files have changed since it passed, so it runs again");
    Ok(true)
}

/// Hashes the paths and the disk contents of the indexed files, other than the plan.
fn compute_files_hash(session: &Session) -> Result<String> {
    let snapshot = create_disk_snapshot(&session.core)?;
    let plan_file = session.get_state().path;
    let plan_path = plan_file.as_deref().and_then(|file| session.core.workspace.locate(file).ok());
    let mut hasher = blake3::Hasher::new();
    for (_, file) in snapshot.files().filter(|(_, file)| Some(&file.path) != plan_path.as_ref()) {
        hasher.update(file.path.as_bytes()).update(&[0]).update(&file.hash.to_le_bytes());
    }
    Ok(hasher.finalize().to_string())
}
