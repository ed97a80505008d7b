//! A progress bar on standard error, drawn only on a terminal.

use cairn_protocol::daemon::Progress;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use crate::output::neutralise;

/// Costs nothing until there is progress to show.
#[derive(Default)]
pub struct Bar(Option<ProgressBar>);

impl Bar {
    pub fn show(&mut self, progress: &Progress) {
        let template = match progress.total {
            0 => "{spinner} {msg}",
            _ => "{msg} [{bar:30}] {human_pos}/{human_len}",
        };
        let bar = self.0.get_or_insert_with(|| ProgressBar::new(0).with_finish(ProgressFinish::AndClear));
        bar.set_style(ProgressStyle::with_template(template).expect("the template is valid").progress_chars("=> "));
        bar.set_length(progress.total);
        bar.set_position(progress.done);
        bar.set_message(neutralise(&progress.title).into_owned());
    }

    pub fn clear(&mut self) {
        self.0 = None;
    }
}
