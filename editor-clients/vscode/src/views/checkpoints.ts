import * as vscode from "vscode";

import type { Daemon } from "../daemon";
import type { Daemons } from "../daemons";
import type { RunView, StepView } from "../protocol";
import { latestOnly, type Row, stateIcon, Tree } from "./tree";

/** The timeline: each run, the latest first, with the steps that have a checkpoint and their files. */
export function showCheckpoints(daemons: Daemons): vscode.Disposable {
  const tree = new Tree("cairn.checkpoints");
  const refresh = latestOnly(async () => {
    const daemon = daemons.current;
    const log = await daemon?.request("cairn/log", { all: true });
    tree.show(daemon && log ? log.runs.map((run, age) => runRow(daemon, run, age === 0)) : []);
  });
  return vscode.Disposable.from(tree, daemons.onChange(refresh));
}

function runRow(daemon: Daemon, run: RunView, isLatest: boolean): Row {
  const { Collapsed, Expanded } = vscode.TreeItemCollapsibleState;
  return {
    id: `${run.run}`,
    label: run.title,
    description: `${run.status} · ${when(run.started)}`,
    iconPath: stateIcon(run.status),
    contextValue: `run-${run.status}`,
    collapsibleState: isLatest ? Expanded : Collapsed,
    target: { plan: `${run.run}` },
    children: run.steps.filter((step) => step.state !== "pending").map((step) => stepRow(daemon, run, step)),
  };
}

function stepRow(daemon: Daemon, { run }: RunView, step: StepView): Row {
  const target = { plan: `${run}`, step: step.id };
  const { Collapsed, None } = vscode.TreeItemCollapsibleState;
  return {
    id: `${run}/${step.id}`,
    label: `${step.id} ${step.title}`,
    description: step.time ? `${step.state} · ${when(step.time)}` : step.state,
    tooltip: [step.message ?? step.title, ...step.strays.map((path) => `${path} (stray)`)].join("\n"),
    iconPath: stateIcon(step.state),
    contextValue: step.files.length ? "checkpoint" : "",
    collapsibleState: step.files.length ? Collapsed : None,
    target,
    children: step.files.map((file) => ({
      resourceUri: daemon.uriOf(file),
      description: true,
      command: { title: "Show Diff", command: "cairn.showDiff", arguments: [target, file] },
    })),
  };
}

function when(time: string): string {
  const date = new Date(time);
  const isToday = date.toDateString() === new Date().toDateString();
  return date.toLocaleString(vscode.env.language, { timeStyle: "short", ...(isToday ? {} : { dateStyle: "medium" }) });
}
