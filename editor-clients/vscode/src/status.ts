import * as vscode from "vscode";

import type { Daemons } from "./daemons";
import { count, inert } from "./messages";
import type { Status } from "./protocol";
import { latestOnly } from "./views/tree";

/** The status bar's item: the index, or the run while one needs watching. */
export function showStatus(daemons: Daemons): vscode.Disposable {
  const item = vscode.window.createStatusBarItem("cairn.status", vscode.StatusBarAlignment.Left);
  item.name = "Cairn";
  item.show();
  const refresh = latestOnly(async () => {
    draw(item, await daemons.current?.request("cairn/status", {}).catch(() => undefined));
  });
  return vscode.Disposable.from(item, daemons.onChange(refresh));
}

function draw(item: vscode.StatusBarItem, status: Status | undefined): void {
  const waiting = ["paused", "failed", "interrupted"].includes(status?.run?.state ?? "");
  item.backgroundColor = waiting ? new vscode.ThemeColor("statusBarItem.warningBackground") : undefined;
  item.command = status ? "workbench.view.extension.cairn" : "cairn.reconnect";
  if (!status) {
    item.text = "$(debug-disconnect) Cairn";
    item.tooltip = "Cairn is not running. Click to reconnect.";
    return;
  }
  const { index, run, model } = status;
  if (run && (waiting || run.state === "running")) {
    item.text = `$(${waiting ? "debug-pause" : "sync~spin"}) Cairn: ${run.state}, ${run.done}/${run.total}`;
  } else if (index.ready) {
    item.text = `$(${index.warnings.length ? "warning" : "layers"}) Cairn: ${count(index.files, "file")}`;
  } else {
    item.text = "$(sync~spin) Cairn: indexing";
  }
  const lines = [
    `Index: ${count(index.files, "file")}, ${count(index.symbols, "symbol")}`,
    ...index.warnings,
    `Model: ${model ?? "none"}`,
    ...(run ? [`${run.title}: ${run.state}`] : []),
  ];
  item.tooltip = inert(lines.join("\n"));
}
