//! The call graph as plain rows.

use cairn_index::{FileId, Site, Snapshot, Target};
use cairn_language_api::ReferenceKind;
pub use cairn_protocol::explore::Call;

/// The resolved calls of one file, in the order of the text.
pub fn calls_in(snapshot: &Snapshot, file: FileId) -> Vec<Call> {
    let call = |site: Site| match site.target {
        Target::Symbol(target, confidence) if site.reference.kind == ReferenceKind::Call => Some(Call {
            file: snapshot.file(file).path.clone(),
            line: site.reference.line,
            name: snapshot.name_of(target).to_owned(),
            target_file: snapshot.file(target.file).path.clone(),
            target_line: snapshot.symbol(target).line,
            confidence,
        }),
        _ => None,
    };
    snapshot.sites_in(file).into_iter().filter_map(call).collect()
}
