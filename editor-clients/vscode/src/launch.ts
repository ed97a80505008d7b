import { existsSync } from "node:fs";
import { homedir } from "node:os";
import * as path from "node:path";

import * as vscode from "vscode";
import type { Executable } from "vscode-languageclient/node";

export const API_KEY = "cairn.apiKey";
const BINARY = process.platform === "win32" ? "cairn.exe" : "cairn";

/** How to start `cairn lsp`. Every setting read here is machine-scoped, so a workspace cannot choose it. */
export async function launcher(context: vscode.ExtensionContext): Promise<Executable> {
  const settings = vscode.workspace.getConfiguration("cairn");
  const chosen = {
    CAIRN_PROVIDER: settings.get<string>("provider"),
    CAIRN_MODEL: settings.get<string>("model"),
    CAIRN_BASE_URL: settings.get<string>("baseUrl"),
    CAIRN_API_KEY: await context.secrets.get(API_KEY),
  };
  const env = { ...process.env, ...Object.fromEntries(Object.entries(chosen).filter(([, value]) => value)) };
  return { command: findBinary(context, settings.get<string>("path")), args: ["lsp"], options: { env } };
}

function findBinary(context: vscode.ExtensionContext, configured: string | undefined): string {
  const folders = [
    context.asAbsolutePath("bin"),
    ...(process.env["PATH"] ?? "").split(path.delimiter),
    path.join(homedir(), ".cargo", "bin"),
  ];
  const candidates = configured
    ? [configured.replace(/^~(?=[/\\])/, homedir)]
    : folders.map((folder) => path.join(folder, BINARY));
  // A relative path would be looked up in the workspace.
  const found = candidates.find((candidate) => path.isAbsolute(candidate) && existsSync(candidate));
  if (found) return found;
  throw new Error(
    configured
      ? `The setting cairn.path must be the absolute path of the cairn program, but is "${configured}".`
      : "The cairn program was not found. Put it on PATH, or give its path in the setting cairn.path.",
  );
}
