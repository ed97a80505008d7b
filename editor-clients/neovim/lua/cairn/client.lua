--- Starts `cairn lsp` for each project, attaches buffers to it, and sends it requests.

local ui = require("cairn.ui")

local M = {}

local MANIFESTS = { "Cargo.toml", "package.json", "tsconfig.json" }
local START_MILLIS = 30000

---@param client vim.lsp.Client
---@return cairn.Identity? identity Nil before the client has started, and where cairn serves no workspace.
function M.identity(client)
  return vim.tbl_get(client.server_capabilities or {}, "experimental", "cairn")
end

---@param client vim.lsp.Client
---@return string
function M.root(client)
  local identity = M.identity(client)
  return identity and identity.root or client.root_dir or ""
end

---@param name string A path, or a draft's URI.
---@return vim.lsp.Client?
local function serving(name)
  local workspace = name:match("^cairn://([^/]+)/")
  return vim.iter(vim.lsp.get_clients({ name = "cairn", _uninitialized = true })):find(function(client)
    if client:is_stopped() then
      return false
    elseif workspace then
      return (M.identity(client) or {}).workspace_id == workspace
    end
    return vim.fs.relpath(M.root(client), name) ~= nil
  end)
end

--- Relative entries of PATH are passed over: through them a project could supply the program.
---@return string? path
function M.program()
  local program = vim.fs.normalize(require("cairn").options.cmd[1])
  local folders = vim.split(vim.env.PATH or "", vim.fn.has("win32") == 1 and ";" or ":")
  local candidates = vim.tbl_map(function(folder)
    return vim.fs.joinpath(folder, program)
  end, folders)
  return vim.iter({ program, unpack(candidates) }):find(function(path)
    return vim.fn.isabsolutepath(path) == 1 and vim.fn.executable(path) == 1
  end)
end

---@param folder string The daemon finds the project around it, as the command line does.
---@return vim.lsp.Client?
local function start(folder)
  local options, program = require("cairn").options, M.program()
  if not program then
    return nil
  end
  local handlers = require("cairn.handlers")
  local id = vim.lsp.start({
    name = "cairn",
    cmd = { program, unpack(options.cmd, 2) },
    cmd_env = options.env,
    root_dir = folder,
    init_options = { virtual_documents = true, save = options.save },
    -- A query from the terminal must see what was just typed.
    flags = { debounce_text_changes = 0 },
    handlers = handlers.methods,
    commands = handlers.commands,
    on_init = function(client)
      -- Neovim would list these beside the language's own server's. `:Cairn` has them.
      client.server_capabilities.callHierarchyProvider = nil
      client.server_capabilities.workspaceSymbolProvider = nil
      -- By default Neovim only underlines, and a plan's findings are of no use unread.
      local display = vim.diagnostic.config() or {}
      if not (display.virtual_text or display.virtual_lines) then
        vim.diagnostic.config({ virtual_lines = true }, vim.lsp.diagnostic.get_namespace(client.id))
      end
      vim.schedule(function()
        vim.iter(vim.api.nvim_list_bufs()):each(M.attach)
      end)
    end,
    on_attach = require("cairn.steps").watch,
  }, { attach = false })
  return id and vim.lsp.get_client_by_id(id)
end

---@param path string
---@return string? folder Nil for a file of no project, such as a dependency's source.
local function project_of(path)
  local here = vim.fn.getcwd()
  local repository = vim.fs.root(path, ".git")
  local project = repository or vim.fs.root(here, MANIFESTS)
  local is_here = project and vim.fs.relpath(project, here) and vim.fs.relpath(here, path)
  return is_here and here or repository
end

--- A step may edit a file of any type, so the daemon must know of every buffer.
---@param buffer integer
function M.attach(buffer)
  local name = vim.api.nvim_buf_is_loaded(buffer) and vim.api.nvim_buf_get_name(buffer) or ""
  local is_draft = vim.startswith(name, "cairn://")
  local is_file = name ~= "" and not name:find("://", 1, true) and vim.bo[buffer].buftype == ""
  if not (is_draft or is_file) or #vim.lsp.get_clients({ name = "cairn", bufnr = buffer }) > 0 then
    return
  end
  local client = serving(name)
  if not client and not is_draft and require("cairn").options.auto_start then
    local folder = project_of(name)
    client = folder and start(folder) or nil
  end
  if client then
    vim.lsp.buf_attach_client(buffer, client.id)
  end
end

---@param buffer? integer
---@return vim.lsp.Client?
function M.current(buffer)
  local name = vim.api.nvim_buf_get_name(buffer or 0)
  return name ~= "" and serving(name) or serving(vim.fn.getcwd())
end

--- The client for a buffer, started if need be.
---@param buffer? integer
---@return vim.lsp.Client
function M.require(buffer)
  local client = M.current(buffer) or start(vim.fn.getcwd())
  if not client then
    error({ message = "the cairn program was not found", hint = "put it on PATH, or see :help cairn-options" })
  end
  vim.wait(START_MILLIS, function()
    return client.initialized or client:is_stopped()
  end, 10)
  if not M.identity(client) then
    error({ message = "cairn serves no workspace here", hint = ":cd to a project, or run :checkhealth cairn" })
  end
  return client
end

--- JSON's null arrives as `vim.NIL`, which counts as true.
---@param value any
---@return any
function M.without_nulls(value)
  if type(value) == "table" then
    for key, field in pairs(value) do
      value[key] = M.without_nulls(field)
    end
  end
  if value ~= vim.NIL then
    return value
  end
end

---@param failure? lsp.ResponseError
---@param result any
---@return any
local function unwrap(failure, result)
  if failure then
    error(M.without_nulls(failure.data) or { message = failure.message })
  end
  return M.without_nulls(result)
end

--- Raises a `cairn.Error` if the request fails.
---@async
---@param client vim.lsp.Client
---@param method string
---@param params? table
---@param on_sent? fun(id: integer)
---@return any
function M.request(client, method, params, on_sent)
  return unwrap(ui.await(function(done)
    ---@diagnostic disable-next-line: param-type-mismatch
    local _, id = client:request(method, params and next(params) and params or vim.empty_dict(), done)
    if not id then
      done({ message = "the server has stopped; run the command again to start it" })
    elseif on_sent then
      on_sent(id)
    end
  end))
end

--- As `request`, for where Neovim needs the answer before it goes on.
---@param client vim.lsp.Client
---@param method string
---@param params? table
---@return any
function M.request_now(client, method, params)
  ---@diagnostic disable-next-line: param-type-mismatch
  local response = client:request_sync(method, params or vim.empty_dict(), START_MILLIS)
  if not response then
    error({ message = "the server did not answer", hint = "run :checkhealth cairn" })
  end
  return unwrap(response.err, response.result)
end

return M
