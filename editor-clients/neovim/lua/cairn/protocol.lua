---@meta
-- Generated from the Rust types: UPDATE_DOCS=1 cargo test --test daemon references

--- One thing that the user can do with a run. Its texts say what it reverts or saves.
---@class cairn.Action
---@field id cairn.ActionId
---@field label string # The text of a button, beside the message that explains the state of the run.
---@field description string # A phrase that is complete without that message, for a menu or a list.
---@field step? string # The step that it applies to.
---@field key? string # The word that selects it at a terminal prompt, as does its first letter.
---@field command string[] # The arguments of the `cairn` command that does the same.
---@field request cairn.ActionRequest

--- Identifies an action among those of one run.
---@alias cairn.ActionId "approve"|"approve_stepwise"|"approve_by_hand"|"resume"|"resume_all"|"save_and_resume"|"reapply"|"rerun"|"accept_errors"|"retry"|"skip"|"cancel"|"revert_step"|"revert_all"|"redo"|"show_diff"

--- The request that performs an action. `method` is its name without `cairn/`.
---@class cairn.ActionRequest
---@field method "resume"|"retry"|"skip"|"cancel"|"revert"|"redo"|"diff"
---@field options? cairn.RunOptions|cairn.RevertOptions|cairn.DiffOptions
---@field step? string

---@class cairn.AddScope
---@field step string
---@field path string # A path or a pattern, relative to the root.

---@class cairn.Answered
---@field text string # Markdown. Citations that are invalid are marked in it.
---@field places cairn.Citation[] # The valid citations.

--- What the user is asked to approve.
---@class cairn.Approval
---@field title string
---@field hash string # The plan's content hash. Send it back to approve exactly what was shown.
---@field revised boolean # Whether an earlier text was approved, so that `steps` holds only what changed.
---@field steps cairn.StepPreview[]
---@field context? string # The plan's other sections, such as Context, if they steer a flexible step. Approval is bound to them too.
---@field dirty_buffers string[] # Buffers with unsaved changes, which the user will have to save.
---@field sandboxed boolean # Whether commands will be confined to the workspace, temporary directories and tool caches.

--- A flexible step, with what is known around it.
---@class cairn.Assignment
---@field step string # The step's number.
---@field wording string # The step's own Markdown, with its scope and checks.
---@field plan string # The whole plan. Empty if an external agent may not see it, or a file that it edits or moves.
---@field added_scope string[] # Paths that the user has added to the step's scope.
---@field earlier string[] # A line for each step that is done.
---@field note? string # The user's correction.
---@field failure? string # What went wrong with the last attempt, whose edits are in place.
---@field staged cairn.FileDiff[] # The edits that wait for `cairn/finishStep`.

--- A cited answer, for a user or a model.
---@class cairn.Brief
---@field results cairn.Hit[] # The locations that the text cites, best first.
---@field paths cairn.Hop[][] # Call paths that end at the best results.
---@field unresolved cairn.UnresolvedSite[] # The sites that might call the best function, but could not be resolved.
---@field commits cairn.Commit[] # Recent commits that removed or renamed matching code.
---@field text string # Markdown, within the budget. It quotes no ignored or secret file.
---@field notes string[] # What the reader should know about the search, such as a missing model.

--- One `cairn` binary.
---@class cairn.Build
---@field version string
---@field modified integer # When the file was written, in milliseconds since 1970. It orders builds of one version.
---@field executable string

---@class cairn.BuildIndex
---@field rebuild? boolean # Forget the cache and read every file again.

--- One resolved call, with the target that a compiler would name.
---@class cairn.Call
---@field file cairn.RelPath # The calling file.
---@field line integer # The line of the callee's name at the site.
---@field name string # The target's name.
---@field target_file cairn.RelPath # The file that declares the target.
---@field target_line integer # The line of the target's name.
---@field confidence cairn.Confidence # How sure the target is.

---@class cairn.Callees
---@field symbol string # `name`, `Type::name`, `Type.name`, `FILE::name` or `FILE:LINE`.
---@field depth? integer # How many levels to follow.

---@class cairn.Callers
---@field symbol string # `name`, `Type::name`, `Type.name`, `FILE::name` or `FILE:LINE`.
---@field depth? integer # How many levels to follow.

---@class cairn.Calls
---@field calls cairn.Call[] # In the order of path and position.

---@alias cairn.Cancel table<string, any>

--- How sure it is that a site reaches a symbol, from weakest to strongest.
---@alias cairn.Certainty "guess"|"dynamic"|"certain"

---@class cairn.Check
---@field base? string # A git revision. The code is compared with the merge base of it and `HEAD`. The default is `HEAD`.
---@field paths? string[] # Files or directories. Only what is broken in them, or by a change in them, is reported. The default is all.

--- The kinds of problem that a change can cause.
---@alias cairn.CheckCode "parse-error"|"undefined-name"|"duplicate-definition"|"private-access"|"argument-mismatch"|"missing-field"|"missing-member"|"non-exhaustive"|"type-mismatch"|"signature-changed"

--- One cause, with each site that it breaks.
---@class cairn.CheckDiagnostic
---@field file cairn.RelPath # The file of the first site.
---@field line integer # The line of the first site, from 1.
---@field severity cairn.Severity # An error is certain, and anything less is a warning.
---@field code cairn.CheckCode
---@field message string
---@field cause? cairn.DiagnosticCause # The declaration that the sites no longer fit.
---@field origin cairn.RelPath # The changed file that most likely caused it.
---@field sites cairn.DiagnosticSite[] # In the order of paths and lines.

---@class cairn.CheckPlan
---@field plan? string # By default the latest draft, or else the latest saved plan.

---@class cairn.CheckReport
---@field diagnostics cairn.CheckDiagnostic[] # One for each cause, with the errors first.
---@field changed_file_count integer # How many files differ from the base.
---@field checked_file_count integer # How many source files the change can affect.
---@field unchecked cairn.UncheckedFile[] # The source files that the change can affect and that could not be checked.

