--- Draws each step's state beside its heading, in any buffer that holds a plan.

local ui = require("cairn.ui")

local M = {}

local NAMESPACE = vim.api.nvim_create_namespace("cairn.steps")
local REDRAW_MILLIS = 150

---@type table<string, [string, string]> Each state's icon and highlight.
M.STATES = {
  pending = { "○", "CairnPending" },
  running = { "▶", "CairnRunning" },
  paused = { "‖", "CairnWaiting" },
  unsaved = { "●", "CairnWaiting" },
  discarded = { "!", "CairnWaiting" },
  done = { "✓", "CairnDone" },
  failed = { "✗", "CairnFailed" },
  skipped = { "-", "CairnPending" },
  reverted = { "↶", "CairnPending" },
}

---@param goals cairn.Goal[]
---@param into cairn.Goal[]
---@return cairn.Goal[] goals In the order of the text.
function M.flatten(goals, into)
  for _, goal in ipairs(goals) do
    table.insert(into, goal)
    M.flatten(goal.children, into)
  end
  return into
end

--- The phases and steps of a buffer; none if it is not a plan.
---@async
---@param client vim.lsp.Client
---@param buffer integer
---@return cairn.Goal[]
function M.get_goals(client, buffer)
  if vim.bo[buffer].filetype ~= "markdown" then
    return {}
  end
  local ok, plan =
    pcall(require("cairn.client").request, client, "cairn/showPlan", { plan = vim.uri_from_bufnr(buffer) })
  return ok and M.flatten(plan.nodes, {}) or {}
end

---@type table<string, string> By step, the command or tool that it last started.
local activities = {}

---@param event cairn.Event
function M.note_activity(event)
  if event.event == "plan_started" then
    activities = {}
  elseif event.step and (event.event == "command_started" or event.event == "tool_used") then
    activities[event.step] = event.text
  end
end

---@param goal cairn.Goal
---@return [string, string][]
local function label(goal)
  local icon, highlight = unpack(M.STATES[goal.state])
  local notes = (goal.kind == "phase" and (" %d/%d"):format(goal.done, goal.total) or "")
    .. (goal.kind == "flexible" and " · flexible" or "")
    .. (goal.gate and " · gate" or "")
    .. (goal.state == "running" and activities[goal.id] and " · " .. activities[goal.id]:match("[^\n]*") or "")
  return { { (" %s %s"):format(icon, goal.state), highlight }, { notes, "Comment" } }
end

---@async
---@param client vim.lsp.Client
---@param buffer integer
function M.draw(client, buffer)
  local goals = vim.api.nvim_buf_is_loaded(buffer) and M.get_goals(client, buffer) or {}
  if not vim.api.nvim_buf_is_loaded(buffer) then
    return
  end
  vim.api.nvim_buf_clear_namespace(buffer, NAMESPACE, 0, -1)
  for _, goal in ipairs(goals) do
    vim.api.nvim_buf_set_extmark(buffer, NAMESPACE, goal.line - 1, 0, { virt_text = label(goal), strict = false })
  end
  if #goals > 0 and not vim.b[buffer].cairn_plan then
    vim.b[buffer].cairn_plan = true
    vim.lsp.codelens.enable(require("cairn").options.code_lens, { bufnr = buffer })
  end
end

---@type table<integer, true> Buffers that wait to be redrawn.
local stale = {}

--- Draws soon, once for a burst of changes.
---@param client vim.lsp.Client
---@param buffer integer
function M.redraw(client, buffer)
  if stale[buffer] then
    return
  end
  stale[buffer] = true
  vim.defer_fn(function()
    stale[buffer] = nil
    ui.spawn(function()
      M.draw(client, buffer)
    end)
  end, REDRAW_MILLIS)
end

--- Neovim 0.12 ignores a server's wish to refresh lenses once their buffer has been edited.
---@param client vim.lsp.Client
---@param buffer integer
function M.renew_lenses(client, buffer)
  local filter = { bufnr = buffer }
  if not (vim.b[buffer].cairn_plan and vim.lsp.codelens.is_enabled(filter)) then
    return
  end
  local params = { textDocument = vim.lsp.util.make_text_document_params(buffer) }
  client:request("textDocument/codeLens", params, function(_, lenses)
    -- Turning them off and on makes the text jump, so it is done only for a change.
    if vim.api.nvim_buf_is_loaded(buffer) and not vim.deep_equal(lenses, vim.b[buffer].cairn_lenses) then
      vim.b[buffer].cairn_lenses = lenses
      vim.lsp.codelens.enable(false, filter)
      vim.lsp.codelens.enable(true, filter)
    end
  end, buffer)
end

---@param client vim.lsp.Client
---@param buffer integer
function M.watch(client, buffer)
  M.redraw(client, buffer)
  vim.api.nvim_create_autocmd({ "TextChanged", "InsertLeave", "FileType" }, {
    group = vim.api.nvim_create_augroup("cairn.steps." .. buffer, {}),
    buffer = buffer,
    callback = function()
      M.redraw(client, buffer)
    end,
  })
end

--- What a command is about: the current buffer's plan, and `step` or else the step at the cursor.
---@async
---@param client vim.lsp.Client
---@param step? string
---@return cairn.Target
function M.target(client, step)
  local buffer, line = vim.api.nvim_get_current_buf(), vim.fn.line(".")
  local goals = M.get_goals(client, buffer)
  local at_cursor = vim.iter(goals):rfind(function(goal)
    return goal.line <= line
  end)
  return { plan = #goals > 0 and vim.uri_from_bufnr(buffer) or nil, step = step or at_cursor and at_cursor.id }
end

return M
