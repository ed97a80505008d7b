std = "luajit"
read_globals = { vim = { other_fields = true, read_only = false } }
exclude_files = { "editor-clients/neovim/lua/cairn/protocol.lua" }