--- A plan and what checking it found.
---@class cairn.CheckedPlan
---@field path string # Relative to the root for a plan in the workspace, and otherwise absolute.
---@field uri string # How this client opens it.
---@field name string # Its file's name without `.md`.
---@field title string # Its first heading.
---@field draft boolean # Whether it is a draft, kept outside the workspace.
---@field steps integer # How many steps it has.
---@field steps_done integer # The steps that its run has behind it, which were not checked.
---@field diagnostics cairn.PlanDiagnostic[] # In the order of the text.

--- A location that an answer cites, and that exists.
---@class cairn.Citation
---@field file string
---@field line integer
---@field name string # The name cited with it, or else the text of the line.

---@class cairn.Clarified
---@field answer? string # One of the options, or the user's own text.

--- A clarifying question.
---@class cairn.ClarifyingQuestion
---@field question string # One short question.
---@field options string[] # Two to four likely answers, the best first. The user can always type another.

--- What `gc` freed and what is left.
---@class cairn.Collected
---@field runs_dropped integer[]
---@field runs_kept integer
---@field bytes_freed integer
---@field bytes_kept integer
---@field backups_dropped integer
---@field missing_workspaces cairn.CollectedWorkspace[] # Other workspaces whose roots no longer exist. Their bytes are not counted above.

--- What `gc` deleted of a workspace whose root no longer exists.
---@class cairn.CollectedWorkspace
---@field root? string # `null` for a cache whose root is unknown.
---@field bytes_freed integer
---@field bytes_kept integer # The size of its runs and drafts, which are kept until they have been unused for 30 days.

--- A recent commit that removed or renamed code matching a question.
---@class cairn.Commit
---@field hash string # Abbreviated.
---@field date string # As `YYYY-MM-DD`.
---@field subject string # The first line of its message.
---@field change string # What it did, such as ``removed `sum_month` from src/report.rs``.

---@class cairn.ComparePlans
---@field old string # The earlier revision.
---@field new string # The later revision.

--- What became of each step.
---@class cairn.Comparison
---@field steps cairn.StepRevision[] # The later revision's steps in order, then the removed ones.

--- Ordered from weakest to strongest.
---@alias cairn.Confidence "guess"|"certain"

--- What the user chose.
---@alias cairn.ConversationMode "auto"|"ask"|"plan"|"no_plan"

---@class cairn.Converse
---@field text string # What the user typed.
---@field mode? cairn.ConversationMode
---@field conversation? integer # From an earlier reply, to continue its conversation.
---@field plan? string # A plan to revise as `text` says: a path, a draft's name or a URI.
---@field interactive? boolean # Whether a user is available to answer `cairn/question`, `cairn/reviewEdit` and `cairn/permit`.
---@field needs_model? boolean # In `plan` mode with no model configured, fails rather than write an outline.
---@field yes? boolean # Accepts a small edit without asking.

---@class cairn.ConverseReply
---@field conversation integer # Send it with the next request to continue the conversation.
---@field outcome cairn.Product

---@alias cairn.CurrentStep table<string, any>

--- One module's use of another.
---@class cairn.Dependency
---@field module cairn.RelPath # The path of the module used.
---@field weight integer # How many references lead there.

--- Each size holds the one before it.
---@alias cairn.Detail "name"|"signature"|"doc"|"body"

---@class cairn.DiagnosticCause
---@field name string
---@field file cairn.RelPath
---@field line integer
---@field is_removed boolean # If so, `file` and `line` are those in the base.

--- The kinds of finding.
---@alias cairn.DiagnosticCode "unknown-file"|"unknown-symbol"|"ambiguous-symbol"|"stale-line"|"patch-mismatch"|"name-collision"|"unknown-step"|"cycle"|"order"|"out-of-scope"|"missed-caller"|"syntax"|"artifact-mismatch"|"unsafe-change"|"refused"|cairn.CheckCode

---@class cairn.DiagnosticSite
---@field file cairn.RelPath
---@field line integer
---@field span cairn.Range_of_uint # Byte offsets into the file.
---@field text string # The source line.
---@field is_changed boolean # Whether the change added or edited the line.
---@field message? string # Present if it differs from the diagnostic's.
---@field containers string[] # The names of the declarations around the site, innermost first.

--- Which changes to show.
---@class cairn.DiffOptions
---@field run? string # A run's number, or the path of a plan for its latest run. The default is the latest run.
---@field step? string # A step or a phase. The default is every step that changed something.
---@field texts? boolean # Includes each file's whole text before and after.

---@class cairn.Diffs
---@field steps cairn.StepDiff[]

---@class cairn.DocumentText
---@field text string

--- A plan and what checking it found.
---@class cairn.DraftedPlan
---@field path string # Relative to the root for a plan in the workspace, and otherwise absolute.
---@field uri string # How this client opens it.
---@field name string # Its file's name without `.md`.
---@field title string # Its first heading.
---@field draft boolean # Whether it is a draft, kept outside the workspace.
---@field steps integer # How many steps it has.
---@field steps_done integer # The steps that its run has behind it, which were not checked.
---@field diagnostics cairn.PlanDiagnostic[] # In the order of the text.
---@field markdown string # Its whole text.
---@field outline boolean # No model is configured, so this is an outline from the index.
---@field outgrown boolean # It began as a small edit and grew, so the user has not asked for anything this large.
---@field changes cairn.StepRevision[] # For a revision, what became of each step.

---@class cairn.Edited
---@field summary string # The model's summary.
---@field files cairn.FileDiff[] # Empty if the model changed nothing.
---@field run? cairn.Outcome # The run that made the edit, if it was accepted.
---@field path? string # If no user was available to accept or decline it, a draft of one step that makes it.
---@field uri? string # How this client opens that draft.

