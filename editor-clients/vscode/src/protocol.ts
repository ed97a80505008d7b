// Generated from the Rust types: UPDATE_DOCS=1 cargo test --test daemon references

export interface Requests {
  "cairn/status": { params: GetStatus; result: Status };
  "cairn/index": { params: BuildIndex; result: IndexSummary };
  "cairn/stop": { params: Stop; result: Stopped };
  "cairn/readDocument": { params: ReadDocument; result: DocumentText };
  "cairn/writeDocument": { params: WriteDocument; result: null };
  "cairn/unsavedFiles": { params: UnsavedFiles; result: Array<string> | null };
  "cairn/search": { params: Search; result: Found };
  "cairn/explore": { params: Question; result: Brief };
  "cairn/callers": { params: Callers; result: Links };
  "cairn/callees": { params: Callees; result: Links };
  "cairn/refs": { params: Refs; result: Links };
  "cairn/path": { params: FindPaths; result: Paths };
  "cairn/impact": { params: FindImpact; result: Impact };
  "cairn/map": { params: GetMap; result: Map };
  "cairn/show": { params: Show; result: Place };
  "cairn/exportCalls": { params: ExportCalls; result: number };
  "cairn/check": { params: Check; result: CheckReport };
  "cairn/outlinePlan": { params: OutlinePlan; result: CheckedPlan };
  "cairn/submitPlan": { params: SubmitPlan; result: CheckedPlan };
  "cairn/checkPlan": { params: CheckPlan; result: CheckedPlan };
  "cairn/showPlan": { params: ShowPlan; result: GoalTree };
  "cairn/comparePlans": { params: ComparePlans; result: Comparison };
  "cairn/listPlans": { params: ListPlans; result: PlanList };
  "cairn/savePlan": { params: SavePlan; result: PlanFile };
  "cairn/rejectPlan": { params: RejectPlan; result: PlanFile };
  "cairn/run": { params: Run; result: Outcome };
  "cairn/resume": { params: Resume; result: Outcome };
  "cairn/retry": { params: Retry; result: Outcome };
  "cairn/skip": { params: Skip; result: Outcome };
  "cairn/cancel": { params: Cancel; result: Outcome };
  "cairn/addScope": { params: AddScope; result: AddScope };
  "cairn/log": { params: Log; result: Runs };
  "cairn/diff": { params: DiffOptions; result: Diffs };
  "cairn/revert": { params: RevertOptions; result: Restored };
  "cairn/redo": { params: Redo; result: Restored };
  "cairn/gc": { params: Gc; result: Collected };
  "cairn/listRecoverable": { params: ListRecoverable; result: RecoverableEntries };
  "cairn/readRecoverable": { params: RecoverySelection; result: RecoverableContents };
  "cairn/recover": { params: Recover; result: Recovered };
  "cairn/converse": { params: Converse; result: ConverseReply };
  "cairn/testModel": { params: TestModel; result: ModelTest };
  "cairn/findSecrets": { params: FindSecrets; result: Array<Range_of_uint> };
  "cairn/findPlan": { params: FindPlan; result: string };
  "cairn/currentStep": { params: CurrentStep; result: Assignment };
  "cairn/readStaged": { params: ReadStaged; result: string };
  "cairn/stageEdit": { params: StageEdit; result: Staged };
  "cairn/stageWrite": { params: StageWrite; result: Staged };
  "cairn/stageDelete": { params: StageDelete; result: Staged };
  "cairn/finishStep": { params: FinishStep; result: Finished };
}

export interface Notifications {
  "cairn/hello": { params: Hello };
  "cairn/statusChanged": { params: Status };
  "cairn/progress": { params: Progress };
  "cairn/stopping": { params: Stopping };
  "cairn/calls": { params: Calls };
  "cairn/event": { params: Event };
  "cairn/externalAgent": { params: ExternalAgent };
}

export interface Questions {
  "cairn/save": { params: Save; result: SavedText | null };
  "cairn/openDocuments": { params: OpenDocuments; result: null };
  "cairn/permit": { params: Permission; result: boolean };
  "cairn/question": { params: ClarifyingQuestion; result: Clarified };
  "cairn/reviewEdit": { params: ReviewEdit; result: boolean };
}

/** One thing that the user can do with a run. Its texts say what it reverts or saves. */
export type Action = {
  id: ActionId;
  /** The text of a button, beside the message that explains the state of the run. */
  label: string;
  /** A phrase that is complete without that message, for a menu or a list. */
  description: string;
  /** The step that it applies to. */
  step: string | null;
  /** The word that selects it at a terminal prompt, as does its first letter. */
  key: string | null;
  /** The arguments of the `cairn` command that does the same. */
  command: Array<string>;
  request: ActionRequest;
};

/** Identifies an action among those of one run. */
export type ActionId = "approve" | "approve_stepwise" | "approve_by_hand" | "resume" | "resume_all" | "save_and_resume" | "reapply" | "rerun" | "accept_errors" | "retry" | "skip" | "cancel" | "revert_step" | "revert_all" | "redo" | "show_diff";

/** The request that performs an action. `method` is its name without `cairn/`. */
export type ActionRequest = {
  method: "resume";
  options: RunOptions;
} | {
  method: "retry";
  step: string;
} | {
  method: "skip";
} | {
  method: "cancel";
} | {
  method: "revert";
  options: RevertOptions;
} | {
  method: "redo";
} | {
  method: "diff";
  options: DiffOptions;
};

export type AddScope = {
  step: string;
  /** A path or a pattern, relative to the root. */
  path: string;
};

export type Answered = {
  /** Markdown. Citations that are invalid are marked in it. */
  text: string;
  /** The valid citations. */
  places: Array<Citation>;
};

/** What the user is asked to approve. */
export type Approval = {
  title: string;
  /** The plan's content hash. Send it back to approve exactly what was shown. */
  hash: string;
  /** Whether an earlier text was approved, so that `steps` holds only what changed. */
  revised: boolean;
  steps: Array<StepPreview>;
  /** The plan's other sections, such as Context, if they steer a flexible step. Approval is bound to them too. */
  context: string | null;
  /** Buffers with unsaved changes, which the user will have to save. */
  dirty_buffers: Array<string>;
  /** Whether commands will be confined to the workspace, temporary directories and tool caches. */
  sandboxed: boolean;
};

/** A flexible step, with what is known around it. */
export type Assignment = {
  /** The step's number. */
  step: string;
  /** The step's own Markdown, with its scope and checks. */
  wording: string;
  /** The whole plan. Empty if an external agent may not see it, or a file that it edits or moves. */
  plan: string;
  /** Paths that the user has added to the step's scope. */
  added_scope: Array<string>;
  /** A line for each step that is done. */
  earlier: Array<string>;
  /** The user's correction. */
  note: string | null;
  /** What went wrong with the last attempt, whose edits are in place. */
  failure: string | null;
  /** The edits that wait for `cairn/finishStep`. */
  staged: Array<FileDiff>;
};

