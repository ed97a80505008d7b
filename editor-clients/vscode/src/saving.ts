import * as vscode from "vscode";

import type { Save, SavedText } from "./protocol";

/**
 * Answers `cairn/save`. It saves nothing if the document is no longer at `version`.
 *
 * VS Code does not report the origin of a change. So the text after the save is returned only if it is the text before
 * it, or that text with exactly the edits that the formatter returned. Any other change counts as the user's.
 */
export async function saveDocument({ uri, version }: Save): Promise<SavedText | null> {
  const document = await vscode.workspace.openTextDocument(vscode.Uri.parse(uri));
  const expectedVersion = version ?? document.version;
  const before = document.getText();
  const edits = await requestFormattingEdits(document);
  if (document.version !== expectedVersion) return null;
  const formatted = applyEdits(document, edits);
  await vscode.workspace.save(document.uri);
  const after = document.getText();
  return after === before || after === formatted ? { before, after } : null;
}

/** Returns the edits that format-on-save would make, without applying them. */
async function requestFormattingEdits(document: vscode.TextDocument): Promise<vscode.TextEdit[]> {
  const settings = vscode.workspace.getConfiguration("editor", document);
  if (!settings.get("formatOnSave")) return [];
  // A visible editor has the indentation that VS Code detected in the file.
  const options = vscode.window.visibleTextEditors.find((editor) => editor.document === document)?.options;
  const edits = await vscode.commands.executeCommand<vscode.TextEdit[] | undefined>(
    "vscode.executeFormatDocumentProvider",
    document.uri,
    {
      tabSize: options?.tabSize ?? settings.get("tabSize"),
      insertSpaces: options?.insertSpaces ?? settings.get("insertSpaces"),
    },
  );
  return edits ?? [];
}

/** Returns the text of `document` with `edits` applied. */
function applyEdits(document: vscode.TextDocument, edits: vscode.TextEdit[]): string {
  const lineEnding = document.eol === vscode.EndOfLine.CRLF ? "\r\n" : "\n";
  const text = document.getText();
  let result = "";
  let offset = 0;
  for (const { range, newText } of edits.toSorted((left, right) => left.range.start.compareTo(right.range.start))) {
    result += text.slice(offset, document.offsetAt(range.start)) + newText.replace(/\r?\n/g, lineEnding);
    offset = document.offsetAt(range.end);
  }
  return result + text.slice(offset);
}