--- The `initializationOptions` of LSP's `initialize`.
---@class cairn.EditorOptions
---@field virtual_documents? boolean # The editor opens `cairn:` documents, and draws the state of steps itself.
---@field save? boolean # The editor answers `cairn/save`.
---@field open_on_demand? boolean # The editor cannot list its open buffers, and answers `cairn/openDocuments` instead.

--- Ordered from the most telling to the least.
---@alias cairn.EntryKind "main"|"route"|"command"|"job"|"script"|"public_api"

--- An entry point of the program.
---@class cairn.EntryPoint
---@field file cairn.RelPath # Relative to the workspace root.
---@field line integer # From 1.
---@field column integer # From 1, in UTF-16 units.
---@field name string # The symbol's own name. Outside any symbol, the file's name.
---@field qualified_name string # The name with its owner, as in `Door::close`.
---@field kind? cairn.SymbolKind # Of the named symbol.
---@field symbol? string # `FILE:LINE` of the named symbol's declaration, which any request takes as a symbol.
---@field text string # A declaration's signature, or a site's line. Empty for a file of secrets.
---@field entry cairn.EntryKind # Its kind.
---@field trigger? string # The route, command name or schedule.

--- Why a request failed. It travels as the `data` of a JSON-RPC error.
---@class cairn.Error
---@field kind cairn.ErrorKind
---@field message string # The cause.
---@field hint? string # The next step.
---@field causes? string[] # The errors of lower layers that led to it, outermost first.
---@field details? cairn.ErrorDetails # More for programs to read, such as `candidates` or `diagnostics`.

--- Structured data about an error: an object with one key. With `--json`, that key is beside `error`.
---@class cairn.ErrorDetails
---@field suggestions? cairn.Place[]
---@field candidates? cairn.Place[]
---@field diagnostics? cairn.PlanDiagnostic[]
---@field conflicts? string[]
---@field dependents? string[]

--- The class of an error. It picks the command line's exit status.
---@alias cairn.ErrorKind "usage"|"not-found"|"ambiguous"|"failed"|"waiting"|"cancelled"|"restarting"|"internal"

--- One thing that happened. As JSON it is a flat object whose `event` key names the kind.
---@class cairn.Event
---@field step? string # The step it belongs to, such as `1.2`; `verification` and `setup` name those parts of a plan.
---@field run? integer # The number of the run it belongs to.
---@field text string # What to show for it: one or more lines, or a fragment of a stream if `severity` is `output`.
---@field severity cairn.EventSeverity|string
---@field event "triaged"|"plan_created"|"plan_revised"|"plan_previewed"|"plan_approved"|"plan_started"|"diagnostic"|"step_started"|"files_changed"|"files_restored"|"command_started"|"command_output"|"command_finished"|"strays"|"new_diagnostics"|"waiting_for_save"|"saved"|"discarded"|"step_completed"|"step_failed"|"step_skipped"|"step_reverted"|"step_redone"|"scope_added"|"tool_used"|"subagent_started"|"subagent_finished"|"usage"|"text"|"notice"|"paused"|"plan_finished"
---@field route? string
---@field reason? string|"approval"|"gate"|"step"|"manual"|"no_model"|"by_hand"|"model"|"unsaved"|"discarded"|"interrupted"|"new_errors"
---@field path? string
---@field title? string
---@field changes? string[]
---@field approval? cairn.Approval
---@field steps? string[]|integer
---@field origin? string
---@field resumed? boolean
---@field line? integer
---@field code? string
---@field message? string
---@field flexible? boolean
---@field position? integer
---@field of? integer
---@field files? cairn.FileDiff[]|cairn.Stray[]|string[]
---@field not_restored? string[]
---@field command? string
---@field check? boolean
---@field ok? boolean
---@field exit_code? integer
---@field outcome? string
---@field millis? integer
---@field diagnostics? cairn.CheckDiagnostic[]
---@field unchecked? cairn.UncheckedFile[]
---@field file? string
---@field summary? string
---@field error? string
---@field tool? string
---@field refused? string
---@field id? integer
---@field question? string
---@field input_tokens? integer
---@field output_tokens? integer
---@field cached_tokens? integer
---@field why? string
---@field commands? string[]
---@field advice? string
---@field instructions? string
---@field scope? string[]
---@field status? cairn.RunStatus
---@field done? integer
---@field failed? integer
---@field skipped? integer
---@field unverified? string[]
---@field accepted_errors? integer

--- How prominently to show an event.
---@alias cairn.EventSeverity "info"|"success"|"warning"|"error"|"debug"|"output"

---@alias cairn.ExportCalls table<string, any>

---@alias cairn.ExternalAgent table<string, any>

--- What happened to a file.
---@alias cairn.FileAction "created"|"modified"|"moved"|"deleted"

--- One file's change.
---@class cairn.FileDiff
---@field path string
---@field action cairn.FileAction
---@field old_path? string # Where a moved file was.
---@field added integer
---@field removed integer
---@field diff string # Unified diff hunks, without file headers.
---@field note? string # Why there are no hunks: the file is binary, too large, or only its mode changed.
---@field before? string # The whole earlier text, when whole texts were asked for.
---@field after? string # The whole later text, when whole texts were asked for.

---@class cairn.FindImpact
---@field subject cairn.Subject
---@field depth? integer # The most layers to follow; without it, all.

---@class cairn.FindPaths
---@field from? string # The symbol to start from; without one, the entry points.
---@field to string # The symbol to reach.

---@class cairn.FindPlan
---@field plan? string # By default the latest draft, or else the latest saved plan.

---@class cairn.FindSecrets
---@field text string

---@class cairn.FinishStep
---@field step string # The number of the current step.
---@field summary string # What was done, or the answer of a read-only step. Later steps are told it.

---@class cairn.Finished
---@field outcome cairn.Outcome
---@field account string[] # What happened, with the end of a failed command's output. Values from secret files are masked.

