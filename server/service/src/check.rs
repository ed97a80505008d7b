//! What the changes since a commit broke.

use std::path::Path;

use cairn_diagnostics::compare_snapshots;
use cairn_index::Snapshot;
use cairn_protocol::check::{Check, Report};
use cairn_protocol::{Error, RelPath, Result};

use crate::Session;

impl Session {
    pub async fn check_changes(&self, request: Check) -> Result<Report> {
        // A redacted snapshot would differ from the commit at each mask. An external agent gets the text redacted.
        self.run_raw_query(move |session, current| {
            let base = session.service.git_base.load_snapshot(current, request.base.as_deref())?;
            let paths = request.paths.iter().map(|path| session.locate_checked_path(path, [current, &base]));
            let paths = paths.collect::<Result<Vec<_>>>()?;
            let mut report = compare_snapshots(&base, current);
            let is_selected = |file: &RelPath| paths.is_empty() || paths.iter().any(|path| file.is_within(path));
            report.diagnostics.retain_mut(|diagnostic| {
                is_selected(&diagnostic.origin) || diagnostic.retain_sites(|site| is_selected(&site.file))
            });
            Ok(report)
        })
        .await
    }

    /// A deleted file is a valid path, because a hook passes those too.
    fn locate_checked_path(&self, path: &str, snapshots: [&Snapshot; 2]) -> Result<RelPath> {
        let workspace = &self.service.workspace;
        let is_known = |path: &RelPath| {
            let is_in =
                |snapshot: &&Snapshot| snapshot.id_of(path).is_some() || snapshot.files_below(path).next().is_some();
            snapshots.iter().any(is_in) || workspace.absolute(path).exists()
        };
        workspace.locate(Path::new(path)).ok().filter(is_known).ok_or_else(|| {
            Error::not_found(format_args!("{path} is not a file or directory of the workspace")).with_hint(
                "give a path from its root, or no path to check every change; a revision goes after `--base`",
            )
        })
    }
}