/** A cited answer, for a user or a model. */
export type Brief = {
  /** The locations that the text cites, best first. */
  results: Array<Hit>;
  /** Call paths that end at the best results. */
  paths: Array<Array<Hop>>;
  /** The sites that might call the best function, but could not be resolved. */
  unresolved: Array<UnresolvedSite>;
  /** Recent commits that removed or renamed matching code. */
  commits: Array<Commit>;
  /** Markdown, within the budget. It quotes no ignored or secret file. */
  text: string;
  /** What the reader should know about the search, such as a missing model. */
  notes: Array<string>;
};

/** One `cairn` binary. */
export type Build = {
  version: string;
  /** When the file was written, in milliseconds since 1970. It orders builds of one version. */
  modified: number;
  executable: string;
};

export type BuildIndex = {
  /** Forget the cache and read every file again. */
  rebuild?: boolean;
};

/** One resolved call, with the target that a compiler would name. */
export type Call = {
  /** The calling file. */
  file: RelPath;
  /** The line of the callee's name at the site. */
  line: number;
  /** The target's name. */
  name: string;
  /** The file that declares the target. */
  target_file: RelPath;
  /** The line of the target's name. */
  target_line: number;
  /** How sure the target is. */
  confidence: Confidence;
};

export type Callees = Walk;

export type Callers = Walk;

export type Calls = {
  /** In the order of path and position. */
  calls: Array<Call>;
};

export type Cancel = { [key: string]: unknown };

/** How sure it is that a site reaches a symbol, from weakest to strongest. */
export type Certainty = "guess" | "dynamic" | "certain";

export type Check = {
  /** A git revision. The code is compared with the merge base of it and `HEAD`. The default is `HEAD`. */
  base?: string | null;
  /** Files or directories. Only what is broken in them, or by a change in them, is reported. The default is all. */
  paths?: Array<string>;
};

/** The kinds of problem that a change can cause. */
export type CheckCode = "parse-error" | "undefined-name" | "duplicate-definition" | "private-access" | "argument-mismatch" | "missing-field" | "missing-member" | "non-exhaustive" | "type-mismatch" | "signature-changed";

/** One cause, with each site that it breaks. */
export type CheckDiagnostic = {
  /** The file of the first site. */
  file: RelPath;
  /** The line of the first site, from 1. */
  line: number;
  /** An error is certain, and anything less is a warning. */
  severity: Severity;
  code: CheckCode;
  message: string;
  /** The declaration that the sites no longer fit. */
  cause?: DiagnosticCause | null;
  /** The changed file that most likely caused it. */
  origin: RelPath;
  /** In the order of paths and lines. */
  sites: Array<DiagnosticSite>;
};

export type CheckPlan = {
  /** By default the latest draft, or else the latest saved plan. */
  plan?: string | null;
};

export type CheckReport = {
  /** One for each cause, with the errors first. */
  diagnostics: Array<CheckDiagnostic>;
  /** How many files differ from the base. */
  changed_file_count: number;
  /** How many source files the change can affect. */
  checked_file_count: number;
  /** The source files that the change can affect and that could not be checked. */
  unchecked: Array<UncheckedFile>;
};

/** A plan and what checking it found. */
export type CheckedPlan = {
  /** Relative to the root for a plan in the workspace, and otherwise absolute. */
  path: string;
  /** How this client opens it. */
  uri: string;
  /** Its file's name without `.md`. */
  name: string;
  /** Its first heading. */
  title: string;
  /** Whether it is a draft, kept outside the workspace. */
  draft: boolean;
  /** How many steps it has. */
  steps: number;
  /** The steps that its run has behind it, which were not checked. */
  steps_done: number;
  /** In the order of the text. */
  diagnostics: Array<PlanDiagnostic>;
};

/** A location that an answer cites, and that exists. */
export type Citation = {
  file: string;
  line: number;
  /** The name cited with it, or else the text of the line. */
  name: string;
};

export type Clarified = {
  /** One of the options, or the user's own text. */
  answer?: string | null;
};

/** A clarifying question. */
export type ClarifyingQuestion = {
  /** One short question. */
  question: string;
  /** Two to four likely answers, the best first. The user can always type another. */
  options: Array<string>;
};

/** What `gc` freed and what is left. */
export type Collected = {
  runs_dropped: Array<number>;
  runs_kept: number;
  bytes_freed: number;
  bytes_kept: number;
  backups_dropped: number;
  /** Other workspaces whose roots no longer exist. Their bytes are not counted above. */
  missing_workspaces: Array<CollectedWorkspace>;
};

/** What `gc` deleted of a workspace whose root no longer exists. */
export type CollectedWorkspace = {
  /** `null` for a cache whose root is unknown. */
  root: string | null;
  bytes_freed: number;
  /** The size of its runs and drafts, which are kept until they have been unused for 30 days. */
  bytes_kept: number;
};

/** A recent commit that removed or renamed code matching a question. */
export type Commit = {
  /** Abbreviated. */
  hash: string;
  /** As `YYYY-MM-DD`. */
  date: string;
  /** The first line of its message. */
  subject: string;
  /** What it did, such as ``removed `sum_month` from src/report.rs``. */
  change: string;
};

export type ComparePlans = {
  /** The earlier revision. */
  old: string;
  /** The later revision. */
  new: string;
};

/** What became of each step. */
export type Comparison = {
  /** The later revision's steps in order, then the removed ones. */
  steps: Array<StepRevision>;
};

/** Ordered from weakest to strongest. */
export type Confidence = "guess" | "certain";

/** What the user chose. */
export type ConversationMode = "auto" | "ask" | "plan" | "no_plan";

export type Converse = {
  /** What the user typed. */
  text: string;
  mode?: ConversationMode;
  /** From an earlier reply, to continue its conversation. */
  conversation?: number | null;
  /** A plan to revise as `text` says: a path, a draft's name or a URI. */
  plan?: string | null;
  /** Whether a user is available to answer `cairn/question`, `cairn/reviewEdit` and `cairn/permit`. */
  interactive?: boolean;
  /** In `plan` mode with no model configured, fails rather than write an outline. */
  needs_model?: boolean;
  /** Accepts a small edit without asking. */
  yes?: boolean;
};

export type ConverseReply = {
  /** Send it with the next request to continue the conversation. */
  conversation: number;
  outcome: Product;
};

export type CurrentStep = { [key: string]: unknown };

/** One module's use of another. */
export type Dependency = {
  /** The path of the module used. */
  module: RelPath;
  /** How many references lead there. */
  weight: number;
};

/** Each size holds the one before it. */
export type Detail = "name" | "signature" | "doc" | "body";

export type DiagnosticCause = {
  name: string;
  file: RelPath;
  line: number;
  /** If so, `file` and `line` are those in the base. */
  is_removed: boolean;
};

