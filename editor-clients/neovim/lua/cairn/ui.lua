--- Messages, prompts and panes. Prompts suspend the calling coroutine, which `spawn` starts.

local M = {}

---@param text string
---@param level? integer
function M.notify(text, level)
  vim.notify(vim.startswith(text, "cairn: ") and text or "cairn: " .. text, level or vim.log.levels.INFO)
end

--- Runs `work` in a coroutine, and shows its error with the next step.
---@param work async fun()
function M.spawn(work)
  coroutine.wrap(function()
    ---@type boolean, cairn.Error|string|nil
    local ok, failure = pcall(work)
    if not ok then
      M.notify(M.describe(failure or "failed"), vim.log.levels.ERROR)
    end
  end)()
end

---@param failure cairn.Error|string
---@return string
function M.describe(failure)
  if type(failure) == "string" then
    return failure
  end
  return failure.message .. (failure.hint and "\nNext: " .. failure.hint or "")
end

--- Waits for the callback that `start` is given, and returns its arguments.
---@async
---@param start fun(done: fun(...: any))
---@return any ...
function M.await(start)
  local thread = coroutine.running()
  start(vim.schedule_wrap(function(...)
    assert(coroutine.resume(thread, ...))
  end))
  return coroutine.yield()
end

--- A prompt that came up in the middle of typing would take the next keys for its answer.
---@async
local function normal_mode()
  while vim.fn.mode() ~= "n" do
    M.await(function(done)
      vim.api.nvim_create_autocmd("ModeChanged", { pattern = "*:n", once = true, callback = done })
    end)
  end
end

---@async
---@generic T
---@param prompt string
---@param items T[]
---@param label? fun(item: T): string
---@return T?
function M.select(prompt, items, label)
  normal_mode()
  return (
    M.await(function(done)
      vim.ui.select(items, { prompt = prompt, format_item = label, kind = "cairn" }, done)
    end)
  )
end

---@async
---@param prompt string
---@return string? text Nil if it is empty.
function M.input(prompt)
  local text = M.await(function(done)
    vim.ui.input({ prompt = prompt .. ": " }, done)
  end)
  return text ~= "" and text or nil
end

--- Shows a file or a draft, in an ordinary window.
---@param uri string
---@param line? integer
function M.open(uri, line)
  if vim.wo.winfixbuf then
    vim.cmd.wincmd("p")
  end
  local buffer = vim.uri_to_bufnr(uri)
  vim.bo[buffer].buflisted = true
  vim.cmd.buffer(buffer)
  if line then
    vim.api.nvim_win_set_cursor(0, { math.max(1, math.min(line, vim.api.nvim_buf_line_count(buffer))), 0 })
  end
end

--- Replaces a read-only buffer's lines from `first`, counted from 0, to its end. Windows at the end follow.
---@param buffer integer
---@param first integer
---@param text string
function M.write(buffer, first, text)
  local last = vim.api.nvim_buf_line_count(buffer)
  local following = vim.tbl_filter(function(window)
    return vim.api.nvim_win_get_cursor(window)[1] == last
  end, vim.fn.win_findbuf(buffer))
  vim.bo[buffer].modifiable = true
  vim.api.nvim_buf_set_lines(buffer, first, -1, false, vim.split(text, "\r?\n"))
  vim.bo[buffer].modifiable = false
  for _, window in ipairs(following) do
    vim.api.nvim_win_set_cursor(window, { vim.api.nvim_buf_line_count(buffer), 0 })
  end
end

---@param buffer integer
---@param text string
function M.append(buffer, text)
  local last = vim.api.nvim_buf_line_count(buffer) - 1
  M.write(buffer, last, vim.api.nvim_buf_get_lines(buffer, last, -1, false)[1] .. text)
end

---@type table<string, integer>
local panes = {}

--- A scratch buffer that is made once. Being scratch, it ignores modelines in its text.
---@param name string
---@param filetype string
---@return integer buffer
function M.pane(name, filetype)
  if not (panes[name] and vim.api.nvim_buf_is_valid(panes[name])) then
    panes[name] = vim.api.nvim_create_buf(false, true)
    vim.api.nvim_buf_set_name(panes[name], "cairn-view://" .. name)
    vim.bo[panes[name]].filetype = filetype
    vim.keymap.set("n", "q", "<Cmd>close<CR>", { buffer = panes[name], desc = "Close" })
  end
  return panes[name]
end

--- Shows a pane without leaving the current window.
---@param buffer integer
---@param side "right"|"below"
function M.reveal(buffer, side)
  if vim.fn.bufwinid(buffer) == -1 then
    local size = side == "right" and { width = math.floor(vim.o.columns * 0.4) } or { height = 12 }
    local window = vim.api.nvim_open_win(buffer, false, vim.tbl_extend("error", { split = side, win = -1 }, size))
    vim.wo[window][0].linebreak = true
    vim.wo[window][0].number = false
    vim.wo[window].winfixbuf = true
    vim.api.nvim_win_set_cursor(window, { vim.api.nvim_buf_line_count(buffer), 0 })
  end
end

return M
