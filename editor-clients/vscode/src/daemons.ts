import * as vscode from "vscode";
import { MessageType } from "vscode-languageclient/node";

import { Daemon, DRAFT_SCHEME } from "./daemon";
import { launcher } from "./launch";
import { describe, notify } from "./messages";
import type { Event } from "./protocol";

/** The daemons of this window's folders, and which of them the user is working in. */
export class Daemons {
  private running: Daemon[] = [];
  private focused: Daemon | undefined;
  private ready = Promise.resolve();
  private readonly log = vscode.window.createOutputChannel("Cairn", { log: true });

  private readonly created = new vscode.EventEmitter<Daemon>();
  private readonly changed = new vscode.EventEmitter<void>();
  private readonly events = new vscode.EventEmitter<[Daemon, Event]>();
  /** Fires before a client starts, which is the time to add handlers. */
  readonly onCreate = this.created.event;
  /** Fires when the current daemon is another, or its index or run has changed. */
  readonly onChange = this.changed.event;
  readonly onEvent = this.events.event;

  constructor(private readonly context: vscode.ExtensionContext) {
    context.subscriptions.push(
      this.log,
      vscode.workspace.onDidChangeWorkspaceFolders(() => this.restart()),
      vscode.workspace.onDidChangeConfiguration((change) => change.affectsConfiguration("cairn") && this.restart()),
      vscode.window.onDidChangeActiveTextEditor((editor) => {
        const owner = editor && this.containing(editor.document.uri);
        if (!owner || owner === this.focused) return;
        this.focused = owner;
        this.changed.fire();
      }),
    );
  }

  get current(): Daemon | undefined {
    return this.focused ?? this.running[0];
  }

  /** The daemon for a document, or the current one, once it has started. */
  async require(uri?: vscode.Uri): Promise<Daemon> {
    await this.ready;
    const daemon = (uri && this.containing(uri)) ?? this.current;
    if (!daemon) throw new Error("Cairn is not running. Open a project's folder, or run “Cairn: Reconnect”.");
    return daemon;
  }

  restart(): Promise<void> {
    this.ready = this.ready.then(async () => {
      await this.stop();
      for (const folder of vscode.workspace.workspaceFolders ?? []) await this.start(folder).catch(offerSettings);
      this.changed.fire();
    });
    return this.ready;
  }

  async stop(): Promise<void> {
    const stopping = this.running.splice(0);
    this.focused = undefined;
    await Promise.allSettled(stopping.map((daemon) => daemon.dispose()));
  }

  private async start(folder: vscode.WorkspaceFolder): Promise<void> {
    const ownerOf = (uri: vscode.Uri) => this.containing(uri) ?? this.current ?? daemon;
    const daemon: Daemon = new Daemon(await launcher(this.context), folder, this.log, ownerOf);
    daemon.onNotification("cairn/statusChanged", () => {
      this.changed.fire();
    });
    daemon.onNotification("cairn/event", (event: Event) => {
      this.events.fire([daemon, event]);
      if (/^(step_|plan_|paused)/.test(event.event)) this.changed.fire();
    });
    this.created.fire(daemon);
    await daemon.start();
    // Two folders of one repository share a daemon, which would send each edit to both clients.
    const id = daemon.identity?.workspace_id;
    if (id && !this.running.some((other) => other.identity?.workspace_id === id)) this.running.push(daemon);
    else await daemon.dispose();
  }

  private containing(uri: vscode.Uri): Daemon | undefined {
    if (uri.scheme === DRAFT_SCHEME) return this.running.find((it) => it.identity?.workspace_id === uri.authority);
    const depth = (daemon: Daemon) => daemon.pathOf(uri)?.length ?? Infinity;
    return this.running.filter((daemon) => depth(daemon) < Infinity).sort((a, b) => depth(a) - depth(b))[0];
  }
}

function offerSettings(error: unknown): void {
  void notify(MessageType.Error, describe(error), "Open Settings").then(
    (chosen) => chosen && vscode.commands.executeCommand("workbench.action.openSettings", "cairn.path"),
  );
}