/** The kinds of finding. */
export type DiagnosticCode = "unknown-file" | "unknown-symbol" | "ambiguous-symbol" | "stale-line" | "patch-mismatch" | "name-collision" | "unknown-step" | "cycle" | "order" | "out-of-scope" | "missed-caller" | "syntax" | "artifact-mismatch" | "unsafe-change" | "refused" | CheckCode;

export type DiagnosticSite = {
  file: RelPath;
  line: number;
  /** Byte offsets into the file. */
  span: Range_of_uint;
  /** The source line. */
  text: string;
  /** Whether the change added or edited the line. */
  is_changed: boolean;
  /** Present if it differs from the diagnostic's. */
  message?: string | null;
  /** The names of the declarations around the site, innermost first. */
  containers: Array<string>;
};

/** Which changes to show. */
export type DiffOptions = {
  /** A run's number, or the path of a plan for its latest run. The default is the latest run. */
  run?: string | null;
  /** A step or a phase. The default is every step that changed something. */
  step?: string | null;
  /** Includes each file's whole text before and after. */
  texts?: boolean;
};

export type Diffs = {
  steps: Array<StepDiff>;
};

export type DocumentText = {
  text: string;
};

/** A plan and what checking it found. */
export type DraftedPlan = {
  /** Relative to the root for a plan in the workspace, and otherwise absolute. */
  path: string;
  /** How this client opens it. */
  uri: string;
  /** Its file's name without `.md`. */
  name: string;
  /** Its first heading. */
  title: string;
  /** Whether it is a draft, kept outside the workspace. */
  draft: boolean;
  /** How many steps it has. */
  steps: number;
  /** The steps that its run has behind it, which were not checked. */
  steps_done: number;
  /** In the order of the text. */
  diagnostics: Array<PlanDiagnostic>;
  /** Its whole text. */
  markdown: string;
  /** No model is configured, so this is an outline from the index. */
  outline: boolean;
  /** It began as a small edit and grew, so the user has not asked for anything this large. */
  outgrown: boolean;
  /** For a revision, what became of each step. */
  changes: Array<StepRevision>;
};

export type Edited = {
  /** The model's summary. */
  summary: string;
  /** Empty if the model changed nothing. */
  files: Array<FileDiff>;
  /** The run that made the edit, if it was accepted. */
  run: Outcome | null;
  /** If no user was available to accept or decline it, a draft of one step that makes it. */
  path: string | null;
  /** How this client opens that draft. */
  uri: string | null;
};

/** The `initializationOptions` of LSP's `initialize`. */
export type EditorOptions = {
  /** The editor opens `cairn:` documents, and draws the state of steps itself. */
  virtual_documents?: boolean;
  /** The editor answers `cairn/save`. */
  save?: boolean;
  /** The editor cannot list its open buffers, and answers `cairn/openDocuments` instead. */
  open_on_demand?: boolean;
};

/** Ordered from the most telling to the least. */
export type EntryKind = "main" | "route" | "command" | "job" | "script" | "public_api";

/** An entry point of the program. */
export type EntryPoint = {
  /** Relative to the workspace root. */
  file: RelPath;
  /** From 1. */
  line: number;
  /** From 1, in UTF-16 units. */
  column: number;
  /** The symbol's own name. Outside any symbol, the file's name. */
  name: string;
  /** The name with its owner, as in `Door::close`. */
  qualified_name: string;
  /** Of the named symbol. */
  kind?: SymbolKind | null;
  /** `FILE:LINE` of the named symbol's declaration, which any request takes as a symbol. */
  symbol?: string | null;
  /** A declaration's signature, or a site's line. Empty for a file of secrets. */
  text: string;
  /** Its kind. */
  entry: EntryKind;
  /** The route, command name or schedule. */
  trigger?: string | null;
};

/** Why a request failed. It travels as the `data` of a JSON-RPC error. */
export type Error = {
  kind: ErrorKind;
  /** The cause. */
  message: string;
  /** The next step. */
  hint?: string | null;
  /** The errors of lower layers that led to it, outermost first. */
  causes?: Array<string>;
  /** More for programs to read, such as `candidates` or `diagnostics`. */
  details?: ErrorDetails | null;
};

/** Structured data about an error: an object with one key. With `--json`, that key is beside `error`. */
export type ErrorDetails = {
  suggestions: Array<Place>;
} | {
  candidates: Array<Place>;
} | {
  diagnostics: Array<PlanDiagnostic>;
} | {
  conflicts: Array<string>;
} | {
  dependents: Array<string>;
};

/** The class of an error. It picks the command line's exit status. */
export type ErrorKind = "usage" | "not-found" | "ambiguous" | "failed" | "waiting" | "cancelled" | "restarting" | "internal";

/** One thing that happened. As JSON it is a flat object whose `event` key names the kind. */
export type Event = {
  /** The step it belongs to, such as `1.2`; `verification` and `setup` name those parts of a plan. */
  step?: string | null;
  /** The number of the run it belongs to. */
  run?: number | null;
  /** What to show for it: one or more lines, or a fragment of a stream if `severity` is `output`. */
  text: string;
  severity: EventSeverity;
} & ({
  event: "triaged";
  route: string;
  reason: string;
} | {
  event: "plan_created";
  path: string;
  title: string;
} | {
  event: "plan_revised";
  path: string;
  changes: Array<string>;
} | {
  event: "plan_previewed";
  approval: Approval;
} | {
  event: "plan_approved";
  steps: Array<string>;
  origin: string;
} | {
  event: "plan_started";
  path: string | null;
  title: string;
  steps: number;
  resumed: boolean;
} | {
  event: "diagnostic";
  line: number;
  severity: string;
  code: string;
  message: string;
} | {
  event: "step_started";
  title: string;
  flexible: boolean;
  position: number;
  of: number;
} | {
  event: "files_changed";
  files: Array<FileDiff>;
} | {
  event: "files_restored";
  files: Array<FileDiff>;
  not_restored: Array<string>;
} | {
  event: "command_started";
  command: string;
  check: boolean;
} | {
  event: "command_output";
  text: string;
} | {
  event: "command_finished";
  command: string;
  ok: boolean;
  exit_code: number | null;
  outcome: string;
  millis: number;
} | {
  event: "strays";
  files: Array<Stray>;
} | {
  event: "new_diagnostics";
  diagnostics: Array<CheckDiagnostic>;
  unchecked: Array<UncheckedFile>;
} | {
  event: "waiting_for_save";
  files: Array<string>;
} | {
  event: "saved";
  file: string;
} | {
  event: "discarded";
  files: Array<string>;
} | {
  event: "step_completed";
  title: string;
  summary: string | null;
} | {
  event: "step_failed";
  title: string;
  error: string;
} | {
  event: "step_skipped";
  title: string;
  reason: string;
} | {
  event: "step_reverted";
  title: string;
} | {
  event: "step_redone";
  title: string;
} | {
  event: "scope_added";
  path: string;
} | {
  event: "tool_used";
  tool: string;
  summary: string;
  refused: string | null;
} | {
  event: "subagent_started";
  id: number;
  question: string;
} | {
  event: "subagent_finished";
  id: number;
  ok: boolean;
} | {
  event: "usage";
  input_tokens: number;
  output_tokens: number;
  cached_tokens: number;
} | {
  event: "text";
  text: string;
} | {
  event: "notice";
  message: string;
} | {
  event: "paused";
  message: string;
} & ({
  reason: "approval";
  approval: Approval;
} | {
  reason: "gate";
  title: string;
  why: string;
  commands: Array<string>;
  files: Array<FileDiff>;
} | {
  reason: "step";
  title: string;
  commands: Array<string>;
  files: Array<FileDiff>;
} | {
  reason: "manual";
  title: string;
  text: string;
} | {
  reason: "no_model";
  steps: Array<string>;
  advice: string;
} | {
  reason: "by_hand";
  title: string;
  instructions: string;
  scope: Array<string>;
} | {
  reason: "model";
  error: string;
} | {
  reason: "unsaved";
  files: Array<string>;
} | {
  reason: "discarded";
  files: Array<string>;
} | {
  reason: "interrupted";
  command: string;
} | {
  reason: "new_errors";
  diagnostics: Array<CheckDiagnostic>;
}) | {
  event: "plan_finished";
  status: RunStatus;
  done: number;
  failed: number;
  skipped: number;
  steps: number;
  /** The steps whose `manual:` question was passed without being asked. */
  unverified: Array<string>;
  /** How many new errors the user accepted. */
  accepted_errors: number;
});

