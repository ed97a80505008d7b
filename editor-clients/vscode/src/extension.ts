import * as vscode from "vscode";

import { TASK_VIEW, TaskView } from "./chat/view";
import { registerCommands } from "./commands";
import { DRAFT_SCHEME } from "./daemon";
import { Daemons } from "./daemons";
import { DIFF_SCHEME, Diffs } from "./diffs";
import { Drafts } from "./drafts";
import { showStatus } from "./status";
import { formatEvent } from "./transcript";
import { showCheckpoints } from "./views/checkpoints";
import { Goals } from "./views/goals";
import { Results } from "./views/results";

let active: Daemons | undefined;

/** The manifest keeps VS Code from calling this in a workspace that the user has not trusted. */
export async function activate(context: vscode.ExtensionContext): Promise<void> {
  const daemons = (active = new Daemons(context));
  const started = daemons.restart();
  const diffs = new Diffs();
  const drafts = new Drafts(daemons);
  const results = new Results();
  const task = new TaskView(context, daemons, diffs);
  const goals = new Goals(daemons, context);
  const output = vscode.window.createOutputChannel("Cairn Run");

  context.subscriptions.push(
    results,
    output,
    showStatus(daemons),
    showCheckpoints(daemons),
    daemons.onEvent(([, event]) => {
      if (event.run !== undefined) output.append(formatEvent(event));
    }),
    vscode.workspace.registerFileSystemProvider(DRAFT_SCHEME, drafts, { isCaseSensitive: true }),
    vscode.workspace.registerTextDocumentContentProvider(DIFF_SCHEME, diffs),
    vscode.window.registerWebviewViewProvider(TASK_VIEW, task, { webviewOptions: { retainContextWhenHidden: true } }),
  );
  registerCommands({ context, daemons, task, goals, results, diffs, output });
  await started;
}

export async function deactivate(): Promise<void> {
  await active?.stop();
}