--- A named set of edits to the plan's own text.
---@class cairn.Fix
---@field title string # What a menu shows.
---@field edits cairn.FixEdit[] # In ascending order, not overlapping.

--- One replacement in the plan's text.
---@class cairn.FixEdit
---@field span cairn.Range_of_uint # The bytes to replace.
---@field text string # What to put there.

--- The answer to a search.
---@class cairn.Found
---@field results cairn.Hit[] # Best first.
---@field notes string[] # What the reader should know about the search, such as a missing model.

---@class cairn.Gc
---@field max_bytes? integer # How large the store may stay. The default is the `checkpoints.max_bytes` setting.
---@field keep? integer # How many finished runs to keep at most.

---@class cairn.GetMap
---@field path? cairn.RelPath # The directory to describe; without one, the workspace.

---@alias cairn.GetStatus table<string, any>

--- A phase or a step.
---@class cairn.Goal
---@field id string # Its number.
---@field title string # Its heading's text.
---@field line integer # The line of its heading, from 1.
---@field kind cairn.StepKind # What executes it.
---@field risk cairn.Risk # As written, or high if it cannot be undone.
---@field gate? string # Why a run pauses at it.
---@field after string[] # The numbers under its own `after:`.
---@field actions string[] # Its operations and checks, one line each.
---@field state cairn.StepState # A phase's state sums up its steps'.
---@field done integer # How many of the steps at or under it are done.
---@field total integer # How many steps there are at or under it.
---@field children cairn.Goal[] # Empty for a step.

--- A plan's phases and steps.
---@class cairn.GoalTree
---@field path string # Relative to the root for a plan in the workspace, and otherwise absolute.
---@field uri string # How this client opens it.
---@field name string # Its file's name without `.md`.
---@field title string # Its first heading.
---@field draft boolean # Whether it is a draft, kept outside the workspace.
---@field text string # The whole plan.
---@field status? cairn.RunStatus # The status of its latest run, if it has had one.
---@field nodes cairn.Goal[] # The outermost phases and steps.
---@field verification string[] # The commands that run once every step is done.
---@field problems cairn.PlanDiagnostic[] # What could not be read, and so is missing from the tree.

---@class cairn.Hello
---@field build cairn.Build
---@field env table<string, string> # The client's environment, which its runs and model calls use.
---@field limits cairn.ProcessLimits # The limits that its commands get.

--- A search result.
---@class cairn.Hit
---@field file cairn.RelPath # Relative to the workspace root.
---@field line integer # From 1.
---@field column integer # From 1, in UTF-16 units.
---@field name string # The symbol's own name. Outside any symbol, the file's name.
---@field qualified_name string # The name with its owner, as in `Door::close`.
---@field kind? cairn.SymbolKind # Of the named symbol.
---@field symbol? string # `FILE:LINE` of the named symbol's declaration, which any request takes as a symbol.
---@field text string # A declaration's signature, or a site's line. Empty for a file of secrets.
---@field score number # Higher is better; comparable only within one answer.
---@field matched? cairn.Snippet # The line inside the declaration that matches best, if it is not the signature.

--- One function on a path.
---@class cairn.Hop
---@field file cairn.RelPath # Relative to the workspace root.
---@field line integer # From 1.
---@field column integer # From 1, in UTF-16 units.
---@field name string # The symbol's own name. Outside any symbol, the file's name.
---@field qualified_name string # The name with its owner, as in `Door::close`.
---@field kind? cairn.SymbolKind # Of the named symbol.
---@field symbol? string # `FILE:LINE` of the named symbol's declaration, which any request takes as a symbol.
---@field text string # A declaration's signature, or a site's line. Empty for a file of secrets.
---@field confidence cairn.Certainty # How sure it is that the hop before leads here.
---@field site? cairn.Location # Where the hop before calls it, or passes it on; absent on the first hop.
---@field through? string # The trait or interface method that the site names.
---@field entry? cairn.EntryKind # On the first hop, the kind of entry point that it is.
---@field trigger? string # The entry point's route, command name or schedule.

--- What a change would reach.
---@class cairn.Impact
---@field subjects cairn.Place[] # The symbols that the walk starts from.
---@field removed cairn.Place[] # Symbols that the diff removes, at their locations in the last commit.
---@field layers cairn.Link[][] # First every direct use; then, in each further layer, one site for each newly reached user.
---@field entry_points cairn.EntryPoint[] # The entry points reached.
---@field tests cairn.Place[] # The tests reached, nearest first.
---@field risks cairn.ImpactRisk[] # Locations that are likely to fail.
---@field unresolved cairn.UnresolvedSite[] # Unresolved sites that might be direct users.
---@field truncated boolean # Whether further layers were omitted.
---@field notes string[] # What the reader should know about the answer, such as that unresolved sites were omitted.

--- A location that is likely to fail.
---@class cairn.ImpactRisk
---@field file cairn.RelPath # Relative to the workspace root.
---@field line integer # From 1.
---@field column integer # From 1, in UTF-16 units.
---@field name string # The symbol's own name. Outside any symbol, the file's name.
---@field qualified_name string # The name with its owner, as in `Door::close`.
---@field kind? cairn.SymbolKind # Of the named symbol.
---@field symbol? string # `FILE:LINE` of the named symbol's declaration, which any request takes as a symbol.
---@field text string # A declaration's signature, or a site's line. Empty for a file of secrets.
---@field risk cairn.RiskKind # Why.

---@class cairn.IndexStatus
---@field ready boolean # False until the workspace has been read once. Queries wait for that.
---@field files integer
---@field symbols integer
---@field skipped cairn.SkippedFile[]
---@field warnings string[] # What makes the index slower or smaller than it should be, each with its remedy.

---@class cairn.IndexSummary
---@field files integer # Source files that were parsed.
---@field symbols integer
---@field calls integer # Calls whose target is known.
---@field skipped cairn.SkippedFile[]
---@field warnings string[]

