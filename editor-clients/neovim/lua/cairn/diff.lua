--- Shows changes in diff mode, in a tab page for each file.

local clients = require("cairn.client")
local ui = require("cairn.ui")

local M = {}

--- Above this many files, the changes are shown as one patch.
local MOST_TABS = 8

---@type integer[]
local shown = {}

function M.close()
  for _, buffer in ipairs(shown) do
    if vim.api.nvim_buf_is_valid(buffer) then
      vim.api.nvim_buf_delete(buffer, { force = true })
    end
  end
  shown = {}
end

---@param side string
---@param path string
---@param text? string
---@return integer buffer
local function scratch(side, path, text)
  local buffer = vim.api.nvim_create_buf(false, true)
  table.insert(shown, buffer)
  vim.api.nvim_buf_set_name(buffer, ("cairn-diff://%s/%s"):format(side, path))
  ui.write(buffer, 0, ((text or ""):gsub("\r?\n$", "")))
  -- Highlighting alone: a file type would also start language servers on this text.
  vim.bo[buffer].syntax = vim.filetype.match({ filename = path }) or ""
  vim.keymap.set("n", "q", M.close, { buffer = buffer, desc = "Close the diff" })
  return buffer
end

---@param changes { step: string, file: cairn.FileDiff }[]
function M.show(changes)
  M.close()
  local first
  for _, change in ipairs(changes) do
    local file = change.file
    local before = scratch("before-" .. change.step, file.old_path or file.path, file.before)
    vim.cmd.sbuffer({ before, mods = { tab = vim.fn.tabpagenr("$") } })
    vim.cmd.diffthis()
    vim.api.nvim_open_win(
      scratch("after-" .. change.step, file.path, file.after or file.note),
      true,
      { split = "right" }
    )
    vim.cmd.diffthis()
    first = first or vim.api.nvim_get_current_win()
  end
  if first then
    vim.api.nvim_set_current_win(first)
  end
end

---@param changes { step: string, file: cairn.FileDiff }[]
local function show_patch(changes)
  M.close()
  local parts = vim.tbl_map(function(change)
    local file = change.file
    return ("--- a/%s\n+++ b/%s\n%s"):format(
      file.old_path or file.path,
      file.path,
      file.note and file.note .. "\n" or file.diff
    )
  end, changes)
  vim.cmd.sbuffer({ scratch("patch", "changes.diff", table.concat(parts)), mods = { tab = vim.fn.tabpagenr("$") } })
end

--- What a step changed or, if it has not run, would change.
---@async
---@param client vim.lsp.Client
---@param target cairn.Target
function M.show_step_diff(client, target)
  local changes = {}
  for _, step in
    ipairs(clients.request(client, "cairn/diff", { run = target.plan, step = target.step, texts = true }).steps)
  do
    for _, file in ipairs(step.files) do
      table.insert(changes, { step = step.step, file = file })
    end
  end
  if #changes == 0 then
    ui.notify("there are no changes to show")
  elseif #changes > MOST_TABS then
    show_patch(changes)
  else
    M.show(changes)
  end
end

return M
