--- The subcommands of `:Cairn`.

local clients = require("cairn.client")
local diff = require("cairn.diff")
local places = require("cairn.places")
local steps = require("cairn.steps")
local task = require("cairn.task")
local ui = require("cairn.ui")

local M = {}

---@alias cairn.Subcommand async fun(client: vim.lsp.Client, typed?: string)

---@async
---@param client vim.lsp.Client
---@param command string
---@param target cairn.Target
local function execute(client, command, target)
  local argument = next(target) and target or vim.empty_dict()
  clients.request(client, "workspace/executeCommand", { command = "cairn." .. command, arguments = { argument } })
end

---@param command string
---@return cairn.Subcommand
local function on_plan(command)
  return function(client)
    execute(client, command, { plan = steps.target(client).plan })
  end
end

---@param command string
---@return cairn.Subcommand
local function on_step(command)
  return function(client, step)
    execute(client, command, steps.target(client, step))
  end
end

---@param mode "auto"|"ask"|"plan"|"no_plan"
---@param prompt string
---@return cairn.Subcommand
local function converse(mode, prompt)
  return function(client, typed)
    local text = typed or ui.input(prompt)
    if text then
      task.converse(client, mode, text)
    end
  end
end

---@type cairn.Subcommand
local function open(client, name)
  local plan = name and clients.request(client, "cairn/showPlan", { plan = name })
    or ui.select("Open a plan", clients.request(client, "cairn/listPlans").plans, function(it)
      return ("%s  (%s, %d/%d done)"):format(it.title, it.draft and "draft" or it.path, it.done, it.steps)
    end)
  if plan then
    ui.open(plan.uri)
  end
end

---@type cairn.Subcommand
local function log(client)
  local checkpoints = {}
  for _, run in ipairs(clients.request(client, "cairn/log", { all = true }).runs) do
    for step in vim.iter(run.steps):rev() do
      if step.state ~= "pending" then
        local label = ("%s %s %s  (%s, %s)"):format(
          steps.STATES[step.state][1],
          step.id,
          step.title,
          step.state,
          run.title
        )
        table.insert(checkpoints, { label = label, target = { plan = tostring(run.run), step = step.id } })
      end
    end
  end
  if #checkpoints == 0 then
    return ui.notify("no step has run yet")
  end
  local picked = ui.select("Checkpoints", checkpoints, function(it)
    return it.label
  end)
  local action = picked and ui.select(picked.label, { "Show its diff", "Revert it" })
  if picked and action == "Revert it" then
    execute(client, "revertStep", picked.target)
  elseif picked and action then
    diff.show_step_diff(client, picked.target)
  end
end

---@type table<string, cairn.Subcommand>
local ACTIONS = {
  ["do"] = converse("auto", "Task or question"),
  ask = converse("ask", "Question"),
  plan = converse("plan", "Plan what"),
  edit = converse("no_plan", "Small edit"),
  new = task.forget,
  revise = function(client, typed)
    local plan = steps.target(client).plan or error({ message = "this buffer is no plan", hint = "run :Cairn open" })
    local note = typed or ui.input("What should change in the plan")
    if note then
      task.converse(client, "plan", note, plan)
    end
  end,
  explore = function(client, typed)
    local question = typed or ui.input("Explore")
    if question then
      task.explore(client, question)
    end
  end,
  check = function(client, base)
    local argument = base and { base = base } or vim.empty_dict()
    clients.request(client, "workspace/executeCommand", { command = "cairn.check", arguments = { argument } })
  end,

  open = open,
  save = function(client)
    require("cairn.drafts").save(client, steps.target(client))
  end,
  approve = on_plan("approve"),
  step = on_step("runStep"),
  resume = on_plan("resume"),
  skip = on_plan("skip"),
  reapply = on_plan("reapply"),
  retry = function(client, note)
    execute(client, "retry", { plan = steps.target(client).plan, text = note })
  end,
  cancel = function(client)
    if not task.cancel() then
      execute(client, "cancel", {})
    end
  end,
  output = require("cairn.transcript").show,

  diff = function(client, step)
    local target = steps.target(client, step)
    diff.show_step_diff(client, step == "all" and { plan = target.plan } or target)
  end,
  revert = function(client, step)
    (step == "all" and on_plan("revertAll") or on_step("revertStep"))(client, step)
  end,
  redo = on_plan("redo"),
  log = log,

  search = places.search,
  callers = places.links("callers"),
  callees = places.links("callees"),
  refs = places.links("refs"),
  path = places.path,
  impact = places.impact,
}

local NAMES = vim.tbl_keys(ACTIONS)
table.sort(NAMES)

---@param line string What follows `:Cairn`.
function M.run(line)
  ui.spawn(function()
    local name, typed = line:match("^%s*(%S*)%s*(.-)%s*$")
    name = name ~= "" and name or ui.select("Cairn", NAMES)
    if name then
      local action = ACTIONS[name]
        or error({ message = ("there is no command %q"):format(name), hint = "see :help :Cairn" })
      action(clients.require(), typed ~= "" and typed or nil)
    end
  end)
end

---@param client vim.lsp.Client
---@param name string
---@param typed string
---@return string[]
local function arguments(client, name, typed)
  ---@param items table[]?
  ---@param key string
  ---@return string[]
  local function column(items, key)
    return vim.tbl_map(function(item)
      return item[key]
    end, items or {})
  end
  if name == "open" then
    return column(clients.request_now(client, "cairn/listPlans").plans, "name")
  elseif vim.list_contains({ "step", "diff", "revert" }, name) then
    local plan = vim.b.cairn_plan and vim.uri_from_bufnr(0)
    local goals = plan and steps.flatten(clients.request_now(client, "cairn/showPlan", { plan = plan }).nodes, {})
      or (clients.request_now(client, "cairn/log").runs[1] or {}).steps
    return vim.list_extend(column(goals, "id"), (name == "diff" or name == "revert") and { "all" } or {})
  elseif vim.list_contains({ "callers", "callees", "refs", "path", "impact" }, name) then
    local symbols = column(clients.request_now(client, "workspace/symbol", { query = typed }), "name")
    return vim.list_extend(vim.list.unique(symbols), name == "impact" and { "--diff" } or {})
  end
  return {}
end

---@param line string The command line up to the cursor.
---@return string[]
function M.complete(line)
  local name, typed = line:match("^%s*%S+%s+(%S+)%s+(.*)$")
  local candidates = NAMES
  if name then
    local ok, found = pcall(arguments, clients.current(), name, typed)
    candidates = ok and found or {}
  end
  return vim.tbl_filter(function(candidate)
    return vim.startswith(candidate, typed or line:match("%S*$"))
  end, candidates)
end

return M
