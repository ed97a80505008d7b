import * as vscode from "vscode";

import type { Daemons } from "./daemons";
import { describe, failureOf } from "./messages";

/** Serves drafts, which live in the daemon's folder, as editable `cairn:` documents. */
export class Drafts implements vscode.FileSystemProvider {
  /** Never fires: the daemon changes an open draft through its editor. */
  readonly onDidChangeFile = new vscode.EventEmitter<vscode.FileChangeEvent[]>().event;
  /** VS Code rereads a file, or refuses to overwrite it, when its time has moved on. */
  private readonly seen = new Map<string, { text: string; mtime: number }>();

  constructor(private readonly daemons: Daemons) {}

  async stat(uri: vscode.Uri): Promise<vscode.FileStat> {
    if (!uri.path.endsWith(".md")) return { type: vscode.FileType.Directory, ctime: 0, mtime: 0, size: 0 };
    const { text, mtime } = await this.read(uri);
    return { type: vscode.FileType.File, ctime: 0, mtime, size: Buffer.byteLength(text) };
  }

  async readFile(uri: vscode.Uri): Promise<Uint8Array> {
    return Buffer.from((await this.read(uri)).text);
  }

  async writeFile(uri: vscode.Uri, content: Uint8Array): Promise<void> {
    const daemon = await this.daemons.require(uri);
    await daemon.request("cairn/writeDocument", { uri: uri.toString(), text: Buffer.from(content).toString() });
  }

  watch = (): vscode.Disposable => vscode.Disposable.from();
  readDirectory = (): [] => [];
  createDirectory = refuse;
  delete = refuse;
  rename = refuse;

  private async read(uri: vscode.Uri): Promise<{ text: string; mtime: number }> {
    const daemon = await this.daemons.require(uri);
    const key = uri.toString();
    const { text } = await daemon.request("cairn/readDocument", { uri: key }).catch((error: unknown) => {
      const missing = failureOf(error)?.kind === "not-found";
      throw missing ? vscode.FileSystemError.FileNotFound(uri) : vscode.FileSystemError.Unavailable(describe(error));
    });
    const earlier = this.seen.get(key);
    const latest = earlier?.text === text ? earlier : { text, mtime: Date.now() };
    this.seen.set(key, latest);
    return latest;
  }
}

export async function openPlan(uri: string): Promise<void> {
  await vscode.window.showTextDocument(vscode.Uri.parse(uri), { preview: false });
}

function refuse(): never {
  throw vscode.FileSystemError.NoPermissions("Use “Save to workspace” to turn a draft into an ordinary file.");
}