--- A module's layer in the call graph.
---@alias cairn.Layer "entry"|"logic"|"utility"|"standalone"|"tests"

--- A use of a symbol, or a symbol used.
---@class cairn.Link
---@field file cairn.RelPath # Relative to the workspace root.
---@field line integer # From 1.
---@field column integer # From 1, in UTF-16 units.
---@field name string # The symbol's own name. Outside any symbol, the file's name.
---@field qualified_name string # The name with its owner, as in `Door::close`.
---@field kind? cairn.SymbolKind # Of the named symbol.
---@field symbol? string # `FILE:LINE` of the named symbol's declaration, which any request takes as a symbol.
---@field text string # A declaration's signature, or a site's line. Empty for a file of secrets.
---@field confidence cairn.Certainty # How sure the link is.
---@field usage? cairn.ReferenceKind # What the site does with the symbol; absent for a match in plain text.
---@field through? string # The trait, interface or implementing method by way of which the link holds.
---@field site? cairn.Location # For a callee, where it is first called.
---@field depth integer # 1 for a direct link.
---@field parent? integer # The position in `results` of the link that this one continues.

--- What uses a symbol, or what it calls.
---@class cairn.Links
---@field symbol cairn.Place # The symbol asked about.
---@field results cairn.Link[] # Nearest first.
---@field unresolved cairn.UnresolvedSite[] # Sites that could not be resolved. They might belong to the answer, but are not known to.
---@field truncated boolean # Whether deeper levels were omitted because of their size.
---@field notes string[] # What the reader should know about the answer, such as that unresolved sites were omitted.

---@alias cairn.ListPlans table<string, any>

---@class cairn.ListRecoverable
---@field all? boolean # Includes entries that are more than 30 days old.

--- A line of a file.
---@class cairn.Location
---@field file cairn.RelPath # Relative to the workspace root.
---@field line integer # From 1.

---@class cairn.Log
---@field run? string # A run's number, or a plan for its latest run. The default is the latest run.
---@field all? boolean # Lists every run that is kept.

--- The modules below a directory.
---@class cairn.Map
---@field modules cairn.Module[] # From the entry layer down.
---@field cycles cairn.RelPath[][] # Each is a set of modules that all depend on one another, directly or not.

--- A model's answer to a test request.
---@class cairn.ModelTest
---@field model? string # The models and their address; null if none is configured, so that nothing was sent.
---@field calls_tools boolean # Whether it called the tool that it was asked to. Drafting and editing need that.

--- A package, a directory or a file.
---@class cairn.Module
---@field path cairn.RelPath # Its directory or file, which `map` takes to look inside.
---@field name string # The last part of the path.
---@field role cairn.Layer # Its layer in the call graph.
---@field summary string # What its manifest or leading comment says of it; may be empty.
---@field files integer # Source files.
---@field lines integer # Their lines.
---@field public_count integer # How many public top-level symbols it has.
---@field public public cairn.Place[] # The ones that other modules use most.
---@field depends_on cairn.Dependency[] # Heaviest first. Test code inside a module does not count.

---@class cairn.OpenDocuments
---@field uris string[]

--- How a request to run, resume, retry or skip ended. The details came as events.
---@class cairn.Outcome
---@field run? integer # The run's number; a dry run has none.
---@field status cairn.RunStatus
---@field step? string # The step it waits at or failed in.
---@field pause? cairn.Pause # Why it waits.
---@field actions cairn.Action[] # What the user can do next, the most likely first.

---@class cairn.OutlinePlan
---@field task string # What should change, in natural language.

--- The ways in which calls lead to a symbol.
---@class cairn.Paths
---@field target cairn.Place # The end of every path.
---@field paths cairn.Hop[][] # The most telling first, each from its start to the target.
---@field truncated boolean # Whether there may be more paths than these.
---@field unresolved cairn.UnresolvedSite[] # The unresolved sites by which there might be a path; if there are paths, those of the target and the handlers.
---@field notes string[] # What the reader should know about the answer, such as that unresolved sites were omitted.

--- Why a run waits for the user.
---@class cairn.Pause
---@field reason "approval"|"gate"|"step"|"manual"|"no_model"|"by_hand"|"model"|"unsaved"|"discarded"|"interrupted"|"new_errors"
---@field approval? cairn.Approval
---@field title? string
---@field why? string
---@field commands? string[]
---@field files? cairn.FileDiff[]|string[]
---@field text? string
---@field steps? string[]
---@field advice? string
---@field instructions? string
---@field scope? string[]
---@field error? string
---@field command? string
---@field diagnostics? cairn.CheckDiagnostic[]

--- Something that the approved plan does not cover.
---@class cairn.Permission
---@field title string # The question, such as "Run a command that the plan does not list?".
---@field detail string # Exactly what would be done.

--- A declaration, or a site named after the symbol around it.
---@class cairn.Place
---@field file cairn.RelPath # Relative to the workspace root.
---@field line integer # From 1.
---@field column integer # From 1, in UTF-16 units.
---@field name string # The symbol's own name. Outside any symbol, the file's name.
---@field qualified_name string # The name with its owner, as in `Door::close`.
---@field kind? cairn.SymbolKind # Of the named symbol.
---@field symbol? string # `FILE:LINE` of the named symbol's declaration, which any request takes as a symbol.
---@field text string # A declaration's signature, or a site's line. Empty for a file of secrets.

--- One finding about a plan.
---@class cairn.PlanDiagnostic
---@field line integer # The line in the plan, from 1.
---@field severity cairn.Severity # Errors stop a run before anything is written; warnings do not.
---@field code cairn.DiagnosticCode # The kind of finding.
---@field message string # The cause and the next step.
---@field step? string # The number of the step it is about.
---@field span cairn.Range_of_uint # The bytes of the plan's text it is about.
---@field fixes? cairn.Fix[] # Edits to the plan that would resolve it, best first.

