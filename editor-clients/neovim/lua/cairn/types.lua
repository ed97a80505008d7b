---@meta
--- Types of the LSP messages. Those of the `cairn/*` messages are generated, in protocol.lua.

--- The `cairn` entry of the server's experimental capabilities.
---@class cairn.Identity
---@field workspace_id string
---@field root string

--- The argument of an editor command. Without a plan, the daemon takes the latest run.
---@class cairn.Target
---@field plan? string A plan's URI, or the number of a run.
---@field step? string
---@field text? string
