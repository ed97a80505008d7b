import * as vscode from "vscode";

import { opener } from "../daemon";
import type { Daemons } from "../daemons";
import type { Goal, GoalTree } from "../protocol";
import { latestOnly, type Row, stateIcon, Tree } from "./tree";

/** The goal tree of the plan that was last looked at or started. */
export class Goals {
  /** The plan that commands without an argument act on. */
  plan: GoalTree | undefined;
  /** What to show next, if it turns out to be a plan. */
  private candidate: string | undefined;
  private readonly tree = new Tree("cairn.goals");
  private readonly refresh = latestOnly(() => this.load());

  constructor(
    private readonly daemons: Daemons,
    context: vscode.ExtensionContext,
  ) {
    const consider = (document: vscode.TextDocument | undefined) => {
      if (document?.languageId === "markdown") this.follow(document.uri.toString());
    };
    context.subscriptions.push(
      this.tree,
      daemons.onChange(this.refresh),
      daemons.onEvent(([daemon, event]) => {
        if (event.event === "plan_started" && event.path) this.follow(daemon.uriOf(event.path).toString());
      }),
      vscode.window.onDidChangeActiveTextEditor((editor) => {
        consider(editor?.document);
      }),
      vscode.workspace.onDidChangeTextDocument(({ document }) => {
        if (document === vscode.window.activeTextEditor?.document) consider(document);
      }),
    );
    consider(vscode.window.activeTextEditor?.document);
  }

  private follow(uri: string): void {
    this.candidate = uri;
    this.refresh();
  }

  private async load(): Promise<void> {
    const candidate = this.candidate;
    this.candidate = undefined;
    this.plan = (candidate ? await this.read(candidate) : undefined) ?? (await this.read(this.plan?.uri));
    const { plan } = this;
    this.tree.show(plan?.nodes.map((goal) => rowOf(plan, goal)) ?? [], plan?.status ?? "", plan?.title);
    await vscode.commands.executeCommand("setContext", "cairn.plan", plan && (plan.status ?? "new"));
    await vscode.commands.executeCommand("setContext", "cairn.planUris", plan ? [vscode.Uri.parse(plan.uri)] : []);
  }

  /** Most Markdown files are no plan, and a draft may have been saved or rejected, so failure is ordinary here. */
  private async read(uri: string | undefined): Promise<GoalTree | undefined> {
    const plan = await this.daemons
      .require(uri ? vscode.Uri.parse(uri) : undefined)
      .then((daemon) => daemon.request("cairn/showPlan", { plan: uri ?? null }))
      .catch(() => undefined);
    return plan?.nodes.length ? plan : undefined;
  }
}

function rowOf(plan: GoalTree, goal: Goal): Row {
  const notes = [
    goal.kind === "phase" && `${goal.done}/${goal.total}`,
    goal.state !== "pending" && goal.state,
    goal.kind === "flexible" && "flexible",
    goal.gate && "gate",
    goal.risk !== "low" && `${goal.risk} risk`,
  ];
  return {
    id: `${plan.uri}#${goal.line}`,
    label: `${goal.id} ${goal.title}`,
    description: notes.filter(Boolean).join(" · "),
    tooltip: [goal.title, ...goal.actions, ...(goal.gate ? [`Pauses first: ${goal.gate}`] : [])].join("\n"),
    iconPath: stateIcon(goal.state),
    contextValue: `step-${goal.state}`,
    command: opener(vscode.Uri.parse(plan.uri), goal.line),
    target: { plan: plan.uri, step: goal.id },
    children: goal.children.map((child) => rowOf(plan, child)),
  };
}
