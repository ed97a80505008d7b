import { randomUUID } from "node:crypto";

import * as vscode from "vscode";

/**
 * Loads one of the bundled pages. `body` is always a constant: the page's script gets data by message and adds it
 * as text. The policy lets it load nothing else, so a model cannot make it fetch an address.
 */
export function loadPage(webview: vscode.Webview, extension: vscode.Uri, name: string, body: string): void {
  const folder = vscode.Uri.joinPath(extension, "dist");
  const asset = (suffix: string) => webview.asWebviewUri(vscode.Uri.joinPath(folder, name + suffix)).toString();
  const nonce = randomUUID();
  webview.options = { enableScripts: true, localResourceRoots: [folder] };
  webview.html = `<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src ${webview.cspSource}; script-src 'nonce-${nonce}'">
<link rel="stylesheet" href="${asset(".css")}">
</head>
<body>${body}<script nonce="${nonce}" src="${asset(".js")}"></script></body>
</html>`;
}
