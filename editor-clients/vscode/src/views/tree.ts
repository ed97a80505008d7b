import { isDeepStrictEqual } from "node:util";

import * as vscode from "vscode";

import { inert } from "../messages";
import type { RunStatus, StepState } from "../protocol";
import type { Target } from "../target";

/** A row of any of the trees. Its inline buttons get it as their argument, and act on its `target`. */
export interface Row extends Pick<vscode.TreeItem, keyof vscode.TreeItem> {
  target?: Target;
  /** A function is called when the row is first expanded. */
  children?: Row[] | (() => Promise<Row[]>);
}

export class Tree implements vscode.TreeDataProvider<Row>, vscode.Disposable {
  private rows: Row[] = [];
  private readonly changed = new vscode.EventEmitter<undefined>();
  readonly onDidChangeTreeData = this.changed.event;
  private readonly view: vscode.TreeView<Row>;

  constructor(id: string) {
    this.view = vscode.window.createTreeView(id, { treeDataProvider: this });
  }

  show(rows: Row[], description = "", message = ""): void {
    this.view.description = description;
    this.view.message = inert(message);
    // A button pressed while its tree is drawn anew loses its row, so that is done only for a change.
    if (isDeepStrictEqual(rows, this.rows)) return;
    this.rows = rows;
    this.changed.fire(undefined);
  }

  getTreeItem(row: Row): vscode.TreeItem {
    const { Collapsed, Expanded, None } = vscode.TreeItemCollapsibleState;
    const natural = typeof row.children === "function" ? Collapsed : row.children?.length ? Expanded : None;
    return Object.assign(new vscode.TreeItem("", natural), { label: undefined }, row);
  }

  getChildren(row?: Row): Row[] | Promise<Row[]> {
    const children = row ? (row.children ?? []) : this.rows;
    return typeof children === "function" ? children() : children;
  }

  dispose(): void {
    this.view.dispose();
  }
}

const STATE_ICONS: Record<StepState | RunStatus, [icon: string, colour?: string]> = {
  pending: ["circle-large-outline"],
  running: ["sync~spin", "charts.blue"],
  paused: ["debug-pause", "charts.yellow"],
  interrupted: ["debug-pause", "charts.yellow"],
  unsaved: ["circle-large-filled", "charts.yellow"],
  discarded: ["warning", "charts.yellow"],
  done: ["pass-filled", "testing.iconPassed"],
  failed: ["error", "testing.iconFailed"],
  cancelled: ["circle-slash"],
  skipped: ["debug-step-over"],
  reverted: ["discard"],
};

export function stateIcon(state: StepState | RunStatus): vscode.ThemeIcon {
  const [icon, colour] = STATE_ICONS[state];
  return new vscode.ThemeIcon(icon, colour ? new vscode.ThemeColor(colour) : undefined);
}

/** Runs `work` one call at a time. Calls made meanwhile become a single further one. */
export function latestOnly(work: () => Promise<void>): () => void {
  let last = Promise.resolve();
  let queued = false;
  return () => {
    if (queued) return;
    queued = true;
    last = last
      .then(() => {
        queued = false;
        return work();
      })
      .catch(console.error);
  };
}
