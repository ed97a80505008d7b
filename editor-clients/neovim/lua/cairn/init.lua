--- The plugin's public functions. It works without a call to `setup`.

local M = {}

---@class cairn.Options
---@field cmd? string[] How to start the server.
---@field env? table<string, string> More variables for it, such as CAIRN_MODEL.
---@field auto_start? boolean Whether opening a project's file starts cairn, or only `:Cairn` does.
---@field save? boolean Whether cairn saves a buffer whose unsaved changes are all its own, or waits for the user.
---@field code_lens? boolean Whether plans show their actions as lenses.

---@type cairn.Options
M.options = { cmd = { "cairn", "lsp" }, env = {}, auto_start = true, save = true, code_lens = true }

---@param options? cairn.Options
function M.setup(options)
  for name, value in pairs(options or {}) do
    assert(M.options[name] ~= nil, ("cairn has no option %q; see :help cairn-options"):format(name))
    vim.validate(name, value, type(M.options[name]))
    M.options[name] = value
  end
end

--- The index or the run, for a status line. It holds no text from files, so it needs no escaping.
---@return string
function M.statusline()
  local client = require("cairn.client").current()
  local status = client and require("cairn.handlers").statuses[client.id]
  if not status then
    return ""
  elseif status.run and not vim.list_contains({ "done", "reverted", "cancelled" }, status.run.state) then
    return ("cairn: %s %d/%d"):format(status.run.state, status.run.done, status.run.total)
  end
  return status.index.ready and ("cairn: %d files"):format(status.index.files) or "cairn: indexing"
end

return M
