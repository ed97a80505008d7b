import * as vscode from "vscode";

import { type Daemon, execute } from "../daemon";
import type { Daemons } from "../daemons";
import type { Diffs } from "../diffs";
import { openPlan } from "../drafts";
import { count, describe, report } from "../messages";
import { loadPage } from "../page";
import type { ConversationMode, Event, Product } from "../protocol";
import type { FromPage, ToPage } from "./wire";

export const TASK_VIEW = "cairn.task";

const SHOWN_AS_CARDS = ["ask_user", "submit_plan"];

const BODY = `<main id="log" aria-live="polite"></main>
<form id="form">
  <div id="modes" role="radiogroup" aria-label="Mode"></div>
  <textarea id="input" rows="2" aria-label="Task"></textarea>
  <footer><span id="promise"></span><button id="send">Send</button></footer>
</form>`;

/** Where the user types a task or a question, and reads what comes of it. */
export class TaskView implements vscode.WebviewViewProvider {
  private webview: vscode.Webview | undefined;
  /** Everything the page was told, so that it can be drawn again when the view is moved or reopened. */
  private history: ToPage[] = [];
  private conversation: { daemon: Daemon; id: number | undefined } | undefined;
  private turn: vscode.CancellationTokenSource | undefined;
  private reply: ((text: string | null) => void) | undefined;
  private mode: ConversationMode = "auto";
  private readonly badge = vscode.window.createStatusBarItem("cairn.mode", vscode.StatusBarAlignment.Left);

  constructor(
    private readonly context: vscode.ExtensionContext,
    private readonly daemons: Daemons,
    private readonly diffs: Diffs,
  ) {
    Object.assign(this.badge, {
      name: "Cairn Plan Mode",
      text: "$(checklist) Plan mode",
      command: "cairn.togglePlanMode",
    });
    context.subscriptions.push(
      this.badge,
      daemons.onCreate((daemon) => {
        this.answerQuestionsOf(daemon);
      }),
      daemons.onEvent(([daemon, event]) => {
        // Plan mode promises no writes, so it ends when a run begins.
        if (event.event === "plan_started" && this.mode === "plan") this.setMode("auto");
        if (this.turn && daemon === this.conversation?.daemon && (event.run === undefined || isWarning(event))) {
          this.showEvent(event);
        }
      }),
    );
  }

  resolveWebviewView(view: vscode.WebviewView): void {
    loadPage(view.webview, this.context.extensionUri, "chat", BODY);
    view.webview.onDidReceiveMessage((message: FromPage) => this.receive(view.webview, message).catch(report));
    view.onDidDispose(() => (this.webview = undefined));
  }

  togglePlanMode(): Promise<void> {
    return this.open(this.mode === "plan" ? "auto" : "plan");
  }

  /** Shows the input in a mode. With `text`, sends that at once. */
  async open(mode: ConversationMode, text?: string, plan?: string): Promise<void> {
    await this.focus();
    this.setMode(mode);
    if (text) await this.converse(text, plan);
  }

  /** A cited brief from the index alone. */
  async explore(question: string): Promise<void> {
    await this.focus();
    await this.takeTurn(question, async ({ daemon }, token) => {
      this.post({ type: "answer", text: (await daemon.request("cairn/explore", { question }, token)).text });
    });
  }

  clear(): void {
    if (this.turn) throw new Error("Cairn is still working. Stop it first.");
    this.conversation = undefined;
    this.history = [];
    this.post({ type: "clear" });
  }

  private async focus(): Promise<void> {
    await vscode.commands.executeCommand(`${TASK_VIEW}.focus`);
  }

  private setMode(mode: ConversationMode): void {
    this.mode = mode;
    if (mode === "plan") this.badge.show();
    else this.badge.hide();
    void this.webview?.postMessage({ type: "mode", mode });
  }

  private post(message: ToPage): void {
    this.history.push(message);
    void this.webview?.postMessage(message);
  }

