import * as vscode from "vscode";
import { ExecuteCommandRequest, MessageType } from "vscode-languageclient/node";

import type { TaskView } from "./chat/view";
import type { Daemon } from "./daemon";
import type { Daemons } from "./daemons";
import type { Diffs } from "./diffs";
import { openPlan } from "./drafts";
import { API_KEY } from "./launch";
import { showMap } from "./map/panel";
import { count, inert, notify, report } from "./messages";
import type { Target } from "./target";
import type { Goals } from "./views/goals";
import type { Results } from "./views/results";
import type { Row } from "./views/tree";

export interface Parts {
  context: vscode.ExtensionContext;
  daemons: Daemons;
  task: TaskView;
  goals: Goals;
  results: Results;
  diffs: Diffs;
  output: vscode.OutputChannel;
}

/** A lens passes a target, a tree its row, an editor's title bar the document, and the palette nothing. */
type Subject = Target | Row | vscode.Uri | undefined;
type Handler = (...values: never[]) => unknown;

export function registerCommands(parts: Parts): void {
  const { context, daemons } = parts;
  const registered = new Set<string>();
  const register = (id: string, handler: Handler) => {
    if (registered.has(id)) return;
    registered.add(id);
    const guarded = (...values: never[]) =>
      Promise.resolve()
        .then(() => handler(...values))
        .catch(report);
    context.subscriptions.push(vscode.commands.registerCommand(id, guarded));
  };
  const own = { ...taskCommands(parts), ...planCommands(parts), ...queryCommands(parts), ...setupCommands(parts) };
  for (const [name, handler] of Object.entries(own)) register(`cairn.${name}`, handler);
  // Whatever else the daemon offers in its lenses and code actions is passed on to it.
  const passOn = () => {
    for (const id of daemons.current?.commands ?? []) register(id, (subject: Subject) => forward(parts, id, subject));
  };
  context.subscriptions.push(daemons.onChange(passOn));
}

async function locate({ daemons, goals }: Parts, subject: Subject): Promise<[Daemon, Target]> {
  const given = subject instanceof vscode.Uri ? { plan: subject.toString() } : subject;
  const target =
    (given && "target" in given ? given.target : (given as Target | undefined)) ??
    (goals.plan ? { plan: goals.plan.uri } : {});
  return [await daemons.require(target.plan ? vscode.Uri.parse(target.plan) : undefined), target];
}

/** The goal tree may show a draft that another agent wrote, and that the user has never seen. */
const APPROVING = /^cairn\.(approve|runStep)/;

function isOpen(plan: string): boolean {
  return vscode.workspace.textDocuments.some(({ uri }) => uri.toString() === vscode.Uri.parse(plan).toString());
}

/** Their buttons are in a view's title, where VS Code passes whichever row has the focus. */
const ABOUT_NO_ROW = /^cairn\.(approve|resume|cancel|redo)$/;

async function forward(parts: Parts, command: string, subject: Subject, more: Target = {}): Promise<void> {
  const meant =
    ABOUT_NO_ROW.test(command) && subject && ("label" in subject || "resourceUri" in subject) ? undefined : subject;
  // The revert to redo need not be of the plan in view.
  const [daemon, target] = await locate(parts, meant ?? (command === "cairn.redo" ? {} : undefined));
  if (APPROVING.test(command) && target.plan && !isOpen(target.plan)) {
    await openPlan(target.plan);
    void notify(MessageType.Info, "This plan was not open. Read it, then run it from here.");
    return;
  }
  await daemon.sendRequest(ExecuteCommandRequest.type, { command, arguments: [{ ...target, ...more }] });
}

