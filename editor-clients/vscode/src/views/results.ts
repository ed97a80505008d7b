import * as vscode from "vscode";
import { CallHierarchyPrepareRequest } from "vscode-languageclient/node";

import type { Daemon } from "../daemon";
import { count, failureOf, inert } from "../messages";
import type { Link, Links, Place, Subject } from "../protocol";
import { type Row, Tree } from "./tree";

type Walk = "callers" | "callees";

const VIEW = "cairn.results";
const SEARCH_LIMIT = 40;

/** The tree that answers a search, or a question about callers, paths or impact. */
export class Results implements vscode.Disposable {
  private readonly tree = new Tree(VIEW);

  async search(daemon: Daemon): Promise<void> {
    const query = await vscode.window.showInputBox({ prompt: "Search by name, text or meaning", value: selection() });
    if (!query) return;
    const { results, notes } = await daemon.request("cairn/search", { query, limit: SEARCH_LIMIT });
    await this.show(
      `“${query}”`,
      results.map((place) => placeRow(daemon, place)),
      notes.join("\n"),
    );
  }

  walk(daemon: Daemon, walk: Walk): Promise<void> {
    return withSymbol(daemon, async (symbol) => {
      const links = await daemon.request(`cairn/${walk}`, { symbol });
      await this.show(`${walk} of ${links.symbol.qualified_name}`, linkRows(daemon, walk, links));
    });
  }

  paths(daemon: Daemon): Promise<void> {
    return withSymbol(daemon, async (to) => {
      const { target, paths, truncated } = await daemon.request("cairn/path", { to });
      const rows = paths.map((hops) => ({
        label: hops.map((hop) => hop.name).join(" → "),
        children: hops.map((hop) => placeRow(daemon, hop)),
      }));
      await this.show(`paths to ${target.qualified_name}`, rows, truncated ? "There may be more paths." : "");
    });
  }

  impactOfSymbol(daemon: Daemon): Promise<void> {
    return withSymbol(daemon, (symbol) => this.impact(daemon, { symbol }, symbol));
  }

  async impact(daemon: Daemon, subject: Subject, name: string): Promise<void> {
    const impact = await daemon.request("cairn/impact", { subject });
    const risks = impact.risks.map((it) => ({ ...it, qualified_name: `${it.name}: ${it.risk.replaceAll("_", " ")}` }));
    const rows = [
      ...impact.layers.flatMap((layer, depth) => group(daemon, depth ? `Layer ${depth + 1}` : "Direct uses", layer)),
      ...group(daemon, "Entry points", impact.entry_points),
      ...group(daemon, "Tests", impact.tests),
      ...group(daemon, "Likely to fail", risks),
      ...group(daemon, "Unresolved, may belong here", impact.unresolved),
    ];
    await this.show(`impact of ${name}`, rows, impact.truncated ? "Further layers are left out." : "");
  }

  dispose(): void {
    this.tree.dispose();
  }

  private async show(title: string, rows: Row[], note = ""): Promise<void> {
    this.tree.show(rows, title, rows.length ? note : `Nothing found. ${note}`);
    await vscode.commands.executeCommand(`${VIEW}.focus`);
  }
}

function selection(): string {
  const editor = vscode.window.activeTextEditor;
  if (!editor) return "";
  const { document, selection } = editor;
  const range = selection.isEmpty ? document.getWordRangeAtPosition(selection.active) : selection;
  return range ? document.getText(range) : "";
}

async function symbolAtCursor(daemon: Daemon): Promise<string | undefined> {
  const editor = vscode.window.activeTextEditor;
  if (editor?.document.uri.scheme !== "file") return undefined;
  const position = daemon.code2ProtocolConverter.asTextDocumentPositionParams(editor.document, editor.selection.active);
  const item = (await daemon.sendRequest(CallHierarchyPrepareRequest.type, position))?.[0];
  const file = item && daemon.pathOf(vscode.Uri.parse(item.uri));
  return file && `${file}:${item.selectionRange.start.line + 1}`;
}

/** Runs `query` on the symbol at the cursor, or on one that the user names or picks. */
async function withSymbol(daemon: Daemon, query: (symbol: string) => Promise<void>): Promise<void> {
  const symbol =
    (await symbolAtCursor(daemon)) ??
    (await vscode.window.showInputBox({ prompt: "A name, Type::name or FILE:LINE", value: selection() }));
  if (!symbol) return;
  try {
    await query(symbol);
  } catch (error) {
    const details = failureOf(error)?.details;
    if (!details || !("candidates" in details)) throw error;
    const items = details.candidates.map((candidate) => ({
      label: inert(candidate.qualified_name),
      description: `${candidate.file}:${candidate.line}`,
    }));
    const picked = await vscode.window.showQuickPick(items, { title: "Which one?" });
    if (picked) await query(picked.description);
  }
}

function linkRows(daemon: Daemon, walk: Walk, links: Links): Row[] {
  const rows = links.results.map((link): Row => {
    const { symbol } = link;
    if (!symbol) return placeRow(daemon, link);
    const children = async () => linkRows(daemon, walk, await daemon.request(`cairn/${walk}`, { symbol }));
    return { ...placeRow(daemon, link), children };
  });
  return [...rows, ...group(daemon, "Unresolved, may belong here", links.unresolved)];
}

function group(daemon: Daemon, label: string, places: Place[]): Row[] {
  const children = places.map((place) => placeRow(daemon, place));
  return children.length ? [{ label, description: count(children.length, "place"), children }] : [];
}

const KIND_ICONS: Record<string, string> = {
  variant: "enum-member",
  trait: "interface",
  impl: "object",
  type_alias: "type-parameter",
  macro: "function",
};

function placeRow(daemon: Daemon, place: Place | Link): Row {
  const doubt = "confidence" in place && place.confidence !== "certain" ? `${place.confidence} · ` : "";
  return {
    label: place.qualified_name,
    description: `${doubt}${place.file}:${place.line}`,
    tooltip: place.text,
    iconPath: new vscode.ThemeIcon(place.kind ? `symbol-${KIND_ICONS[place.kind] ?? place.kind}` : "symbol-text"),
    command: daemon.opener(place),
  };
}
