-- Opens a trace: starts a backend for it, and ties that backend and the two views to the life of the trace's buffer.
local Backend = require("vkscope.backend")
local Navigator = require("vkscope.navigator")
local Summary = require("vkscope.summary")
local edits = require("vkscope.edits")
local page = require("vkscope.page")
local report = require("vkscope.report")

local M = {}

--- Shows a trace in place of the current buffer, or of the current trace, whatever its file is called.
---@param file string
function M.open(file)
  local path = vim.fn.fnamemodify(file, ":p")
  Navigator.hideAll()
  vim.cmd.edit({ vim.endswith(path, ".vkscope") and path or "vkscope://" .. path, magic = { file = false } })
end

--- Fills a buffer that is named after a trace. Its backend runs until the buffer is unloaded or read again.
---@param buffer integer
function M.read(buffer)
  local path = vim.api.nvim_buf_get_name(buffer):gsub("^vkscope://", "")
  require("vkscope.dap").register()
  page.prepare(buffer, path)
  page.show(buffer, { { path, "Title" }, { "Opening…", "Comment" } })

  local backend = Backend.new(path)
  local summary, navigator, revertEdits, closeEdits

  local function closeViews()
    if navigator then
      summary.insights:close()
      navigator:close()
      closeEdits()
      navigator = nil
    end
  end

  local function fail(problem, advice)
    backend:stop()
    closeViews()
    page.prepare(buffer, path)
    page.show(buffer, { { path, "Title" }, { "" }, { problem, "ErrorMsg" }, { advice } })
    page.wrap(buffer)
  end

  vim.api.nvim_create_autocmd("BufUnload", {
    buffer = buffer,
    once = true,
    callback = function()
      backend:stop()
      closeViews()
    end,
  })

  if not backend:start(fail) then
    return
  end
  backend:request("trace/open", { path = path, device = vim.g.vkscope_device, shared = true }, function(opened)
    backend.trace = opened.trace
    summary = Summary.new(backend, buffer, path)
    navigator = Navigator.new(backend, path)
    revertEdits, closeEdits = edits.follow(backend)
    for _, view in ipairs({ buffer, navigator.buffer }) do
      page.map(view, "R", "Replay the trace", function()
        summary:replay()
      end)
      page.map(view, "<C-c>", "Cancel the replay or the proofs", function()
        summary:cancelReplay()
        summary.insights:cancel()
      end)
      page.map(view, "gi", "List the insights in the quickfix window", function()
        summary.insights:openQuickfix()
      end)
      page.map(view, "P", "Prove the insights", function()
        summary.insights:prove()
      end)
      page.map(view, "U", "Revert the edits of shaders", revertEdits)
      page.map(view, "gd", "Show the dependencies", function()
        report.open("graph", path)
      end)
      page.map(view, "gm", "Show the memory", function()
        report.open("memory", path)
      end)
      page.map(view, "gp", "Show the profile", function()
        report.open("profile", path, vim.g.vkscope_device and { "--device", tostring(vim.g.vkscope_device) })
      end)
    end
    page.map(buffer, "<CR>", "Show the navigator", function()
      navigator:showBeside(buffer)
    end)
    navigator:showBeside(buffer)
  end, function(problem)
    fail(problem, "Open another file with :Vkscope FILE, or try this one again with :edit.")
  end)
end

return M