/** How prominently to show an event. */
export type EventSeverity = "info" | "success" | "warning" | "error" | "debug" | "output";

export type ExportCalls = { [key: string]: unknown };

export type ExternalAgent = { [key: string]: unknown };

/** What happened to a file. */
export type FileAction = "created" | "modified" | "moved" | "deleted";

/** One file's change. */
export type FileDiff = {
  path: string;
  action: FileAction;
  /** Where a moved file was. */
  old_path?: string | null;
  added: number;
  removed: number;
  /** Unified diff hunks, without file headers. */
  diff: string;
  /** Why there are no hunks: the file is binary, too large, or only its mode changed. */
  note?: string | null;
  /** The whole earlier text, when whole texts were asked for. */
  before?: string | null;
  /** The whole later text, when whole texts were asked for. */
  after?: string | null;
};

export type FindImpact = {
  subject: Subject;
  /** The most layers to follow; without it, all. */
  depth?: number | null;
};

export type FindPaths = {
  /** The symbol to start from; without one, the entry points. */
  from?: string | null;
  /** The symbol to reach. */
  to: string;
};

export type FindPlan = {
  /** By default the latest draft, or else the latest saved plan. */
  plan?: string | null;
};

export type FindSecrets = {
  text: string;
};

export type FinishStep = {
  /** The number of the current step. */
  step: string;
  /** What was done, or the answer of a read-only step. Later steps are told it. */
  summary: string;
};

export type Finished = {
  outcome: Outcome;
  /** What happened, with the end of a failed command's output. Values from secret files are masked. */
  account: Array<string>;
};

/** A named set of edits to the plan's own text. */
export type Fix = {
  /** What a menu shows. */
  title: string;
  /** In ascending order, not overlapping. */
  edits: Array<FixEdit>;
};

/** One replacement in the plan's text. */
export type FixEdit = {
  /** The bytes to replace. */
  span: Range_of_uint;
  /** What to put there. */
  text: string;
};

/** The answer to a search. */
export type Found = {
  /** Best first. */
  results: Array<Hit>;
  /** What the reader should know about the search, such as a missing model. */
  notes: Array<string>;
};

export type Gc = {
  /** How large the store may stay. The default is the `checkpoints.max_bytes` setting. */
  max_bytes?: number | null;
  /** How many finished runs to keep at most. */
  keep?: number | null;
};

export type GetMap = {
  /** The directory to describe; without one, the workspace. */
  path?: RelPath;
};

export type GetStatus = { [key: string]: unknown };

/** A phase or a step. */
export type Goal = {
  /** Its number. */
  id: string;
  /** Its heading's text. */
  title: string;
  /** The line of its heading, from 1. */
  line: number;
  /** What executes it. */
  kind: StepKind;
  /** As written, or high if it cannot be undone. */
  risk: Risk;
  /** Why a run pauses at it. */
  gate: string | null;
  /** The numbers under its own `after:`. */
  after: Array<string>;
  /** Its operations and checks, one line each. */
  actions: Array<string>;
  /** A phase's state sums up its steps'. */
  state: StepState;
  /** How many of the steps at or under it are done. */
  done: number;
  /** How many steps there are at or under it. */
  total: number;
  /** Empty for a step. */
  children: Array<Goal>;
};

/** A plan's phases and steps. */
export type GoalTree = {
  /** Relative to the root for a plan in the workspace, and otherwise absolute. */
  path: string;
  /** How this client opens it. */
  uri: string;
  /** Its file's name without `.md`. */
  name: string;
  /** Its first heading. */
  title: string;
  /** Whether it is a draft, kept outside the workspace. */
  draft: boolean;
  /** The whole plan. */
  text: string;
  /** The status of its latest run, if it has had one. */
  status: RunStatus | null;
  /** The outermost phases and steps. */
  nodes: Array<Goal>;
  /** The commands that run once every step is done. */
  verification: Array<string>;
  /** What could not be read, and so is missing from the tree. */
  problems: Array<PlanDiagnostic>;
};

export type Hello = {
  build: Build;
  /** The client's environment, which its runs and model calls use. */
  env: { [key: string]: string };
  /** The limits that its commands get. */
  limits: ProcessLimits;
};

/** A search result. */
export type Hit = {
  /** Relative to the workspace root. */
  file: RelPath;
  /** From 1. */
  line: number;
  /** From 1, in UTF-16 units. */
  column: number;
  /** The symbol's own name. Outside any symbol, the file's name. */
  name: string;
  /** The name with its owner, as in `Door::close`. */
  qualified_name: string;
  /** Of the named symbol. */
  kind?: SymbolKind | null;
  /** `FILE:LINE` of the named symbol's declaration, which any request takes as a symbol. */
  symbol?: string | null;
  /** A declaration's signature, or a site's line. Empty for a file of secrets. */
  text: string;
  /** Higher is better; comparable only within one answer. */
  score: number;
  /** The line inside the declaration that matches best, if it is not the signature. */
  matched?: Snippet | null;
};

