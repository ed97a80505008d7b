--- Events as text: a run's go to the output pane, which opens when a step fails.

local ui = require("cairn.ui")

local M = {}

---@type table<cairn.EventSeverity, string>
local PREFIXES = { success = "✓ ", warning = "! ", error = "✗ " }

---@return integer buffer
function M.pane()
  return ui.pane("output", "")
end

function M.show()
  ui.reveal(M.pane(), "below")
end

---@param event cairn.Event
function M.record(event)
  if event.severity == "output" then
    ui.append(M.pane(), event.text)
  elseif event.severity ~= "debug" then
    local separator = event.event == "step_started" and "\n" or ""
    ui.append(M.pane(), separator .. (PREFIXES[event.severity] or "") .. event.text .. "\n")
  end
  if event.event == "step_failed" then
    M.show()
  end
end

return M