  private async receive(webview: vscode.Webview, message: FromPage): Promise<void> {
    switch (message.type) {
      case "ready":
        this.webview = webview;
        for (const earlier of this.history) void webview.postMessage(earlier);
        this.setMode(this.mode);
        break;
      case "mode":
        this.setMode(message.mode);
        break;
      case "submit":
        return this.converse(message.text);
      case "reply":
        this.reply?.(message.text);
        break;
      case "cancel":
        this.turn?.cancel();
        break;
      case "openPlace": {
        const daemon = this.conversation?.daemon;
        if (daemon?.pathOf(daemon.uriOf(message.place.file))) await execute(daemon.opener(message.place));
        break;
      }
      case "openPlan":
        await openPlan(message.uri);
    }
  }

  private converse(text: string, plan?: string): Promise<void> {
    return this.takeTurn(text, async (conversation, token) => {
      const request = {
        text,
        mode: this.mode,
        conversation: conversation.id ?? null,
        plan: plan ?? null,
        interactive: true,
      } as const;
      const reply = await conversation.daemon.request("cairn/converse", request, token);
      conversation.id = reply.conversation;
      await this.showProduct(reply.outcome);
    });
  }

  private async takeTurn(
    text: string,
    work: (conversation: NonNullable<typeof this.conversation>, token: vscode.CancellationToken) => Promise<void>,
  ): Promise<void> {
    if (this.turn) throw new Error("Cairn is still working. Wait for it, or stop it first.");
    const turn = (this.turn = new vscode.CancellationTokenSource());
    this.post({ type: "begin", text });
    try {
      const daemon = await this.daemons.require();
      if (this.conversation?.daemon !== daemon) this.conversation = { daemon, id: undefined };
      await work(this.conversation, turn.token);
    } catch (error) {
      this.post(
        turn.token.isCancellationRequested
          ? { type: "note", text: "Stopped." }
          : { type: "error", text: describe(error) },
      );
    } finally {
      this.reply?.(null);
      this.turn = undefined;
      this.post({ type: "end" });
    }
  }

  private showEvent(event: Event): void {
    const { severity, text } = event;
    const hasCard = event.event === "tool_used" && !event.refused && SHOWN_AS_CARDS.includes(event.tool);
    if (severity === "debug" || hasCard) return;
    this.post({ type: severity === "output" ? "text" : severity === "info" ? "activity" : "note", text });
  }

  private async showProduct(product: Product): Promise<void> {
    if (product.kind === "answer") {
      this.post({ type: "answer", text: product.text });
    } else if (product.kind === "edit") {
      const made = `Changed ${count(product.files.length, "file")}. Checkpoints can revert it.`;
      this.post({ type: "note", text: product.run ? made : "Nothing was changed." });
    } else {
      const changes = product.changes
        .filter((step) => step.status !== "same")
        .map((step) => `Step ${step.id} ${step.status}.`);
      const outline = product.outline ? ["No model is set up, so this is an outline from the index."] : [];
      const text = [...outline, ...changes, "Read it, edit it, then approve it."].join(" ");
      this.post({ type: "plan", uri: product.uri, title: product.title, text });
      await openPlan(product.uri);
    }
  }

  private answerQuestionsOf(daemon: Daemon): void {
    daemon.onQuestion("cairn/question", async ({ question, options }) => ({
      answer: await this.ask(question, options, true),
    }));
    daemon.onQuestion("cairn/reviewEdit", async ({ summary, files }) => {
      await this.diffs.show(daemon, "Proposed edit", files);
      this.post({ type: "answer", text: summary });
      return (await this.ask("Make this edit?", ["Apply", "Discard"], false)) === "Apply";
    });
  }

  private async ask(text: string, options: string[], other: boolean): Promise<string | null> {
    await this.focus();
    this.reply?.(null);
    return new Promise((resolve) => {
      this.reply = resolve;
      this.post({ type: "question", text, options, other });
    });
  }
}

/** The run of a direct edit has no plan to show its warnings beside. */
function isWarning({ severity }: Event): boolean {
  return severity === "warning" || severity === "error";
}