/** One function on a path. */
export type Hop = {
  /** Relative to the workspace root. */
  file: RelPath;
  /** From 1. */
  line: number;
  /** From 1, in UTF-16 units. */
  column: number;
  /** The symbol's own name. Outside any symbol, the file's name. */
  name: string;
  /** The name with its owner, as in `Door::close`. */
  qualified_name: string;
  /** Of the named symbol. */
  kind?: SymbolKind | null;
  /** `FILE:LINE` of the named symbol's declaration, which any request takes as a symbol. */
  symbol?: string | null;
  /** A declaration's signature, or a site's line. Empty for a file of secrets. */
  text: string;
  /** How sure it is that the hop before leads here. */
  confidence: Certainty;
  /** Where the hop before calls it, or passes it on; absent on the first hop. */
  site?: Location | null;
  /** The trait or interface method that the site names. */
  through?: string | null;
  /** On the first hop, the kind of entry point that it is. */
  entry?: EntryKind | null;
  /** The entry point's route, command name or schedule. */
  trigger?: string | null;
};

/** What a change would reach. */
export type Impact = {
  /** The symbols that the walk starts from. */
  subjects: Array<Place>;
  /** Symbols that the diff removes, at their locations in the last commit. */
  removed: Array<Place>;
  /** First every direct use; then, in each further layer, one site for each newly reached user. */
  layers: Array<Array<Link>>;
  /** The entry points reached. */
  entry_points: Array<EntryPoint>;
  /** The tests reached, nearest first. */
  tests: Array<Place>;
  /** Locations that are likely to fail. */
  risks: Array<ImpactRisk>;
  /** Unresolved sites that might be direct users. */
  unresolved: Array<UnresolvedSite>;
  /** Whether further layers were omitted. */
  truncated: boolean;
  /** What the reader should know about the answer, such as that unresolved sites were omitted. */
  notes: Array<string>;
};

/** A location that is likely to fail. */
export type ImpactRisk = {
  /** Relative to the workspace root. */
  file: RelPath;
  /** From 1. */
  line: number;
  /** From 1, in UTF-16 units. */
  column: number;
  /** The symbol's own name. Outside any symbol, the file's name. */
  name: string;
  /** The name with its owner, as in `Door::close`. */
  qualified_name: string;
  /** Of the named symbol. */
  kind?: SymbolKind | null;
  /** `FILE:LINE` of the named symbol's declaration, which any request takes as a symbol. */
  symbol?: string | null;
  /** A declaration's signature, or a site's line. Empty for a file of secrets. */
  text: string;
  /** Why. */
  risk: RiskKind;
};

export type IndexStatus = {
  /** False until the workspace has been read once. Queries wait for that. */
  ready: boolean;
  files: number;
  symbols: number;
  skipped: Array<SkippedFile>;
  /** What makes the index slower or smaller than it should be, each with its remedy. */
  warnings: Array<string>;
};

export type IndexSummary = {
  /** Source files that were parsed. */
  files: number;
  symbols: number;
  /** Calls whose target is known. */
  calls: number;
  skipped: Array<SkippedFile>;
  warnings: Array<string>;
};

/** A module's layer in the call graph. */
export type Layer = "entry" | "logic" | "utility" | "standalone" | "tests";

/** A use of a symbol, or a symbol used. */
export type Link = {
  /** Relative to the workspace root. */
  file: RelPath;
  /** From 1. */
  line: number;
  /** From 1, in UTF-16 units. */
  column: number;
  /** The symbol's own name. Outside any symbol, the file's name. */
  name: string;
  /** The name with its owner, as in `Door::close`. */
  qualified_name: string;
  /** Of the named symbol. */
  kind?: SymbolKind | null;
  /** `FILE:LINE` of the named symbol's declaration, which any request takes as a symbol. */
  symbol?: string | null;
  /** A declaration's signature, or a site's line. Empty for a file of secrets. */
  text: string;
  /** How sure the link is. */
  confidence: Certainty;
  /** What the site does with the symbol; absent for a match in plain text. */
  usage?: ReferenceKind | null;
  /** The trait, interface or implementing method by way of which the link holds. */
  through?: string | null;
  /** For a callee, where it is first called. */
  site?: Location | null;
  /** 1 for a direct link. */
  depth: number;
  /** The position in `results` of the link that this one continues. */
  parent?: number | null;
};

/** What uses a symbol, or what it calls. */
export type Links = {
  /** The symbol asked about. */
  symbol: Place;
  /** Nearest first. */
  results: Array<Link>;
  /** Sites that could not be resolved. They might belong to the answer, but are not known to. */
  unresolved: Array<UnresolvedSite>;
  /** Whether deeper levels were omitted because of their size. */
  truncated: boolean;
  /** What the reader should know about the answer, such as that unresolved sites were omitted. */
  notes: Array<string>;
};

export type ListPlans = { [key: string]: unknown };

export type ListRecoverable = {
  /** Includes entries that are more than 30 days old. */
  all?: boolean;
};

/** A line of a file. */
export type Location = {
  /** Relative to the workspace root. */
  file: RelPath;
  /** From 1. */
  line: number;
};

export type Log = {
  /** A run's number, or a plan for its latest run. The default is the latest run. */
  run?: string | null;
  /** Lists every run that is kept. */
  all?: boolean;
};

/** The modules below a directory. */
export type Map = {
  /** From the entry layer down. */
  modules: Array<Module>;
  /** Each is a set of modules that all depend on one another, directly or not. */
  cycles: Array<Array<RelPath>>;
};

/** A model's answer to a test request. */
export type ModelTest = {
  /** The models and their address; null if none is configured, so that nothing was sent. */
  model: string | null;
  /** Whether it called the tool that it was asked to. Drafting and editing need that. */
  calls_tools: boolean;
};

/** A package, a directory or a file. */
export type Module = {
  /** Its directory or file, which `map` takes to look inside. */
  path: RelPath;
  /** The last part of the path. */
  name: string;
  /** Its layer in the call graph. */
  role: Layer;
  /** What its manifest or leading comment says of it; may be empty. */
  summary: string;
  /** Source files. */
  files: number;
  /** Their lines. */
  lines: number;
  /** How many public top-level symbols it has. */
  public_count: number;
  /** The ones that other modules use most. */
  public: Array<Place>;
  /** Heaviest first. Test code inside a module does not count. */
  depends_on: Array<Dependency>;
};

export type OpenDocuments = {
  uris: Array<string>;
};

/** How a request to run, resume, retry or skip ended. The details came as events. */
export type Outcome = {
  /** The run's number; a dry run has none. */
  run: number | null;
  status: RunStatus;
  /** The step it waits at or failed in. */
  step: string | null;
  /** Why it waits. */
  pause: Pause | null;
  /** What the user can do next, the most likely first. */
  actions: Array<Action>;
};

export type OutlinePlan = {
  /** What should change, in natural language. */
  task: string;
};

/** The ways in which calls lead to a symbol. */
export type Paths = {
  /** The end of every path. */
  target: Place;
  /** The most telling first, each from its start to the target. */
  paths: Array<Array<Hop>>;
  /** Whether there may be more paths than these. */
  truncated: boolean;
  /** The unresolved sites by which there might be a path; if there are paths, those of the target and the handlers. */
  unresolved: Array<UnresolvedSite>;
  /** What the reader should know about the answer, such as that unresolved sites were omitted. */
  notes: Array<string>;
};

