// Stands in for rustfmt: leaves one space after each `=`.
const vscode = require("vscode");

const MARKER = " // delete during save";

exports.activate = () => {
  // Like the user's forward Delete during a save, this is one change that moves no cursor.
  vscode.workspace.onWillSaveTextDocument((event) => {
    const { document } = event;
    const index = document.getText().indexOf(MARKER);
    if (index < 0) return;
    const range = new vscode.Range(document.positionAt(index), document.positionAt(index + MARKER.length));
    event.waitUntil(Promise.resolve([vscode.TextEdit.delete(range)]));
  });
  vscode.languages.registerDocumentFormattingEditProvider("rust", {
    provideDocumentFormattingEdits: (document) =>
      [...document.getText().matchAll(/= {2,}/g)].map(({ index, 0: match }) =>
        vscode.TextEdit.replace(
          new vscode.Range(document.positionAt(index), document.positionAt(index + match.length)),
          "= ",
        ),
      ),
  });
};