function taskCommands({ task, goals }: Parts): Record<string, Handler> {
  // A code action on a `cairn: TEXT` line brings its text along.
  type Typed = { text?: string; plan?: string } | undefined;
  return {
    do: (typed: Typed) => task.open("auto", typed?.text),
    ask: (typed: Typed) => task.open("ask", typed?.text),
    plan: (typed: Typed) => task.open("plan", typed?.text),
    togglePlanMode: () => task.togglePlanMode(),
    newConversation: () => {
      task.clear();
    },
    explore: async (typed: Typed) => {
      const question = typed?.text ?? (await vscode.window.showInputBox({ prompt: "What do you want to find out?" }));
      if (question) await task.explore(question);
    },
    revise: async (typed: Typed) => {
      const uri = typed?.plan ?? goals.plan?.uri;
      if (!uri) throw new Error("There is no plan to revise. Open one first.");
      const note = typed?.text ?? (await vscode.window.showInputBox({ prompt: "What should change in the plan?" }));
      if (note) await task.open("plan", note, uri);
    },
  };
}

function planCommands(parts: Parts): Record<string, Handler> {
  const { daemons, diffs, output } = parts;
  const showDiff = async (subject: Subject, file: unknown) =>
    diffs.showStep(...(await locate(parts, subject)), typeof file === "string" ? file : undefined);
  return {
    showDiff,
    preview: showDiff,
    retry: async (subject: Subject) => {
      const note = await vscode.window.showInputBox({ prompt: "A correction for the model, if you have one" });
      if (note !== undefined) await forward(parts, "cairn.retry", subject, note ? { text: note } : {});
    },
    savePlan: async (subject: Subject) => {
      const [daemon, { plan }] = await locate(parts, subject);
      const isDraft = (uri: vscode.Uri) => plan && uri.toString() === vscode.Uri.parse(plan).toString();
      // A draft with unsaved changes could not be closed without a question.
      await vscode.workspace.textDocuments.find(({ uri }) => isDraft(uri))?.save();
      const saved = await daemon.request("cairn/savePlan", { plan: plan ?? null });
      const tabs = vscode.window.tabGroups.all.flatMap((group) => group.tabs);
      await vscode.window.tabGroups.close(
        tabs.filter(({ input }) => input instanceof vscode.TabInputText && isDraft(input.uri)),
      );
      await openPlan(saved.uri);
    },
    openPlan: async () => {
      const { plans } = await (await daemons.require()).request("cairn/listPlans", {});
      const items = plans.map(({ title, draft, path, done, steps, uri }) => ({
        label: inert(title),
        description: inert(`${draft ? "draft" : path} · ${done} of ${count(steps, "step")} done`),
        uri,
      }));
      const picked = await vscode.window.showQuickPick(items, {
        placeHolder: items.length ? "Open a plan" : "No plans yet",
      });
      if (picked) await openPlan(picked.uri);
    },
    showOutput: () => {
      output.show(true);
    },
  };
}

function queryCommands({ context, daemons, results }: Parts): Record<string, Handler> {
  const query = (work: (daemon: Daemon) => unknown) => async () => work(await daemons.require());
  return {
    search: query((daemon) => results.search(daemon)),
    callers: query((daemon) => results.walk(daemon, "callers")),
    callees: query((daemon) => results.walk(daemon, "callees")),
    paths: query((daemon) => results.paths(daemon)),
    impact: query((daemon) => results.impactOfSymbol(daemon)),
    impactOfChanges: query((daemon) => results.impact(daemon, "diff", "the uncommitted changes")),
    check: query((daemon) => daemon.sendRequest(ExecuteCommandRequest.type, { command: "cairn.check", arguments: [] })),
    map: query((daemon) => {
      showMap(daemon, context.extensionUri);
    }),
  };
}

function setupCommands({ context, daemons }: Parts): Record<string, Handler> {
  return {
    setApiKey: async () => {
      const prompt = "The model's API key. It is kept in VS Code's secret storage; leave it empty to remove it.";
      const key = (await vscode.window.showInputBox({ prompt, password: true, ignoreFocusOut: true }))?.trim();
      if (key === undefined) return;
      await (key ? context.secrets.store(API_KEY, key) : context.secrets.delete(API_KEY));
      await daemons.restart();
      void notify(MessageType.Info, key ? "The key is stored." : "The key is removed.");
    },
    rebuildIndex: async () => {
      const { files, symbols } = await (await daemons.require()).request("cairn/index", { rebuild: true });
      void notify(MessageType.Info, `Indexed ${count(files, "file")} with ${count(symbols, "symbol")}.`);
    },
    reconnect: () => daemons.restart(),
  };
}
