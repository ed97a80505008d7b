//! Between cairn's types and LSP's.

use cairn_language_api::SymbolKind;
use cairn_protocol::run::EventSeverity;
use cairn_workspace::{Position, Positions, TextEdit};
use tower_lsp::lsp_types::MessageType;
use tower_lsp::{jsonrpc, lsp_types as lsp};

pub(crate) fn position(position: Position) -> lsp::Position {
    lsp::Position::new(position.line, position.character)
}

pub(crate) fn from_position(position: lsp::Position) -> Position {
    Position { line: position.line, character: position.character }
}

pub(crate) fn text_edit(edit: TextEdit) -> lsp::TextEdit {
    lsp::TextEdit::new(lsp::Range::new(position(edit.start), position(edit.end)), edit.text)
}

pub(crate) fn range(positions: &Positions, bytes: std::ops::Range<usize>) -> lsp::Range {
    lsp::Range::new(position(positions.position(bytes.start)), position(positions.position(bytes.end)))
}

pub(crate) fn symbol_kind(kind: SymbolKind) -> lsp::SymbolKind {
    match kind {
        SymbolKind::Function | SymbolKind::Macro => lsp::SymbolKind::FUNCTION,
        SymbolKind::Method => lsp::SymbolKind::METHOD,
        SymbolKind::Constructor => lsp::SymbolKind::CONSTRUCTOR,
        SymbolKind::Struct => lsp::SymbolKind::STRUCT,
        SymbolKind::Class => lsp::SymbolKind::CLASS,
        SymbolKind::Enum => lsp::SymbolKind::ENUM,
        SymbolKind::Variant => lsp::SymbolKind::ENUM_MEMBER,
        SymbolKind::Trait | SymbolKind::Interface => lsp::SymbolKind::INTERFACE,
        SymbolKind::Impl => lsp::SymbolKind::OBJECT,
        SymbolKind::TypeAlias => lsp::SymbolKind::TYPE_PARAMETER,
        SymbolKind::Field => lsp::SymbolKind::FIELD,
        SymbolKind::Constant => lsp::SymbolKind::CONSTANT,
        SymbolKind::Variable => lsp::SymbolKind::VARIABLE,
        SymbolKind::Module => lsp::SymbolKind::MODULE,
    }
}

pub(crate) fn error(error: cairn_protocol::Error) -> jsonrpc::Error {
    let (code, message) = (error.kind.rpc_code().into(), error.full_text().into());
    jsonrpc::Error { code, message, data: Some(serde_json::json!(error)) }
}

pub(super) fn message_type(severity: EventSeverity) -> MessageType {
    match severity {
        EventSeverity::Debug | EventSeverity::Output => MessageType::LOG,
        EventSeverity::Info | EventSeverity::Success => MessageType::INFO,
        EventSeverity::Warning => MessageType::WARNING,
        EventSeverity::Error => MessageType::ERROR,
    }
}
