--- Drafts live in the daemon's folder, and are edited as `cairn://` buffers.

local clients = require("cairn.client")
local ui = require("cairn.ui")

local M = {}

---@param buffer integer
function M.read(buffer)
  local options = vim.bo[buffer]
  -- A model wrote this text, so it may not set options.
  options.modeline = false
  options.buftype = "acwrite"
  options.swapfile = false
  ui.spawn(function()
    local text =
      clients.request_now(clients.require(buffer), "cairn/readDocument", { uri = vim.uri_from_bufnr(buffer) }).text
    local undo_levels = options.undolevels
    options.undolevels = -1
    vim.api.nvim_buf_set_lines(buffer, 0, -1, false, vim.split(text:gsub("\r?\n$", ""), "\r?\n"))
    options.undolevels = undo_levels
    options.modified = false
    options.filetype = "markdown"
    clients.attach(buffer)
  end)
end

---@param buffer integer
function M.write(buffer)
  ui.spawn(function()
    local text = table.concat(vim.api.nvim_buf_get_lines(buffer, 0, -1, false), "\n") .. "\n"
    local client, uri = clients.require(buffer), vim.uri_from_bufnr(buffer)
    clients.request_now(client, "cairn/writeDocument", { uri = uri, text = text })
    vim.bo[buffer].modified = false
    client:notify("textDocument/didSave", { textDocument = { uri = uri } })
  end)
end

--- Moves a draft into the project, and shows the file in its place.
---@async
---@param client vim.lsp.Client
---@param target cairn.Target
function M.save(client, target)
  ui.open(clients.request(client, "cairn/savePlan", { plan = target.plan }).uri)
  if target.plan then
    vim.api.nvim_buf_delete(vim.uri_to_bufnr(target.plan), { force = true })
  end
end

return M