--- Where a plan is.
---@class cairn.PlanFile
---@field path string # Relative to the root for a plan in the workspace, and otherwise absolute.
---@field uri string # How this client opens it.
---@field name string # Its file's name without `.md`.
---@field title string # Its first heading.
---@field draft boolean # Whether it is a draft, kept outside the workspace.

---@class cairn.PlanList
---@field plans cairn.PlanSummary[] # Drafts first; latest first.

--- A line of the list of plans.
---@class cairn.PlanSummary
---@field path string # Relative to the root for a plan in the workspace, and otherwise absolute.
---@field uri string # How this client opens it.
---@field name string # Its file's name without `.md`.
---@field title string # Its first heading.
---@field draft boolean # Whether it is a draft, kept outside the workspace.
---@field steps integer # How many steps it has.
---@field done integer # How many of them its latest run has done.
---@field status? cairn.RunStatus # The status of its latest run, if it has had one.

--- What a child process inherits besides its environment. An absent value means the daemon's own.
---@class cairn.ProcessLimits
---@field umask? integer
---@field niceness? integer
---@field resources table<string, cairn.ResourceLimit> # By the name after `RLIMIT_`, in lower case, such as `nofile`.

--- The result of a request.
---@class cairn.Product
---@field text? string
---@field places? cairn.Citation[]
---@field kind "answer"|"plan"|"edit"
---@field path? string
---@field uri? string
---@field name? string
---@field title? string
---@field draft? boolean
---@field steps? integer
---@field steps_done? integer
---@field diagnostics? cairn.PlanDiagnostic[]
---@field markdown? string
---@field outline? boolean
---@field outgrown? boolean
---@field changes? cairn.StepRevision[]
---@field summary? string
---@field files? cairn.FileDiff[]
---@field run? cairn.Outcome

---@class cairn.Progress
---@field title string
---@field done integer
---@field total integer # Zero while it is not known.

--- A question about the code.
---@class cairn.Question
---@field question string # In natural language.
---@field within? cairn.RelPath # Only this file or directory is searched.
---@field budget? integer # The most tokens that the text may take, at four characters each; by default the `explore.budget` setting.
---@field depth? integer # How many calls up from a result to follow; by default the `explore.depth` setting.

---@class cairn.Range_of_uint
---@field start integer
---@field end integer

---@class cairn.ReadDocument
---@field uri string # `cairn://WORKSPACE_ID/drafts/NAME.md`.

---@class cairn.ReadStaged
---@field path string # Relative to the workspace root.

--- Selects file versions. At least one of `id` and `paths` is required.
---@class cairn.Recover
---@field id? string # An entry. The default is the newest entry that has each file.
---@field paths? string[] # Files or directories, absolute or relative to the root. The default is every file of the entry.
---@field working_directory? string # The absolute base directory for a path that matches nothing relative to the root.
---@field to? string # A directory, absolute or relative to the root, that receives copies. The default is the original paths.

---@class cairn.RecoverableContent
---@field id string # The entry that this version is from.
---@field path string
---@field base64 string # The file's bytes, or a symlink's target.

---@class cairn.RecoverableContents
---@field files cairn.RecoverableContent[]

---@class cairn.RecoverableEntries
---@field entries cairn.RecoverableEntry[]

--- File versions that were removed or overwritten together.
---@class cairn.RecoverableEntry
---@field id string # Such as `r3-0` for a checkpoint of run 3, or `b2` for a backup. An id is never reused.
---@field time string # In RFC 3339 format.
---@field reason string # What removed or overwrote the files.
---@field run? integer
---@field files cairn.RecoverableFile[]

---@class cairn.RecoverableFile
---@field path string # Relative to the root, or absolute for a file outside the workspace.
---@field size integer # In bytes.

---@class cairn.Recovered
---@field files string[] # The files that now have the selected versions.
---@field unsaved string[] # Those of `files` that have it only in an editor's unsaved buffer.
---@field backup? string # The entry that holds what was overwritten, if anything was.

--- Selects file versions. At least one of `id` and `paths` is required.
---@class cairn.RecoverySelection
---@field id? string # An entry. The default is the newest entry that has each file.
---@field paths? string[] # Files or directories, absolute or relative to the root. The default is every file of the entry.
---@field working_directory? string # The absolute base directory for a path that matches nothing relative to the root.

---@alias cairn.Redo table<string, any>

---@alias cairn.ReferenceKind "type"|"macro"|"call"|"read"|"write"|"inherit"|"import"|"alias"

---@class cairn.Refs
---@field symbol string # `name`, `Type::name`, `Type.name`, `FILE::name` or `FILE:LINE`.
---@field depth? integer # How many levels to follow.

---@class cairn.RejectPlan
---@field plan? string # By default the latest draft.

--- A path inside the workspace: `/`-separated, with no `.` or `..` left in it. The root is the empty path.
---@alias cairn.RelPath string

--- An absent value is unlimited.
---@class cairn.ResourceLimit
---@field soft? integer
---@field hard? integer

--- What a revert or a redo did.
---@class cairn.Restored
---@field run integer
---@field steps string[]
---@field files cairn.FileDiff[]
---@field strays_kept string[] # Strays that were left as they are.
---@field ignored_kept string[] # Ignored files that were not reverted: created by a command, changed by hand, or changed again since.
---@field not_restored string[] # Files that were excluded from the checkpoint, and so are unchanged.
---@field unsaved string[] # Files whose new text is so far only in an editor.

