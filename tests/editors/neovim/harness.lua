-- Loaded after the configuration that `cairn setup neovim` prints. Tests call `harness` through the socket.

local harness = { notes = {} }
_G.harness = harness

-- Prompts wait here for the test's answer, as they do in a picker plugin.
local prompts = {}

vim.ui.select = function(items, options, choose)
  for index, item in ipairs(items) do
    local label = (options.format_item or tostring)(item)
    table.insert(prompts, 1, { label = label, item = item, index = index, choose = choose })
  end
end

vim.notify = function(text)
  table.insert(harness.notes, text)
end

function harness.pick(start)
  local found = vim.iter(prompts):find(function(prompt)
    return vim.startswith(prompt.label, start)
  end)
  if found then
    prompts = {}
    found.choose(found.item, found.index)
  end
  return found ~= nil
end

function harness.forget_prompts()
  prompts = {}
end

-- A buffer that is not there yet is empty.
function harness.text(buffer)
  return table.concat(vim.fn.getbufline(buffer or "%", 1, "$"), "\n")
end

function harness.marks()
  return vim.api.nvim_buf_get_extmarks(0, vim.api.nvim_create_namespace("cairn.steps"), 0, -1, { details = true })
end

function harness.step_states()
  return vim.tbl_map(function(mark)
    return vim.trim(mark[4].virt_text[1][1])
  end, harness.marks())
end

function harness.quickfix()
  return vim.tbl_map(function(item)
    return item.valid == 1 and ("%s:%d"):format(vim.fn.fnamemodify(vim.fn.bufname(item.bufnr), ":."), item.lnum)
      or item.text
  end, vim.fn.getqflist())
end

function harness.describe()
  local labels = vim.tbl_map(function(prompt)
    return prompt.label
  end, prompts)
  local messages = vim.fn.execute("messages")
  return vim.inspect({
    buffer = vim.fn.bufname(),
    text = harness.text(),
    prompts = labels,
    notes = harness.notes,
    messages = messages,
  })
end

vim.api.nvim_create_autocmd("BufWritePre", {
  pattern = "*.rs",
  callback = function()
    vim.cmd("silent %!sed -E " .. vim.fn.shellescape(vim.env.FORMAT))
  end,
})
