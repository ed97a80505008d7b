//! Code actions and lenses.

use std::collections::HashMap;

use cairn_plan::Fix;
use cairn_workspace::Positions;
use tower_lsp::lsp_types::{
    CodeAction, CodeActionKind, CodeLens, Command, Position, Range, TextEdit, Url, WorkspaceEdit,
};

use super::OpenPlan;
use super::diagnostics::{Findings, to_diagnostic};
use super::offers::is_sandboxed;
use crate::Context;
use crate::editor::convert;
use crate::editor::typed_line::TypedLine;

/// What can be done with a `cairn:` line and with a waiting question. In a plan, then, quick fixes for the selected
/// lines, and what can be done with the step there and with the whole plan.
pub fn code_actions(context: &Context, findings: &Findings, uri: &Url, selection: Range) -> Vec<CodeAction> {
    let Some(document) = context.client.documents.get(uri) else { return Vec::new() };
    let open = OpenPlan::of(context, uri);
    let mut actions = Vec::new();
    if let Some(typed) = TypedLine::at(&document.text, selection.start.line) {
        let edit = context.client.has_plugin().then(|| edit_of(uri, vec![TextEdit::new(typed.range, String::new())]));
        let offers = typed.offers(context, uri, open.as_ref()).into_iter();
        actions.extend(offers.map(|command| CodeAction { edit: edit.clone(), ..from_command(command) }));
    }
    actions.extend(context.client.prompts.offers(&document.file).into_iter().map(from_command));
    let Some(open) = open else { return actions };
    let positions = open.positions();

    for finding in findings.known_or_checked(context, &open).iter() {
        let diagnostic = to_diagnostic(&positions, finding);
        if diagnostic.range.start.line <= selection.end.line && selection.start.line <= diagnostic.range.end.line {
            actions.extend(finding.fixes.iter().enumerate().map(|(rank, fix)| CodeAction {
                diagnostics: Some(vec![diagnostic.clone()]),
                is_preferred: Some(rank == 0),
                ..quick_fix(uri, &positions, fix)
            }));
        }
    }
    let is_sandboxed = is_sandboxed(context);
    let node = open.plan.node_at(positions.offset(convert::from_position(selection.start)));
    let offers = node
        .map(|node| open.offers_for_node(node, is_sandboxed, true))
        .into_iter()
        .flatten()
        .chain(open.offers_for_plan(context, is_sandboxed));
    actions.extend(offers.map(from_command));
    actions
}

/// Only for editors with a plugin: Zed would list each lens beside the code action that does the same.
pub fn lenses(context: &Context, uri: &Url) -> Option<Vec<CodeLens>> {
    let open = OpenPlan::of(context, uri).filter(|_| context.client.has_plugin())?;
    let positions = open.positions();
    let is_sandboxed = is_sandboxed(context);
    let for_nodes = open.plan.nodes.iter().map(|node| (Some(node), open.offers_for_node(node, is_sandboxed, false)));
    let lenses = [(None, open.offers_for_plan(context, is_sandboxed))].into_iter().chain(for_nodes).flat_map(
        |(node, offers)| {
            let range = open.heading(&positions, node);
            // Neovim orders a line's lenses by where they start, and shuffles those that start together.
            offers.into_iter().zip(0..).map(move |(command, rank)| {
                let start = Position::new(range.start.line, range.end.character.min(rank));
                CodeLens { range: Range { start, ..range }, command: Some(command), data: None }
            })
        },
    );
    Some(lenses.collect())
}

fn quick_fix(uri: &Url, positions: &Positions, fix: &Fix) -> CodeAction {
    let edits =
        fix.edits.iter().map(|edit| TextEdit::new(convert::range(positions, edit.span.clone()), edit.text.clone()));
    let edit = Some(edit_of(uri, edits.collect()));
    CodeAction { title: fix.title.clone(), kind: Some(CodeActionKind::QUICKFIX), edit, ..Default::default() }
}

fn edit_of(uri: &Url, edits: Vec<TextEdit>) -> WorkspaceEdit {
    WorkspaceEdit::new(HashMap::from([(uri.clone(), edits)]))
}

/// It has no kind, so no "fix all on save" can ever approve a plan.
fn from_command(command: Command) -> CodeAction {
    CodeAction { title: command.title.clone(), command: Some(command), ..Default::default() }
}