/** Why a run waits for the user. */
export type Pause = {
  reason: "approval";
  approval: Approval;
} | {
  reason: "gate";
  title: string;
  why: string;
  commands: Array<string>;
  files: Array<FileDiff>;
} | {
  reason: "step";
  title: string;
  commands: Array<string>;
  files: Array<FileDiff>;
} | {
  reason: "manual";
  title: string;
  text: string;
} | {
  reason: "no_model";
  steps: Array<string>;
  advice: string;
} | {
  reason: "by_hand";
  title: string;
  instructions: string;
  scope: Array<string>;
} | {
  reason: "model";
  error: string;
} | {
  reason: "unsaved";
  files: Array<string>;
} | {
  reason: "discarded";
  files: Array<string>;
} | {
  reason: "interrupted";
  command: string;
} | {
  reason: "new_errors";
  diagnostics: Array<CheckDiagnostic>;
};

/** Something that the approved plan does not cover. */
export type Permission = {
  /** The question, such as "Run a command that the plan does not list?". */
  title: string;
  /** Exactly what would be done. */
  detail: string;
};

/** A declaration, or a site named after the symbol around it. */
export type Place = {
  /** Relative to the workspace root. */
  file: RelPath;
  /** From 1. */
  line: number;
  /** From 1, in UTF-16 units. */
  column: number;
  /** The symbol's own name. Outside any symbol, the file's name. */
  name: string;
  /** The name with its owner, as in `Door::close`. */
  qualified_name: string;
  /** Of the named symbol. */
  kind?: SymbolKind | null;
  /** `FILE:LINE` of the named symbol's declaration, which any request takes as a symbol. */
  symbol?: string | null;
  /** A declaration's signature, or a site's line. Empty for a file of secrets. */
  text: string;
};

/** One finding about a plan. */
export type PlanDiagnostic = {
  /** The line in the plan, from 1. */
  line: number;
  /** Errors stop a run before anything is written; warnings do not. */
  severity: Severity;
  /** The kind of finding. */
  code: DiagnosticCode;
  /** The cause and the next step. */
  message: string;
  /** The number of the step it is about. */
  step?: string | null;
  /** The bytes of the plan's text it is about. */
  span: Range_of_uint;
  /** Edits to the plan that would resolve it, best first. */
  fixes?: Array<Fix>;
};

/** Where a plan is. */
export type PlanFile = {
  /** Relative to the root for a plan in the workspace, and otherwise absolute. */
  path: string;
  /** How this client opens it. */
  uri: string;
  /** Its file's name without `.md`. */
  name: string;
  /** Its first heading. */
  title: string;
  /** Whether it is a draft, kept outside the workspace. */
  draft: boolean;
};

export type PlanList = {
  /** Drafts first; latest first. */
  plans: Array<PlanSummary>;
};

/** A line of the list of plans. */
export type PlanSummary = {
  /** Relative to the root for a plan in the workspace, and otherwise absolute. */
  path: string;
  /** How this client opens it. */
  uri: string;
  /** Its file's name without `.md`. */
  name: string;
  /** Its first heading. */
  title: string;
  /** Whether it is a draft, kept outside the workspace. */
  draft: boolean;
  /** How many steps it has. */
  steps: number;
  /** How many of them its latest run has done. */
  done: number;
  /** The status of its latest run, if it has had one. */
  status: RunStatus | null;
};

/** What a child process inherits besides its environment. An absent value means the daemon's own. */
export type ProcessLimits = {
  umask: number | null;
  niceness: number | null;
  /** By the name after `RLIMIT_`, in lower case, such as `nofile`. */
  resources: { [key: string]: ResourceLimit };
};

/** The result of a request. */
export type Product = Answered & {
  kind: "answer";
} | DraftedPlan & {
  kind: "plan";
} | Edited & {
  kind: "edit";
};

export type Progress = {
  title: string;
  done: number;
  /** Zero while it is not known. */
  total: number;
};

/** A question about the code. */
export type Question = {
  /** In natural language. */
  question: string;
  /** Only this file or directory is searched. */
  within?: RelPath;
  /** The most tokens that the text may take, at four characters each; by default the `explore.budget` setting. */
  budget?: number | null;
  /** How many calls up from a result to follow; by default the `explore.depth` setting. */
  depth?: number | null;
};

export type Range_of_uint = {
  start: number;
  end: number;
};

export type ReadDocument = {
  /** `cairn://WORKSPACE_ID/drafts/NAME.md`. */
  uri: string;
};

export type ReadStaged = {
  /** Relative to the workspace root. */
  path: string;
};

/** Selects file versions. At least one of `id` and `paths` is required. */
export type Recover = {
  /** An entry. The default is the newest entry that has each file. */
  id?: string | null;
  /** Files or directories, absolute or relative to the root. The default is every file of the entry. */
  paths?: Array<string>;
  /** The absolute base directory for a path that matches nothing relative to the root. */
  working_directory?: string | null;
  /** A directory, absolute or relative to the root, that receives copies. The default is the original paths. */
  to?: string | null;
};

export type RecoverableContent = {
  /** The entry that this version is from. */
  id: string;
  path: string;
  /** The file's bytes, or a symlink's target. */
  base64: string;
};

export type RecoverableContents = {
  files: Array<RecoverableContent>;
};

export type RecoverableEntries = {
  entries: Array<RecoverableEntry>;
};

/** File versions that were removed or overwritten together. */
export type RecoverableEntry = {
  /** Such as `r3-0` for a checkpoint of run 3, or `b2` for a backup. An id is never reused. */
  id: string;
  /** In RFC 3339 format. */
  time: string;
  /** What removed or overwrote the files. */
  reason: string;
  run: number | null;
  files: Array<RecoverableFile>;
};

export type RecoverableFile = {
  /** Relative to the root, or absolute for a file outside the workspace. */
  path: string;
  /** In bytes. */
  size: number;
};

export type Recovered = {
  /** The files that now have the selected versions. */
  files: Array<string>;
  /** Those of `files` that have it only in an editor's unsaved buffer. */
  unsaved: Array<string>;
  /** The entry that holds what was overwritten, if anything was. */
  backup: string | null;
};

/** Selects file versions. At least one of `id` and `paths` is required. */
export type RecoverySelection = {
  /** An entry. The default is the newest entry that has each file. */
  id?: string | null;
  /** Files or directories, absolute or relative to the root. The default is every file of the entry. */
  paths?: Array<string>;
  /** The absolute base directory for a path that matches nothing relative to the root. */
  working_directory?: string | null;
};

export type Redo = { [key: string]: unknown };

export type ReferenceKind = "type" | "macro" | "call" | "read" | "write" | "inherit" | "import" | "alias";

export type Refs = Walk;

export type RejectPlan = {
  /** By default the latest draft. */
  plan?: string | null;
};

