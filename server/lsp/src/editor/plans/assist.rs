//! Completion, hover and links.

use cairn_index::Snapshot;
use cairn_plan::CompletionKind;
use tower_lsp::lsp_types::{
    CompletionItem, CompletionItemKind, CompletionList, DocumentLink, Hover, HoverContents, MarkupContent, MarkupKind,
    Position, TextEdit,
};

use super::OpenPlan;
use crate::Context;
use crate::editor::convert;

impl OpenPlan {
    pub fn complete(&self, snapshot: &Snapshot, position: Position) -> CompletionList {
        let positions = self.positions();
        let found = cairn_plan::complete(&self.plan, snapshot, positions.offset(convert::from_position(position)));
        let range = convert::range(&positions, found.span);
        let items = found.items.into_iter().enumerate().map(|(rank, completion)| CompletionItem {
            label: completion.text.trim_end().to_owned(),
            kind: Some(match completion.kind {
                CompletionKind::Keyword => CompletionItemKind::KEYWORD,
                CompletionKind::File => CompletionItemKind::FILE,
                CompletionKind::Directory => CompletionItemKind::FOLDER,
                CompletionKind::Step => CompletionItemKind::REFERENCE,
                CompletionKind::Symbol(kind) if kind.is_callable() => CompletionItemKind::FUNCTION,
                CompletionKind::Symbol(kind) if kind.is_type() => CompletionItemKind::STRUCT,
                CompletionKind::Symbol(_) => CompletionItemKind::VALUE,
            }),
            detail: Some(completion.detail).filter(|detail| !detail.is_empty()),
            sort_text: Some(format!("{rank:04}")),
            text_edit: Some(TextEdit::new(range, completion.text).into()),
            ..Default::default()
        });
        CompletionList { is_incomplete: true, items: items.collect() }
    }

    pub fn hover(&self, snapshot: &Snapshot, position: Position) -> Option<Hover> {
        let positions = self.positions();
        let hover = cairn_plan::hover(&self.plan, snapshot, positions.offset(convert::from_position(position)))?;
        let contents = HoverContents::Markup(MarkupContent { kind: MarkupKind::Markdown, value: hover.markdown });
        Some(Hover { contents, range: Some(convert::range(&positions, hover.span)) })
    }

    pub fn links(&self, context: &Context, snapshot: &Snapshot) -> Vec<DocumentLink> {
        let positions = self.positions();
        let link = |link: cairn_plan::Link| {
            let mut target = context.uri_of_source(&link.file);
            target.set_fragment(link.line.map(|line| format!("L{line}")).as_deref());
            DocumentLink {
                range: convert::range(&positions, link.span),
                target: Some(target),
                tooltip: None,
                data: None,
            }
        };
        cairn_plan::links(&self.plan, snapshot).into_iter().map(link).collect()
    }
}
