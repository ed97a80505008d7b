--- Questions about the code, answered in the quickfix list.

local clients = require("cairn.client")
local ui = require("cairn.ui")

local M = {}

local SEARCH_LIMIT = 40

---@alias cairn.Group [string, cairn.Place[]] A heading, which may be empty, and its places.

---@param client vim.lsp.Client
---@param places (cairn.Place|cairn.Link)[]
---@return vim.quickfix.entry[]
local function entries(client, places)
  local locations = {}
  for _, place in ipairs(places) do
    local position = { line = place.line - 1, character = (place.column or 1) - 1 }
    local uri = vim.uri_from_fname(vim.fs.joinpath(clients.root(client), place.file))
    -- One at a time, since a list would be sorted by file and lose its ranking.
    local entry =
      vim.lsp.util.locations_to_items({ { uri = uri, range = { start = position, ["end"] = position } } }, "utf-16")[1]
    local doubt = (place.confidence or "certain") ~= "certain" and (" (%s)"):format(place.confidence) or ""
    local text = (place.qualified_name or place.name) .. doubt .. (place.text and ": " .. place.text or "")
    table.insert(locations, { filename = entry.filename, lnum = entry.lnum, col = entry.col, text = text })
  end
  return locations
end

--- Fills the quickfix list.
---@param client vim.lsp.Client
---@param title string
---@param groups cairn.Group[]
---@return boolean any
function M.list(client, title, groups)
  local items = {}
  for _, group in ipairs(groups) do
    if group[1] ~= "" and #group[2] > 0 then
      table.insert(items, { text = group[1] })
    end
    vim.list_extend(items, entries(client, group[2]))
  end
  if #items > 0 then
    vim.fn.setqflist({}, " ", { title = "cairn: " .. title, items = items })
  end
  return #items > 0
end

---@param client vim.lsp.Client
---@param title string
---@param groups cairn.Group[]
local function show(client, title, groups)
  if M.list(client, title, groups) then
    vim.cmd("botright copen")
  else
    ui.notify("found nothing: " .. title)
  end
end

---@async
---@param client vim.lsp.Client
---@return string
local function symbol_at_cursor(client)
  local word = vim.fn.expand("<cword>")
  local position = vim.lsp.util.make_position_params(0, client.offset_encoding)
  local item = (clients.request(client, "textDocument/prepareCallHierarchy", position) or {})[1]
  local file = item and vim.fs.relpath(clients.root(client), vim.uri_to_fname(item.uri))
  return file and ("%s:%d"):format(file, item.selectionRange.start.line + 1) or word
end

--- Asks about `symbol`, or the one at the cursor. If several have that name, the user picks one.
---@async
---@param client vim.lsp.Client
---@param method string
---@param symbol? string
---@param params fun(symbol: string): table
---@return any result Nil if the user picked none.
local function about(client, method, symbol, params)
  local ok, result = pcall(clients.request, client, method, params(symbol or symbol_at_cursor(client)))
  if ok then
    return result
  end
  local candidates = type(result) == "table" and vim.tbl_get(result, "details", "candidates") or error(result, 0)
  local picked = ui.select("Which one?", candidates, function(place)
    return ("%s  %s:%d"):format(place.qualified_name, place.file, place.line)
  end)
  return picked and clients.request(client, method, params(("%s:%d"):format(picked.file, picked.line)))
end

local UNRESOLVED = "Unresolved, may belong here"

---@async
---@param client vim.lsp.Client
---@param query? string
function M.search(client, query)
  query = query or ui.input("Search")
  if query then
    show(
      client,
      query,
      { { "", clients.request(client, "cairn/search", { query = query, limit = SEARCH_LIMIT }).results } }
    )
  end
end

---@param walk "callers"|"callees"|"refs"
---@return cairn.Subcommand
function M.links(walk)
  return function(client, typed)
    local links = about(client, "cairn/" .. walk, typed, function(symbol)
      return { symbol = symbol }
    end)
    if links then
      show(
        client,
        ("%s of %s"):format(walk, links.symbol.qualified_name),
        { { "", links.results }, { UNRESOLVED, links.unresolved } }
      )
    end
  end
end

---@async
---@param client vim.lsp.Client
---@param typed? string
function M.path(client, typed)
  local found = about(client, "cairn/path", typed, function(symbol)
    return { to = symbol }
  end)
  if found then
    local groups = {}
    for number, hops in ipairs(found.paths) do
      groups[number] = { "Path " .. number, hops }
    end
    show(client, "paths to " .. found.target.qualified_name, groups)
  end
end

---@async
---@param client vim.lsp.Client
---@param typed? string
function M.impact(client, typed)
  local impact = about(client, "cairn/impact", typed, function(symbol)
    return { subject = symbol == "--diff" and "diff" or { symbol = symbol } }
  end)
  if impact then
    local groups = {}
    for depth, layer in ipairs(impact.layers) do
      groups[depth] = { depth == 1 and "Direct uses" or "Layer " .. depth, layer }
    end
    vim.list_extend(groups, {
      { "Entry points", impact.entry_points },
      { "Tests", impact.tests },
      { "Likely to fail", impact.risks },
      { UNRESOLVED, impact.unresolved },
    })
    show(client, "impact", groups)
  end
end

return M
