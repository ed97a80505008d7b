//! What the run's latest command printed, for editors that keep no log of their own.

use cairn_engine::EventKind;
use parking_lot::Mutex;

/// Of longer output, about this much of the end is kept.
const KEPT_BYTES: usize = 256 << 10;

#[derive(Default)]
pub(crate) struct LastCommand(Mutex<String>);

impl LastCommand {
    pub(super) fn observe(&self, event: &EventKind) {
        let mut kept = self.0.lock();
        match event {
            EventKind::StepStarted { .. } => kept.clear(),
            EventKind::CommandStarted { command, .. } => *kept = format!("$ {command}\n"),
            EventKind::CommandOutput { text } => *kept += text,
            EventKind::CommandFinished { outcome, .. } => *kept += &format!("[{outcome}]\n"),
            _ => {}
        }
        if kept.len() > 2 * KEPT_BYTES {
            let start = kept.ceil_char_boundary(kept.len() - KEPT_BYTES);
            kept.replace_range(..start, "[…]");
        }
    }

    pub(super) fn is_known(&self) -> bool {
        !self.0.lock().is_empty()
    }

    pub(super) fn text(&self) -> String {
        self.0.lock().clone()
    }
}