/** A path inside the workspace: `/`-separated, with no `.` or `..` left in it. The root is the empty path. */
export type RelPath = string;

/** An absent value is unlimited. */
export type ResourceLimit = {
  soft: number | null;
  hard: number | null;
};

/** What a revert or a redo did. */
export type Restored = {
  run: number;
  steps: Array<string>;
  files: Array<FileDiff>;
  /** Strays that were left as they are. */
  strays_kept: Array<string>;
  /** Ignored files that were not reverted: created by a command, changed by hand, or changed again since. */
  ignored_kept: Array<string>;
  /** Files that were excluded from the checkpoint, and so are unchanged. */
  not_restored: Array<string>;
  /** Files whose new text is so far only in an editor. */
  unsaved: Array<string>;
};

/** How to run a plan, or to resume one. */
export type Resume = {
  /** Approves the plan as it reads now. On `resume`, it also lets an interrupted command run again. */
  yes?: boolean;
  /** Approves the plan only if it still has this content hash, which an approval pause gave. */
  approve?: string | null;
  /** Lets an interrupted command run again, without approving anything. */
  rerun?: boolean;
  /** On `resume`, accepts the errors of a `new_errors` pause. */
  accept_errors?: boolean;
  /** Whether to pause before each further step. Unset keeps what the run had. */
  step?: boolean | null;
  /** Runs just this step or phase. */
  only?: string | null;
  /** Passes every gate. */
  pass_gates?: boolean;
  /** Passes the gates of these steps or phases. */
  pass_gate?: Array<string>;
  /** Leaves flexible steps to the user or to an external agent. */
  by_hand?: boolean;
  /** First saves the editor buffers that the run waits for, including the text that the user typed. */
  save?: boolean;
  /** Shows what the plan would do and writes nothing. */
  dry_run?: boolean;
  /** Set when the workspace is a worktree made for this run. */
  worktree?: Worktree | null;
  /** Whether a user is available to answer `cairn/permit` and to save buffers. */
  attended?: boolean;
};

export type Retry = {
  /** The default is the step that the run stopped in, or else the one that ran last. */
  step?: string | null;
  /** A correction for the model. */
  note?: string | null;
  /** Approves the plan as it reads now, if it was edited. */
  yes?: boolean;
  /** Whether a user is available to answer `cairn/permit` and to save buffers. */
  attended?: boolean;
};

/** What to revert. */
export type RevertOptions = {
  /** A run's number, or the path of a plan for its latest run. The default is the latest run. */
  run?: string | null;
  /** A step or a phase. The default is the step that ran last. */
  step?: string | null;
  /** Reverts every step. */
  all?: boolean;
  /** Also reverts the steps that depend on it. */
  cascade?: boolean;
  /** Also reverts changes outside its scope that were seen while its commands ran. */
  strays?: boolean;
};

export type ReviewEdit = {
  /** The model's summary. */
  summary: string;
  /** With whole texts. */
  files: Array<FileDiff>;
};

/** How a step compares with the revision before. */
export type RevisionStatus = "same" | "changed" | "added" | "removed";

/** How much harm a step can do. */
export type Risk = "low" | "med" | "high";

/** Why a location is likely to fail. */
export type RiskKind = "unwrap" | "non_null_assertion" | "exhaustive_match" | "serialized_name";

/** How to run a plan, or to resume one. */
export type Run = {
  /** The plan: a path, a draft's name or a URI. If it is open in an editor, the unsaved text counts. */
  plan: string;
  /** Approves the plan as it reads now. On `resume`, it also lets an interrupted command run again. */
  yes?: boolean;
  /** Approves the plan only if it still has this content hash, which an approval pause gave. */
  approve?: string | null;
  /** Lets an interrupted command run again, without approving anything. */
  rerun?: boolean;
  /** On `resume`, accepts the errors of a `new_errors` pause. */
  accept_errors?: boolean;
  /** Whether to pause before each further step. Unset keeps what the run had. */
  step?: boolean | null;
  /** Runs just this step or phase. */
  only?: string | null;
  /** Passes every gate. */
  pass_gates?: boolean;
  /** Passes the gates of these steps or phases. */
  pass_gate?: Array<string>;
  /** Leaves flexible steps to the user or to an external agent. */
  by_hand?: boolean;
  /** First saves the editor buffers that the run waits for, including the text that the user typed. */
  save?: boolean;
  /** Shows what the plan would do and writes nothing. */
  dry_run?: boolean;
  /** Set when the workspace is a worktree made for this run. */
  worktree?: Worktree | null;
  /** Whether a user is available to answer `cairn/permit` and to save buffers. */
  attended?: boolean;
};

/** How to run a plan, or to resume one. */
export type RunOptions = {
  /** Approves the plan as it reads now. On `resume`, it also lets an interrupted command run again. */
  yes: boolean;
  /** Approves the plan only if it still has this content hash, which an approval pause gave. */
  approve: string | null;
  /** Lets an interrupted command run again, without approving anything. */
  rerun: boolean;
  /** On `resume`, accepts the errors of a `new_errors` pause. */
  accept_errors: boolean;
  /** Whether to pause before each further step. Unset keeps what the run had. */
  step: boolean | null;
  /** Runs just this step or phase. */
  only: string | null;
  /** Passes every gate. */
  pass_gates: boolean;
  /** Passes the gates of these steps or phases. */
  pass_gate: Array<string>;
  /** Leaves flexible steps to the user or to an external agent. */
  by_hand: boolean;
  /** First saves the editor buffers that the run waits for, including the text that the user typed. */
  save: boolean;
  /** Shows what the plan would do and writes nothing. */
  dry_run: boolean;
  /** Set when the workspace is a worktree made for this run. */
  worktree: Worktree | null;
};

/** The status of a run. */
export type RunStatus = "running" | "cancelled" | "paused" | "done" | "failed" | "interrupted" | "reverted";

export type RunSummary = {
  id: string;
  /** The plan's title. */
  title: string;
  /** The plan's path. */
  plan: string;
  /** One word, such as `running` or `done`. */
  state: string;
  /** The step that is running or waiting. */
  step: string | null;
  /** How many steps are done. */
  done: number;
  total: number;
};

/** A run and its steps. */
export type RunView = {
  run: number;
  /** Identifies the plan across saving, renaming and retitling. */
  plan_id: string;
  title: string;
  /** The plan's file; a direct edit has none. */
  path: string | null;
  status: RunStatus;
  /** When it began, in RFC 3339. */
  started: string;
  /** Who approved it last. */
  approved_by: string | null;
  /** How many new errors in its result the user accepted. */
  accepted_errors: number;
  /** The step it waits at. */
  waiting_at: string | null;
  /** Why it waits. */
  pause: Pause | null;
  /** Whether `redo` has a revert of this run to undo. */
  can_redo: boolean;
  steps: Array<StepView>;
  /** What the user can do next, the most likely first. */
  actions: Array<Action>;
};

export type Runs = {
  runs: Array<RunView>;
};