--- How to run a plan, or to resume one.
---@class cairn.Resume
---@field yes? boolean # Approves the plan as it reads now. On `resume`, it also lets an interrupted command run again.
---@field approve? string # Approves the plan only if it still has this content hash, which an approval pause gave.
---@field rerun? boolean # Lets an interrupted command run again, without approving anything.
---@field accept_errors? boolean # On `resume`, accepts the errors of a `new_errors` pause.
---@field step? boolean # Whether to pause before each further step. Unset keeps what the run had.
---@field only? string # Runs just this step or phase.
---@field pass_gates? boolean # Passes every gate.
---@field pass_gate? string[] # Passes the gates of these steps or phases.
---@field by_hand? boolean # Leaves flexible steps to the user or to an external agent.
---@field save? boolean # First saves the editor buffers that the run waits for, including the text that the user typed.
---@field dry_run? boolean # Shows what the plan would do and writes nothing.
---@field worktree? cairn.Worktree # Set when the workspace is a worktree made for this run.
---@field attended? boolean # Whether a user is available to answer `cairn/permit` and to save buffers.

---@class cairn.Retry
---@field step? string # The default is the step that the run stopped in, or else the one that ran last.
---@field note? string # A correction for the model.
---@field yes? boolean # Approves the plan as it reads now, if it was edited.
---@field attended? boolean # Whether a user is available to answer `cairn/permit` and to save buffers.

--- What to revert.
---@class cairn.RevertOptions
---@field run? string # A run's number, or the path of a plan for its latest run. The default is the latest run.
---@field step? string # A step or a phase. The default is the step that ran last.
---@field all? boolean # Reverts every step.
---@field cascade? boolean # Also reverts the steps that depend on it.
---@field strays? boolean # Also reverts changes outside its scope that were seen while its commands ran.

---@class cairn.ReviewEdit
---@field summary string # The model's summary.
---@field files cairn.FileDiff[] # With whole texts.

--- How a step compares with the revision before.
---@alias cairn.RevisionStatus "same"|"changed"|"added"|"removed"

--- How much harm a step can do.
---@alias cairn.Risk "low"|"med"|"high"

--- Why a location is likely to fail.
---@alias cairn.RiskKind "unwrap"|"non_null_assertion"|"exhaustive_match"|"serialized_name"

--- How to run a plan, or to resume one.
---@class cairn.Run
---@field plan string # The plan: a path, a draft's name or a URI. If it is open in an editor, the unsaved text counts.
---@field yes? boolean # Approves the plan as it reads now. On `resume`, it also lets an interrupted command run again.
---@field approve? string # Approves the plan only if it still has this content hash, which an approval pause gave.
---@field rerun? boolean # Lets an interrupted command run again, without approving anything.
---@field accept_errors? boolean # On `resume`, accepts the errors of a `new_errors` pause.
---@field step? boolean # Whether to pause before each further step. Unset keeps what the run had.
---@field only? string # Runs just this step or phase.
---@field pass_gates? boolean # Passes every gate.
---@field pass_gate? string[] # Passes the gates of these steps or phases.
---@field by_hand? boolean # Leaves flexible steps to the user or to an external agent.
---@field save? boolean # First saves the editor buffers that the run waits for, including the text that the user typed.
---@field dry_run? boolean # Shows what the plan would do and writes nothing.
---@field worktree? cairn.Worktree # Set when the workspace is a worktree made for this run.
---@field attended? boolean # Whether a user is available to answer `cairn/permit` and to save buffers.

--- How to run a plan, or to resume one.
---@class cairn.RunOptions
---@field yes boolean # Approves the plan as it reads now. On `resume`, it also lets an interrupted command run again.
---@field approve? string # Approves the plan only if it still has this content hash, which an approval pause gave.
---@field rerun boolean # Lets an interrupted command run again, without approving anything.
---@field accept_errors boolean # On `resume`, accepts the errors of a `new_errors` pause.
---@field step? boolean # Whether to pause before each further step. Unset keeps what the run had.
---@field only? string # Runs just this step or phase.
---@field pass_gates boolean # Passes every gate.
---@field pass_gate string[] # Passes the gates of these steps or phases.
---@field by_hand boolean # Leaves flexible steps to the user or to an external agent.
---@field save boolean # First saves the editor buffers that the run waits for, including the text that the user typed.
---@field dry_run boolean # Shows what the plan would do and writes nothing.
---@field worktree? cairn.Worktree # Set when the workspace is a worktree made for this run.

--- The status of a run.
---@alias cairn.RunStatus "running"|"cancelled"|"paused"|"done"|"failed"|"interrupted"|"reverted"

---@class cairn.RunSummary
---@field id string
---@field title string # The plan's title.
---@field plan string # The plan's path.
---@field state string # One word, such as `running` or `done`.
---@field step? string # The step that is running or waiting.
---@field done integer # How many steps are done.
---@field total integer

--- A run and its steps.
---@class cairn.RunView
---@field run integer
---@field plan_id string # Identifies the plan across saving, renaming and retitling.
---@field title string
---@field path? string # The plan's file; a direct edit has none.
---@field status cairn.RunStatus
---@field started string # When it began, in RFC 3339.
---@field approved_by? string # Who approved it last.
---@field accepted_errors integer # How many new errors in its result the user accepted.
---@field waiting_at? string # The step it waits at.
---@field pause? cairn.Pause # Why it waits.
---@field can_redo boolean # Whether `redo` has a revert of this run to undo.
---@field steps cairn.StepView[]
---@field actions cairn.Action[] # What the user can do next, the most likely first.

---@class cairn.Runs
---@field runs cairn.RunView[]

---@class cairn.Save
---@field uri string # As the editor opened it.
---@field version? integer # If the buffer is no longer at this version, the user has typed: answer null and do not save.

---@class cairn.SavePlan
---@field plan? string # By default the latest draft.

--- A buffer's text around a save, which only format-on-save has changed.
---@class cairn.SavedText
---@field before string
---@field after string

--- What to search for.
---@class cairn.Search
---@field query string # A name, a message or a question.
---@field within? cairn.RelPath # Only this file or directory is searched.
---@field limit? integer # The most results to give.

