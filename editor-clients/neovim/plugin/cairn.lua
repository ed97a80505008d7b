if vim.g.loaded_cairn then
  return
end
vim.g.loaded_cairn = true
if vim.fn.has("nvim-0.12") == 0 then
  vim.notify("cairn needs Neovim 0.12 or later", vim.log.levels.ERROR)
  return
end

vim.api.nvim_create_user_command("Cairn", function(command)
  require("cairn.commands").run(command.args)
end, {
  nargs = "*",
  desc = "Explore, plan, run and revert with cairn",
  complete = function(_, line, column)
    return require("cairn.commands").complete(line:sub(1, column))
  end,
})

-- stylua: ignore
for _, name in ipairs({
  "do", "ask", "plan", "open", "approve", "step", "resume", "diff", "revert", "redo", "log",
  "search", "callers", "callees", "path", "impact",
}) do
  local command = "Cairn " .. name
  vim.keymap.set("n", ("<Plug>(cairn-%s)"):format(name), ("<Cmd>%s<CR>"):format(command), { desc = command })
end

for group, link in pairs({
  CairnPending = "Comment",
  CairnRunning = "DiagnosticInfo",
  CairnWaiting = "DiagnosticWarn",
  CairnDone = "DiagnosticOk",
  CairnFailed = "DiagnosticError",
}) do
  vim.api.nvim_set_hl(0, group, { link = link, default = true })
end

local group = vim.api.nvim_create_augroup("cairn", {})

---@param events string|string[]
---@param pattern string
---@param module string
---@param action string A function of `module` that takes the buffer.
local function on(events, pattern, module, action)
  vim.api.nvim_create_autocmd(events, {
    group = group,
    pattern = pattern,
    callback = function(event)
      require(module)[action](event.buf)
    end,
  })
end

on({ "BufReadPost", "BufNewFile", "BufFilePost", "BufWritePost" }, "*", "cairn.client", "attach")
on("BufReadCmd", "cairn://*", "cairn.drafts", "read")
on("BufWriteCmd", "cairn://*", "cairn.drafts", "write")

-- A plugin manager may load this after the first files.
vim.schedule(function()
  vim.iter(vim.api.nvim_list_bufs()):each(require("cairn.client").attach)
end)
