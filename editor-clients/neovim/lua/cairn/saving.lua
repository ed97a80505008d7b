--- Saves a buffer for the daemon, and reports what format-on-save changed.

local M = {}

---@param buffer integer
---@return string
local function get_text(buffer)
  return table.concat(vim.api.nvim_buf_get_lines(buffer, 0, -1, false), "\n")
    .. (vim.bo[buffer].endofline and "\n" or "")
end

--- Answers `cairn/save`. It saves nothing if the buffer is no longer at `params.version`.
---
--- `:update` is synchronous, so what changes during it comes from its autocommands, unless one of them reads a key.
---@param params cairn.Save
---@return cairn.SavedText|vim.NIL texts `vim.NIL` if a change may be the user's.
function M.save_buffer(params)
  local buffer = vim.uri_to_bufnr(params.uri)
  if params.version and params.version ~= vim.lsp.util.buf_versions[buffer] then
    return vim.NIL
  end
  local before = get_text(buffer)
  local has_typed = false
  local listener = vim.on_key(function(_, typed)
    has_typed = has_typed or typed ~= ""
  end)
  local ok, failure = pcall(vim.api.nvim_buf_call, buffer, function()
    vim.cmd.update({ mods = { silent = true } })
  end)
  vim.on_key(nil, listener)
  if not ok then
    error(failure, 0)
  end
  return has_typed and vim.NIL or { before = before, after = get_text(buffer) }
end

return M
