--- The conversation: tasks, questions and their streamed answers, in a pane at the side.

local clients = require("cairn.client")
local ui = require("cairn.ui")

local M = {}

---@type table<integer, integer> Each client's conversation.
local conversations = {}

---@class cairn.Turn
---@field client vim.lsp.Client
---@field request? integer
---@field answer_from integer The line, from 0, at which the model's latest words begin.

---@type cairn.Turn?
local turn

---@param client vim.lsp.Client
local function open_place_at_cursor(client)
  local column = vim.fn.col(".")
  for first, file, line, last in vim.api.nvim_get_current_line():gmatch("()([%w\128-\255_@./-]+):(%d+)()") do
    if column >= first - 1 and column <= last then
      ui.open(vim.uri_from_fname(vim.fs.joinpath(clients.root(client), file)), tonumber(line, 10))
      return
    end
  end
end

---@return integer buffer
local function pane()
  return ui.pane("task", "markdown")
end

---@param line integer
local function put_cursor(line)
  for _, window in ipairs(vim.fn.win_findbuf(pane())) do
    vim.api.nvim_win_set_cursor(window, { line, 0 })
  end
end

--- Adds a line of the plugin's own. What the model says next starts below it.
---@param text string
local function say(text)
  ui.append(pane(), (vim.api.nvim_buf_get_lines(pane(), -2, -1, false)[1] == "" and "" or "\n") .. text .. "\n")
  if turn then
    turn.answer_from = vim.api.nvim_buf_line_count(pane()) - 1
  end
end

---@param event cairn.Event
function M.show_event(event)
  if not turn then
    return
  elseif event.severity == "output" then
    ui.append(pane(), event.text)
  elseif event.severity ~= "debug" then
    say("> " .. event.text:gsub("\n", "\n> "))
  end
end

--- Shows the user's words, and sends the request that they make.
---@async
---@param client vim.lsp.Client
---@param text string
---@param method string
---@param params table
---@return any reply, integer answer_from
local function take_turn(client, text, method, params)
  if turn then
    error({ message = "still working on the last task", hint = "wait, or run :Cairn cancel" })
  end
  local this = { client = client, answer_from = 0 }
  turn = this
  vim.keymap.set("n", "<CR>", function()
    open_place_at_cursor(client)
  end, { buffer = pane(), desc = "Open the place at the cursor" })
  ui.reveal(pane(), "right")
  put_cursor(vim.api.nvim_buf_line_count(pane()))
  say((vim.api.nvim_buf_line_count(pane()) > 1 and "\n" or "") .. "# " .. text .. "\n")
  local ok, reply = pcall(clients.request, client, method, params, function(id)
    this.request = id
  end)
  if turn == this then
    turn = nil
  end
  if not ok then
    say("> " .. ui.describe(reply))
    error(reply, 0)
  end
  return reply, this.answer_from
end

---@return boolean stopped Whether there was anything to stop.
function M.cancel()
  if not (turn and turn.request) then
    return false
  end
  turn.client:cancel_request(turn.request)
  turn = nil
  say("> stopped")
  return true
end

---@param client vim.lsp.Client
function M.forget(client)
  conversations[client.id] = nil
  ui.write(pane(), 0, "")
end

---@async
---@param client vim.lsp.Client
---@param mode "auto"|"ask"|"plan"|"no_plan"
---@param text string
---@param plan? string The plan to revise.
function M.converse(client, mode, text, plan)
  local params = { text = text, mode = mode, conversation = conversations[client.id], plan = plan, interactive = true }
  local reply, answer_from = take_turn(client, text, "cairn/converse", params)
  conversations[client.id] = reply.conversation
  local product = reply.outcome
  if product.kind == "answer" then
    ui.write(pane(), answer_from, "\n" .. product.text .. "\n")
    require("cairn.places").list(client, text, { { "", product.places } })
  elseif product.kind == "edit" then
    say(product.run and "> The edit is made. `:Cairn revert` takes it back." or "> Nothing was changed.")
  else
    local origin = product.outline and "No model is set up, so this is an outline from the index."
      or plan and "Revised."
      or "Drafted."
    say(("> %s Edit it, then run `:Cairn approve`."):format(origin))
    ui.open(product.uri)
  end
end

--- A cited brief from the index alone.
---@async
---@param client vim.lsp.Client
---@param question string
function M.explore(client, question)
  local brief, answer_from = take_turn(client, question, "cairn/explore", { question = question })
  say(brief.text)
  put_cursor(answer_from)
  require("cairn.places").list(client, question, { { "", brief.results } })
end

return M
