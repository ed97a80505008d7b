//! Shows what the uncommitted changes broke as the editor's diagnostics, and updates them until none is left.

use std::collections::{BTreeMap, HashSet};

use cairn_engine::blocking;
use cairn_protocol::check::{Check, Diagnostic, DiagnosticSite, Report};
use cairn_protocol::{RelPath, Result};
use cairn_workspace::Positions;
use tower_lsp::lsp_types::notification::PublishDiagnostics;
use tower_lsp::lsp_types::{
    self as lsp, DiagnosticSeverity, MessageType, NumberOrString, PublishDiagnosticsParams, Url,
};

use super::convert;
use crate::Context;

/// `base` is the revision that the user typed, if any.
pub(super) async fn run_check(context: &Context, base: Option<String>) -> Result<()> {
    let mut published = context.client.published_check.lock().await;
    let request = Check { base, paths: Vec::new() };
    let report = context.request(&request).await?;
    let mut message = report.summarize();
    if let Some(first) = report.diagnostics.first() {
        message += &format!(" The first is at {}:{}: {}", first.file, first.line, first.message);
    }
    let unchecked_files =
        report.unchecked.iter().map(|file| format!("\n{} is not checked: {}", file.file, file.reason));
    message.extend(unchecked_files);
    let message_type = if report.has_errors() { MessageType::WARNING } else { MessageType::INFO };
    published.uris = publish_report(context, report, &published.uris).await;
    published.request = request;
    context.client.show_message(message_type, &message);
    Ok(())
}

pub(super) async fn update_diagnostics(context: &Context) {
    let mut published = context.client.published_check.lock().await;
    if !published.uris.is_empty() {
        // A base that no longer exists leaves nothing to show.
        let report = context.request(&published.request).await.unwrap_or_default();
        published.uris = publish_report(context, report, &published.uris).await;
    }
}

/// Returns the documents that have diagnostics now.
async fn publish_report(context: &Context, report: Report, previous_uris: &HashSet<Url>) -> HashSet<Url> {
    let worker = context.clone();
    let mut documents = blocking(move || convert_report(&worker, &report)).await;
    let uris: HashSet<Url> = documents.iter().map(|(uri, _)| uri.clone()).collect();
    documents.extend(previous_uris.difference(&uris).map(|uri| (uri.clone(), Vec::new())));
    for (uri, diagnostics) in documents {
        context.client.notify_lsp::<PublishDiagnostics>(PublishDiagnosticsParams::new(uri, diagnostics, None));
    }
    uris
}

fn convert_report(context: &Context, report: &Report) -> Vec<(Url, Vec<lsp::Diagnostic>)> {
    let mut sites_by_file: BTreeMap<&RelPath, Vec<_>> = BTreeMap::new();
    for diagnostic in &report.diagnostics {
        diagnostic.sites.iter().for_each(|site| sites_by_file.entry(&site.file).or_default().push((diagnostic, site)));
    }
    let convert_file = |(path, sites): (&RelPath, Vec<(&Diagnostic, &DiagnosticSite)>)| {
        let text = context.daemon.workspace.read(path).ok()??;
        let positions = Positions::new(&text);
        let convert_site = |(diagnostic, site): (&Diagnostic, &DiagnosticSite)| {
            // The text can have changed since the check, and the next update follows.
            text.get(site.span.clone())?;
            Some(lsp::Diagnostic::new(
                convert::range(&positions, site.span.clone()),
                Some(if diagnostic.is_error() { DiagnosticSeverity::ERROR } else { DiagnosticSeverity::WARNING }),
                Some(NumberOrString::String(diagnostic.code.as_str().to_owned())),
                Some("cairn".to_owned()),
                site.message.as_ref().unwrap_or(&diagnostic.message).clone(),
                None,
                None,
            ))
        };
        Some((context.uri_of_source(path), sites.into_iter().filter_map(convert_site).collect()))
    };
    sites_by_file.into_iter().filter_map(convert_file).collect()
}
