import * as vscode from "vscode";

import type { Daemon } from "../daemon";
import { report } from "../messages";
import { loadPage } from "../page";
import type { FromPage, ToPage } from "./wire";

const BODY = `<header><nav id="path"></nav><span id="legend"></span></header><main id="picture"></main>`;

/** Opens the picture of the workspace's modules. */
export function showMap(daemon: Daemon, extension: vscode.Uri): void {
  const { webview } = vscode.window.createWebviewPanel("cairn.map", "Module Map", vscode.ViewColumn.Active, {
    retainContextWhenHidden: true,
  });
  const visit = async ({ path }: FromPage) => {
    const uri = daemon.uriOf(path);
    if ((await vscode.workspace.fs.stat(uri)).type & vscode.FileType.Directory) {
      await webview.postMessage({ path, ...(await daemon.request("cairn/map", { path })) } satisfies ToPage);
    } else {
      await vscode.window.showTextDocument(uri);
    }
  };
  webview.onDidReceiveMessage((message: FromPage) => visit(message).catch(report));
  loadPage(webview, extension, "map", BODY);
}
