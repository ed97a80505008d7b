--- What the daemon sends. Neovim runs the handler of a request in a coroutine, so it may prompt.

local clients = require("cairn.client")
local ui = require("cairn.ui")

local M = {}

---@type table<integer, cairn.Status> By client id.
M.statuses = {}

local OTHER = "Other…"
local LEVELS = { vim.log.levels.ERROR, vim.log.levels.WARN }

--- Shows the state of steps anew, and rereads files that a command changed behind their buffers.
---@param client vim.lsp.Client
local function refresh(client)
  for buffer in pairs(client.attached_buffers) do
    require("cairn.steps").redraw(client, buffer)
    if not vim.bo[buffer].modified and vim.uv.fs_stat(vim.api.nvim_buf_get_name(buffer)) then
      vim.cmd.checktime({ tostring(buffer), mods = { emsg_silent = true } })
    end
  end
end

--- Windows on a file that was moved go on showing it.
---@param client vim.lsp.Client
---@param file cairn.FileDiff
local function follow_move(client, file)
  local root = clients.root(client)
  for buffer in pairs(client.attached_buffers) do
    if vim.api.nvim_buf_get_name(buffer) == vim.fs.joinpath(root, file.old_path) and not vim.bo[buffer].modified then
      local moved = vim.fn.bufadd(vim.fs.joinpath(root, file.path))
      vim.bo[moved].buflisted = true
      for _, window in ipairs(vim.fn.win_findbuf(buffer)) do
        vim.api.nvim_win_set_buf(window, moved)
      end
      vim.api.nvim_buf_delete(buffer, {})
    end
  end
end

---@type table<string, async fun(params: any, client: vim.lsp.Client): any>
local methods = {
  ["cairn/statusChanged"] = function(status, client)
    M.statuses[client.id] = status
    refresh(client)
    vim.cmd.redrawstatus({ bang = true })
    vim.api.nvim_exec_autocmds("User", { pattern = "CairnStatus", data = status, modeline = false })
  end,

  ["cairn/event"] = function(event, client)
    if not event.run then
      return require("cairn.task").show_event(event)
    end
    require("cairn.transcript").record(event)
    require("cairn.steps").note_activity(event)
    for _, file in ipairs(event.event == "files_changed" and event.files or {}) do
      if file.old_path then
        follow_move(client, file)
      end
    end
    if event.severity ~= "output" then
      refresh(client)
    end
  end,

  ["cairn/save"] = require("cairn.saving").save_buffer,

  ["cairn/permit"] = function(permission)
    -- A picker may cut its prompt short, and the user must see all that they allow.
    local transcript = require("cairn.transcript")
    ui.append(transcript.pane(), ("%s\n%s\n"):format(permission.title, permission.detail))
    transcript.show()
    vim.cmd.redraw()
    return ui.select(permission.title .. " " .. permission.detail:match("[^\n]*"), { "Refuse", "Allow" }) == "Allow"
  end,

  ["cairn/question"] = function(question)
    local answer = ui.select(question.question, vim.list_extend(question.options, { OTHER }))
    if answer == OTHER then
      answer = ui.input("Your answer")
    end
    return { answer = answer or vim.NIL }
  end,

  ["cairn/reviewEdit"] = function(edit)
    local diff = require("cairn.diff")
    local choice = 0
    -- The built-in picker blocks the screen, so each file's diff is a choice too.
    repeat
      diff.show({ { step = "edit", file = edit.files[choice > 2 and choice - 2 or 1] } })
      vim.cmd.redraw()
      local choices = { "Apply", "Discard" }
      for _, file in ipairs(#edit.files > 1 and edit.files or {}) do
        table.insert(choices, "Show " .. file.path)
      end
      choice = vim.fn.index(choices, ui.select(edit.summary, choices) or "Discard") + 1
    until choice <= 2
    diff.close()
    return choice == 1
  end,

  -- Neovim's own handler applies an edit for version 0 to any text, and reports success for one that it skipped.
  ["workspace/applyEdit"] = function(params, client)
    for _, change in ipairs(params.edit.documentChanges or {}) do
      local document = change.textDocument
      if document.version and document.version ~= vim.lsp.util.buf_versions[vim.uri_to_bufnr(document.uri)] then
        return { applied = false, failureReason = "the buffer has changed" }
      end
    end
    vim.lsp.util.apply_workspace_edit(params.edit, client.offset_encoding)
    return { applied = true }
  end,

  ["workspace/codeLens/refresh"] = function(_, client)
    for buffer in pairs(client.attached_buffers) do
      require("cairn.steps").renew_lenses(client, buffer)
    end
    return vim.NIL
  end,

  ["window/showDocument"] = function(params)
    ui.open(params.uri, params.selection and params.selection.start.line + 1)
    return { success = true }
  end,

  ["window/showMessage"] = function(params)
    ui.notify(params.message, LEVELS[params.type])
  end,

  ["window/showMessageRequest"] = function(params, client)
    -- The built-in picker freezes the screen, which must by then show the state that the message is about.
    require("cairn.steps").draw(client, vim.api.nvim_get_current_buf())
    vim.cmd.redraw()
    return ui.select(params.message, params.actions or {}, function(action)
      return action.title
    end) or vim.NIL
  end,
}

---@type table<string, lsp.Handler>
M.methods = vim.tbl_map(function(handle)
  return function(_, params, context)
    return handle(clients.without_nulls(params), assert(vim.lsp.get_client_by_id(context.client_id)))
  end
end, methods)

---@param work async fun(client: vim.lsp.Client, argument: any)
---@return fun(command: lsp.Command, context: table)
local function command(work)
  return function(given, context)
    ui.spawn(function()
      work(assert(vim.lsp.get_client_by_id(context.client_id)), clients.without_nulls((given.arguments or {})[1]))
    end)
  end
end

---@param mode "ask"|"plan"
---@return fun(command: lsp.Command, context: table)
local function converse(mode)
  return command(function(client, typed)
    require("cairn.task").converse(client, mode, typed.text, typed.plan)
  end)
end

--- Commands of lenses and code actions that the plugin shows better than the daemon can.
M.commands = {
  ["cairn.showDiff"] = command(require("cairn.diff").show_step_diff),
  ["cairn.preview"] = command(require("cairn.diff").show_step_diff),
  ["cairn.showOutput"] = require("cairn.transcript").show,
  ["cairn.savePlan"] = command(require("cairn.drafts").save),
  ["cairn.ask"] = converse("ask"),
  ["cairn.plan"] = converse("plan"),
  ["cairn.revise"] = converse("plan"),
  ["cairn.explore"] = command(function(client, typed)
    require("cairn.task").explore(client, typed.text)
  end),
}

return M
