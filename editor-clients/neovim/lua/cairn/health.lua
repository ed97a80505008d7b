--- `:checkhealth cairn`

local clients = require("cairn.client")

local M = {}

---@param client vim.lsp.Client
local function check_workspace(client)
  vim.health.start("Workspace " .. clients.root(client))
  local ok, status = pcall(clients.request_now, client, "cairn/status")
  if not ok then
    vim.health.error(require("cairn.ui").describe(status), "Run `cairn doctor` in that folder.")
    return
  end
  ---@cast status cairn.Status
  vim.health.ok(
    status.index.ready and ("%d files, %d symbols"):format(status.index.files, status.index.symbols) or "indexing"
  )
  for _, warning in ipairs(status.index.warnings) do
    vim.health.warn(warning)
  end
  if status.model then
    vim.health.ok("model: " .. status.model)
  else
    vim.health.info("No model is set up. Queries, outlines and fixed steps work without one.")
  end
end

function M.check()
  vim.health.start("Program")
  local program = clients.program()
  if not program then
    local missing = ("`%s` was not found"):format(require("cairn").options.cmd[1])
    return vim.health.error(missing, "Put it on PATH, or use the configuration that `cairn setup neovim` prints.")
  end
  vim.health.ok(("%s at %s"):format(vim.trim(vim.system({ program, "--version" }):wait().stdout or ""), program))
  local running = vim.lsp.get_clients({ name = "cairn" })
  if #running == 0 then
    vim.health.info("Not started. It starts with the first file of a project, or the first `:Cairn` command.")
  end
  vim.iter(running):each(check_workspace)
end

return M
