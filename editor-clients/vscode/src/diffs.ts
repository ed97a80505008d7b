import * as vscode from "vscode";
import { MessageType } from "vscode-languageclient/node";

import type { Daemon } from "./daemon";
import { notify } from "./messages";
import type { FileDiff } from "./protocol";
import type { Target } from "./target";

export const DIFF_SCHEME = "cairn-diff";

/** Shows changes in VS Code's own diff editor. */
export class Diffs implements vscode.TextDocumentContentProvider {
  private readonly texts = new Map<string, string>();
  private serial = 0;

  provideTextDocumentContent(uri: vscode.Uri): string | undefined {
    return this.texts.get(uri.toString());
  }

  /** What a step changed or, if it has not run, would change. */
  async showStep(daemon: Daemon, target: Target, only?: string): Promise<void> {
    const { steps } = await daemon.request("cairn/diff", {
      run: target.plan ?? null,
      step: target.step ?? null,
      texts: true,
    });
    const files = steps.flatMap((step) => step.files).filter((file) => !only || file.path === only);
    const subject = target.step ? `Step ${target.step}` : "All steps";
    await this.show(daemon, steps.some((step) => step.preview) ? `${subject} (preview)` : subject, files);
  }

  async show(daemon: Daemon, title: string, files: FileDiff[]): Promise<void> {
    this.forgetClosed();
    const pairs = files.map((file) => {
      const before = this.hold(file.old_path ?? file.path, file.before ?? "");
      return [daemon.uriOf(file.path), before, this.hold(file.path, file.after ?? file.note ?? "")] as const;
    });
    const [first] = pairs;
    if (!first) {
      void notify(MessageType.Info, `${title}: there are no changes to show.`);
    } else if (pairs.length === 1) {
      await vscode.commands.executeCommand("vscode.diff", first[1], first[2], `${title}: ${first[2].path.slice(1)}`);
    } else {
      await vscode.commands.executeCommand("vscode.changes", title, pairs);
    }
  }

  private hold(path: string, text: string): vscode.Uri {
    const uri = vscode.Uri.from({ scheme: DIFF_SCHEME, path: `/${path}`, query: String(this.serial++) });
    this.texts.set(uri.toString(), text);
    return uri;
  }

  private forgetClosed(): void {
    if (!vscode.workspace.textDocuments.some((document) => document.uri.scheme === DIFF_SCHEME)) this.texts.clear();
  }
}
