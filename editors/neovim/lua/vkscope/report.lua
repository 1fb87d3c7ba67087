-- Shows what one of vkscope's reporting commands prints, in a window of its own.
local Backend = require("vkscope.backend")
local page = require("vkscope.page")

local M = {}

--- Closing the window ends the command.
---@param command string Such as "graph".
---@param trace string The trace's path.
---@param options? string[]
function M.open(command, trace, options)
  vim.cmd("botright new")
  local buffer = vim.api.nvim_get_current_buf()
  page.prepare(buffer, trace)
  vim.bo[buffer].bufhidden = "wipe"
  vim.wo[0][0].wrap = false
  page.show(buffer, { { ("Running vkscope %s…"):format(command), "Comment" } })
  page.map(buffer, "q", "Close the report", vim.cmd.bwipeout)

  local function show(run)
    if not vim.api.nvim_buf_is_valid(buffer) then
      return
    end
    -- Status 1 is a report that found something.
    local failed = run.code > 1 or run.signal ~= 0
    local lines = vim.tbl_map(function(line)
      return { line, failed and "ErrorMsg" or nil }
    end, vim.split(failed and run.stderr or run.stdout, "\n", { trimempty = true }))
    page.show(buffer, lines)
  end
  local words = Backend.command(command, trace, unpack(options or {}))
  local process = vim.system(words, { text = true }, vim.schedule_wrap(show))
  vim.api.nvim_create_autocmd("BufWipeout", {
    buffer = buffer,
    callback = function()
      if not process:is_closing() then
        process:kill("sigterm")
      end
    end,
  })
end

return M