export type Save = {
  /** As the editor opened it. */
  uri: string;
  /** If the buffer is no longer at this version, the user has typed: answer null and do not save. */
  version: number | null;
};

export type SavePlan = {
  /** By default the latest draft. */
  plan?: string | null;
};

/** A buffer's text around a save, which only format-on-save has changed. */
export type SavedText = {
  before: string;
  after: string;
};

/** What to search for. */
export type Search = {
  /** A name, a message or a question. */
  query: string;
  /** Only this file or directory is searched. */
  within?: RelPath;
  /** The most results to give. */
  limit?: number;
};

/** Whether a finding stops a run. */
export type Severity = "error" | "warning";

export type Show = {
  /** `name`, `Type::name`, `Type.name`, `FILE::name` or `FILE:LINE`. */
  symbol: string;
  detail?: Detail;
};

export type ShowPlan = {
  /** By default the latest draft, or else the latest saved plan. */
  plan?: string | null;
};

export type Skip = {
  /** Whether a user is available to answer `cairn/permit` and to save buffers. */
  attended?: boolean;
};

/** A file that is not in the index. */
export type SkippedFile = {
  file: string;
  reason: string;
};

/** A line of code or comment. */
export type Snippet = {
  /** From 1. */
  line: number;
  /** Trimmed. */
  text: string;
};

export type StageDelete = {
  /** The number of the current step. */
  step: string;
  /** Relative to the workspace root. */
  path: string;
};

export type StageEdit = {
  /** The number of the current step. */
  step: string;
  /** Relative to the workspace root. */
  path: string;
  /** Text that occurs exactly once in the file. */
  old: string;
  /** The replacement text. */
  new: string;
};

export type StageWrite = {
  /** The number of the current step. */
  step: string;
  /** Relative to the workspace root. */
  path: string;
  /** The whole text, with nothing omitted. */
  content: string;
};

/** Edits that are not written yet. */
export type Staged = {
  files: Array<FileDiff>;
};

export type Status = {
  /** The daemon's process id. */
  pid: number;
  version: string;
  /** The workspace's directory. */
  root: string;
  index: IndexStatus;
  /** How many editors are connected. */
  editors: number;
  /** The latest run. */
  run: RunSummary | null;
  /** The model that this client's settings name. */
  model: string | null;
};

/** The changes of one step. */
export type StepDiff = {
  step: string;
  title: string;
  /** Whether the step has not run, so that this is what it would do. */
  preview: boolean;
  files: Array<FileDiff>;
};

/** What executes a node. */
export type StepKind = "phase" | "fixed" | "flexible";

/** What a step would do. */
export type StepPreview = {
  id: string;
  title: string;
  /** The prose of a flexible step. */
  instructions: string | null;
  /** Its operations on files, one a line, as the plan has them. */
  operations: Array<string>;
  /** The paths and symbols that the step may change besides those of its operations. */
  scope: Array<string>;
  /** Why the run will pause at this step. */
  gate: string | null;
  /** Its `run:` and `check:` commands, in order. */
  commands: Array<string>;
  /** Its fixed edits. */
  files: Array<FileDiff>;
  /** The files whose earlier changes by this step are reverted before it runs again. */
  reverts: Array<string>;
};

/** What became of one step between two revisions. */
export type StepRevision = {
  /** Its number in the new revision; for a removed step, in the old one. */
  id: string;
  /** Its number in the old revision, unless it was added. */
  old_id: string | null;
  /** Its heading's text. */
  title: string;
  /** Changed and added steps need approval. */
  status: RevisionStatus;
  /** For a changed step, what differs: keys, `prose`, `title`, `operations`, `gates` or `scope`. */
  differences: Array<string>;
};

/** The state of a step. */
export type StepState = "pending" | "running" | "done" | "failed" | "skipped" | "reverted" | "paused" | "unsaved" | "discarded";

/** A step of a run. */
export type StepView = {
  /** Identifies the step within its run, also after it is renumbered or retitled. */
  key: number;
  id: string;
  title: string;
  state: StepState;
  /** When its state last changed, in RFC 3339. */
  time: string | null;
  /** The files whose changes `revert` would revert. */
  files: Array<string>;
  /** The files that `revert --strays` would revert as well. */
  strays: Array<string>;
  /** Its summary, its error, or why it was skipped. */
  message: string | null;
};

export type Stop = { [key: string]: unknown };

export type Stopped = {
  /** The daemon that was stopped, if one was running. */
  pid: number | null;
};

export type Stopping = {
  /** The newer binary that takes over, if that is why. */
  successor: string | null;
  /** Whether work was interrupted. If not, a request that has no response was never started and can be sent again. */
  interrupted: boolean;
};

/** A change outside a step's scope. */
export type Stray = {
  path: string;
  action: FileAction;
};

/** What might change. */
export type Subject = {
  symbol: string;
} | {
  text: string;
} | "diff";

export type SubmitPlan = {
  /** The whole plan. */
  markdown: string;
  /** The plan to replace; without one, a draft is made. */
  plan?: string | null;
};

export type SymbolKind = "constructor" | "struct" | "class" | "enum" | "variant" | "trait" | "interface" | "type_alias" | "field" | "constant" | "variable" | "macro" | "function" | "method" | "impl" | "module";

export type TestModel = { [key: string]: unknown };

export type UncheckedFile = {
  file: RelPath;
  reason: string;
};

/** Why a mention of a name could not be resolved. */
export type UnresolvedReason = "reference" | "string" | "unindexed_file" | "skipped_file";

/** A mention of a name that may or may not be a use of the symbol. */
export type UnresolvedSite = {
  /** Relative to the workspace root. */
  file: RelPath;
  /** From 1. */
  line: number;
  /** From 1, in UTF-16 units. */
  column: number;
  /** The symbol's own name. Outside any symbol, the file's name. */
  name: string;
  /** The name with its owner, as in `Door::close`. */
  qualified_name: string;
  /** Of the named symbol. */
  kind?: SymbolKind | null;
  /** `FILE:LINE` of the named symbol's declaration, which any request takes as a symbol. */
  symbol?: string | null;
  /** A declaration's signature, or a site's line. Empty for a file of secrets. */
  text: string;
  /** Why it is unresolved. */
  reason: UnresolvedReason;
};

export type UnsavedFiles = {
  /** The editor's name for itself, in any case. */
  editor: string;
};

/** A symbol, and how far to walk from it. */
export type Walk = {
  /** `name`, `Type::name`, `Type.name`, `FILE::name` or `FILE:LINE`. */
  symbol: string;
  /** How many levels to follow. */
  depth?: number;
};

/** A git worktree made for one run. The run's changes are committed to its branch at the end. */
export type Worktree = {
  branch: string;
  /** Prepares the fresh checkout, in place of the plan's `setup:`. */
  setup?: string | null;
};

export type WriteDocument = {
  uri: string;
  /** The whole new text. */
  text: string;
};