--- Whether a finding stops a run.
---@alias cairn.Severity "error"|"warning"

---@class cairn.Show
---@field symbol string # `name`, `Type::name`, `Type.name`, `FILE::name` or `FILE:LINE`.
---@field detail? cairn.Detail

---@class cairn.ShowPlan
---@field plan? string # By default the latest draft, or else the latest saved plan.

---@class cairn.Skip
---@field attended? boolean # Whether a user is available to answer `cairn/permit` and to save buffers.

--- A file that is not in the index.
---@class cairn.SkippedFile
---@field file string
---@field reason string

--- A line of code or comment.
---@class cairn.Snippet
---@field line integer # From 1.
---@field text string # Trimmed.

---@class cairn.StageDelete
---@field step string # The number of the current step.
---@field path string # Relative to the workspace root.

---@class cairn.StageEdit
---@field step string # The number of the current step.
---@field path string # Relative to the workspace root.
---@field old string # Text that occurs exactly once in the file.
---@field new string # The replacement text.

---@class cairn.StageWrite
---@field step string # The number of the current step.
---@field path string # Relative to the workspace root.
---@field content string # The whole text, with nothing omitted.

--- Edits that are not written yet.
---@class cairn.Staged
---@field files cairn.FileDiff[]

---@class cairn.Status
---@field pid integer # The daemon's process id.
---@field version string
---@field root string # The workspace's directory.
---@field index cairn.IndexStatus
---@field editors integer # How many editors are connected.
---@field run? cairn.RunSummary # The latest run.
---@field model? string # The model that this client's settings name.

--- The changes of one step.
---@class cairn.StepDiff
---@field step string
---@field title string
---@field preview boolean # Whether the step has not run, so that this is what it would do.
---@field files cairn.FileDiff[]

--- What executes a node.
---@alias cairn.StepKind "phase"|"fixed"|"flexible"

--- What a step would do.
---@class cairn.StepPreview
---@field id string
---@field title string
---@field instructions? string # The prose of a flexible step.
---@field operations string[] # Its operations on files, one a line, as the plan has them.
---@field scope string[] # The paths and symbols that the step may change besides those of its operations.
---@field gate? string # Why the run will pause at this step.
---@field commands string[] # Its `run:` and `check:` commands, in order.
---@field files cairn.FileDiff[] # Its fixed edits.
---@field reverts string[] # The files whose earlier changes by this step are reverted before it runs again.

--- What became of one step between two revisions.
---@class cairn.StepRevision
---@field id string # Its number in the new revision; for a removed step, in the old one.
---@field old_id? string # Its number in the old revision, unless it was added.
---@field title string # Its heading's text.
---@field status cairn.RevisionStatus # Changed and added steps need approval.
---@field differences string[] # For a changed step, what differs: keys, `prose`, `title`, `operations`, `gates` or `scope`.

--- The state of a step.
---@alias cairn.StepState "pending"|"running"|"done"|"failed"|"skipped"|"reverted"|"paused"|"unsaved"|"discarded"

--- A step of a run.
---@class cairn.StepView
---@field key integer # Identifies the step within its run, also after it is renumbered or retitled.
---@field id string
---@field title string
---@field state cairn.StepState
---@field time? string # When its state last changed, in RFC 3339.
---@field files string[] # The files whose changes `revert` would revert.
---@field strays string[] # The files that `revert --strays` would revert as well.
---@field message? string # Its summary, its error, or why it was skipped.

---@alias cairn.Stop table<string, any>

---@class cairn.Stopped
---@field pid? integer # The daemon that was stopped, if one was running.

---@class cairn.Stopping
---@field successor? string # The newer binary that takes over, if that is why.
---@field interrupted boolean # Whether work was interrupted. If not, a request that has no response was never started and can be sent again.

--- A change outside a step's scope.
---@class cairn.Stray
---@field path string
---@field action cairn.FileAction

--- What might change.
---@class cairn.Subject
---@field symbol? string
---@field text? string

---@class cairn.SubmitPlan
---@field markdown string # The whole plan.
---@field plan? string # The plan to replace; without one, a draft is made.

---@alias cairn.SymbolKind "constructor"|"struct"|"class"|"enum"|"variant"|"trait"|"interface"|"type_alias"|"field"|"constant"|"variable"|"macro"|"function"|"method"|"impl"|"module"

---@alias cairn.TestModel table<string, any>

---@class cairn.UncheckedFile
---@field file cairn.RelPath
---@field reason string

--- Why a mention of a name could not be resolved.
---@alias cairn.UnresolvedReason "reference"|"string"|"unindexed_file"|"skipped_file"

--- A mention of a name that may or may not be a use of the symbol.
---@class cairn.UnresolvedSite
---@field file cairn.RelPath # Relative to the workspace root.
---@field line integer # From 1.
---@field column integer # From 1, in UTF-16 units.
---@field name string # The symbol's own name. Outside any symbol, the file's name.
---@field qualified_name string # The name with its owner, as in `Door::close`.
---@field kind? cairn.SymbolKind # Of the named symbol.
---@field symbol? string # `FILE:LINE` of the named symbol's declaration, which any request takes as a symbol.
---@field text string # A declaration's signature, or a site's line. Empty for a file of secrets.
---@field reason cairn.UnresolvedReason # Why it is unresolved.

---@class cairn.UnsavedFiles
---@field editor string # The editor's name for itself, in any case.

--- A symbol, and how far to walk from it.
---@class cairn.Walk
---@field symbol string # `name`, `Type::name`, `Type.name`, `FILE::name` or `FILE:LINE`.
---@field depth? integer # How many levels to follow.

--- A git worktree made for one run. The run's changes are committed to its branch at the end.
---@class cairn.Worktree
---@field branch string
---@field setup? string # Prepares the fresh checkout, in place of the plan's `setup:`.

---@class cairn.WriteDocument
---@field uri string
---@field text string # The whole new text.
