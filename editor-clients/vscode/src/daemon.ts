import * as path from "node:path";

import * as vscode from "vscode";
import * as lsp from "vscode-languageclient/node";

import { inert, notify } from "./messages";
import type { Location, Questions, Requests } from "./protocol";
import { saveDocument } from "./saving";

export const DRAFT_SCHEME = "cairn";

/**
 * The extension registers commands itself, once for all folders. VS Code uses a single call hierarchy provider,
 * which should remain the language's own.
 */
const LEFT_OUT: string[] = [lsp.ExecuteCommandRequest.method, lsp.CallHierarchyPrepareRequest.method];

interface Identity {
  workspace_id: string;
  root: string;
}

/** The connection to one workspace's daemon. */
export class Daemon extends lsp.LanguageClient {
  constructor(
    executable: lsp.Executable,
    folder: vscode.WorkspaceFolder,
    outputChannel: vscode.LogOutputChannel,
    ownerOf: (uri: vscode.Uri) => Daemon | undefined,
  ) {
    super("cairn", "Cairn", executable, {
      // A step may edit a file of any language, so the daemon must know of every open buffer.
      documentSelector: [{ scheme: "file" }, { scheme: DRAFT_SCHEME }],
      workspaceFolder: folder,
      initializationOptions: { virtual_documents: true, save: vscode.workspace.getConfiguration("cairn").get("save") },
      outputChannel,
      revealOutputChannelOn: lsp.RevealOutputChannelOn.Never,
      // With several folders every daemon hears of every document, and only its own may speak about it.
      middleware: {
        provideCodeLenses: (document, token, next) => (ownerOf(document.uri) === this ? next(document, token) : []),
        provideCodeActions: (document, range, context, token, next) =>
          ownerOf(document.uri) === this ? next(document, range, context, token) : [],
        provideCompletionItem: (document, position, context, token, next) =>
          ownerOf(document.uri) === this ? next(document, position, context, token) : [],
        provideHover: (document, position, token, next) =>
          ownerOf(document.uri) === this ? next(document, position, token) : undefined,
        provideDocumentLinks: (document, token, next) => (ownerOf(document.uri) === this ? next(document, token) : []),
        handleDiagnostics: (uri, diagnostics, next) => {
          next(uri, ownerOf(uri) === this ? diagnostics : []);
        },
        handleWorkDoneProgress: (token, progress, next) => {
          if (progress.kind === "begin") progress.title = inert(progress.title);
          progress.message &&= inert(progress.message);
          next(token, progress);
        },
      },
    });
    this.onNotification(lsp.ShowMessageNotification.type, ({ type, message }) => void notify(type, message));
    this.onRequest(lsp.ShowMessageRequest.type, async ({ type, message, actions = [] }) => {
      const chosen = await notify(type, message, ...actions.map((action) => action.title));
      return actions.find((action) => action.title === chosen) ?? null;
    });
    this.onQuestion("cairn/save", saveDocument);
    this.onQuestion("cairn/permit", async ({ title, detail }) => {
      const options = { modal: true, detail: inert(detail) };
      // The first button takes the focus, and with it the next space that the user was about to type.
      return (await vscode.window.showWarningMessage(inert(title), options, "Refuse", "Allow")) === "Allow";
    });
  }

  override registerFeature(feature: lsp.StaticFeature | lsp.DynamicFeature<unknown>): void {
    if (!("registrationType" in feature && LEFT_OUT.includes(feature.registrationType.method))) {
      super.registerFeature(feature);
    }
  }

  /** Absent until the client has started, and for a folder that cairn does not serve, such as the home folder. */
  get identity(): Identity | undefined {
    return (this.initializeResult?.capabilities.experimental as { cairn?: Identity } | undefined)?.cairn;
  }

  get commands(): string[] {
    return this.initializeResult?.capabilities.executeCommandProvider?.commands ?? [];
  }

  onQuestion<M extends keyof Questions>(
    method: M,
    handler: (params: Questions[M]["params"]) => Promise<Questions[M]["result"]>,
  ): void {
    this.onRequest<unknown, void>(method, handler);
  }

  request<M extends keyof Requests>(
    method: M,
    params: Requests[M]["params"],
    token?: vscode.CancellationToken,
  ): Promise<Requests[M]["result"]> {
    return token ? this.sendRequest(method, params, token) : this.sendRequest(method, params);
  }

  /** The URI of a path that is absolute or starts at the workspace's root. */
  uriOf(file: string): vscode.Uri {
    return vscode.Uri.file(path.resolve(this.identity?.root ?? "", file));
  }

  /** The path from the workspace's root, if the file is inside it. */
  pathOf(uri: vscode.Uri): string | undefined {
    const relative = path.relative(this.identity?.root ?? "", uri.fsPath).split(path.sep);
    return uri.scheme === "file" && relative[0] !== ".." ? relative.join("/") : undefined;
  }

  /** Returns a command that opens `location`. */
  opener(location: Location & { column?: number }): vscode.Command {
    return opener(this.uriOf(location.file), location.line, location.column);
  }
}

export function opener(uri: vscode.Uri, line: number, column = 1): vscode.Command {
  const position = new vscode.Position(Math.max(line - 1, 0), column - 1);
  return {
    title: "Open",
    command: "vscode.open",
    arguments: [uri, { selection: new vscode.Range(position, position) }],
  };
}

export async function execute({ command, arguments: values = [] }: vscode.Command): Promise<void> {
  await vscode.commands.executeCommand(command, ...(values as unknown[]));
}
