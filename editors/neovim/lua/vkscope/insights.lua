-- A trace's insights: as lines of the summary, as a quickfix list, and their proof.
local page = require("vkscope.page")

---@class vkscope.Insights
local Insights = {}
Insights.__index = Insights

local categories = { memory = "Memory", bandwidth = "Bandwidth", performance = "Performance", apiUsage = "API usage" }
local gpus = { all = "all GPUs", tiled = "tiled GPUs", discrete = "discrete GPUs" }
local highlights = { error = "DiagnosticError", warning = "DiagnosticWarn" }
local quickfixTypes = { error = "E", warning = "W", note = "N" }
local mostListed = 1000
local mostInCategory = 10
local progressToken = "insights"

local function describe(insight)
  local facts = { insight.proof and insight.proof.message or "advice" }
  local time = insight.proof and insight.proof.time
  if time then
    local change = ("%s %.3g ms"):format(time.savedNs < 0 and "costs" or "saves", math.abs(time.savedNs) / 1e6)
    table.insert(facts, time.withinNoise and "time within noise" or change .. " (measured)")
  end
  local saved = insight.saved
  if saved and saved.bytes > 0 then
    table.insert(facts, ("saves %s of %s (%s)"):format(page.humanBytes(saved.bytes), saved.kind, saved.basis))
  end
  if insight.count > 1 then
    table.insert(facts, ("%d times"):format(insight.count))
  end
  if insight.assumesRepeat then
    table.insert(facts, "if the frames repeat")
  end
  table.insert(facts, gpus[insight.gpus])
  return ("%s [%s; %s]"):format(insight.message, insight.rule, table.concat(facts, "; "))
end

--- The file under the working folder that a trace's path names, or whose path from there ends it. None is ever outside.
local function findFile(path)
  local folder = vim.fn.getcwd()
  path = vim.fs.normalize(path, { expand_env = false })
  local endings = { vim.startswith(path, "/") and vim.fs.relpath(folder, path) or path }
  -- A bare name, such as main.cpp, could be any project's.
  for slash in path:gmatch("()/") do
    table.insert(endings, path:find("/", slash + 1) and path:sub(slash + 1) or nil)
  end
  for _, ending in ipairs(endings) do
    local file = vim.fs.joinpath(folder, ending)
    if vim.fs.relpath(folder, file) and vim.fn.filereadable(file) == 1 then
      return file
    end
  end
end

--- At the shader's line, else the program's, else on the trace.
function Insights:quickfixItems()
  local items, files = {}, {}
  local function at(path, line)
    if path and files[path] == nil then
      files[path] = findFile(path) or false
    end
    return path and files[path] and { filename = files[path], lnum = line }
  end
  for _, insight in ipairs(self.list and self.list.insights or {}) do
    local source = insight.source or {}
    local item = at(insight.file, insight.line) or at(source.file, source.line) or { bufnr = self.buffer }
    item.valid, item.type, item.text = true, quickfixTypes[insight.severity], page.oneLine(describe(insight))
    table.insert(items, item)
  end
  return items
end

--- False when the user's own lists have pushed it off the stack, or it was never made.
function Insights:updateQuickfix()
  return self.quickfix ~= nil
    and vim.fn.getqflist({ id = self.quickfix }).id ~= 0
    and vim.fn.setqflist({}, "u", { id = self.quickfix, items = self:quickfixItems() }) == 0
end

function Insights:openQuickfix()
  if self:updateQuickfix() then
    vim.cmd(("silent %dchistory"):format(vim.fn.getqflist({ id = self.quickfix, nr = 0 }).nr))
  else
    local title = "Insights of " .. vim.fs.basename(vim.b[self.buffer].vkscope_trace)
    vim.fn.setqflist({}, " ", { title = title, items = self:quickfixItems(), nr = "$" })
    self.quickfix = vim.fn.getqflist({ id = 0 }).id
  end
  vim.cmd("botright copen")
end

function Insights:lines()
  local lines = { self.state or { "  gi lists them in the quickfix window. P proves them by replay.", "Comment" } }
  local list = self.list
  if not list then
    return lines
  end
  local counts = {}
  for _, insight in ipairs(list.insights) do
    local count = (counts[insight.category] or 0) + 1
    counts[insight.category] = count
    if count == 1 then
      table.insert(lines, { "  " .. categories[insight.category], "Directory" })
    end
    if count <= mostInCategory then
      table.insert(lines, { ("    %s: %s"):format(insight.severity, describe(insight)), highlights[insight.severity] })
    elseif count == mostInCategory + 1 then
      table.insert(lines, { "    gi lists the rest.", "Comment" })
    end
  end
  if list.total == 0 then
    table.insert(lines, { "  The rules that have run find nothing to improve." })
  elseif list.total > #list.insights then
    table.insert(lines, { ("  These are the first %d of %d."):format(#list.insights, list.total), "Comment" })
  end
  if list.withdrawn > 0 then
    table.insert(lines, { ("  Withdrawn, since the fix changed the outputs: %d"):format(list.withdrawn), "Comment" })
  end
  for _, rule in ipairs(list.notRun) do
    table.insert(lines, { ("  Not run: %s: %s"):format(rule.rule, rule.reason), "Comment" })
  end
  return lines
end

function Insights:setState(line)
  self.state = line
  self.onChange()
end

function Insights:fetch()
  self.backend:request("insights/list", { limit = mostListed, maxPlaces = 0 }, function(list)
    -- Answers may overtake each other.
    if not self.list or list.revision >= self.list.revision then
      self.list = list
      self:updateQuickfix()
      self.onChange()
    end
  end, function(problem)
    self:setState({ "  " .. problem, "ErrorMsg" })
  end)
end

function Insights:prove()
  if self.running then
    return
  end
  local function finish(line)
    self.running = nil
    self:setState(line)
    self:fetch()
  end
  self:setState({ "  Proving… CTRL-C cancels." })
  local params = { prove = true, limit = 0, workDoneToken = progressToken }
  self.running = self.backend:request("insights/list", params, function()
    finish(nil)
  end, function(problem)
    finish({ ("  %s. P tries again."):format(problem), "ErrorMsg" })
  end)
end

function Insights:cancel()
  if self.running then
    self.backend:cancel(self.running)
    self.running = nil
    self:setState({ "  Proving was cancelled. P goes on.", "Comment" })
  end
end

function Insights:progress(progress)
  if self.running and progress.token == progressToken and progress.value.percentage then
    self:setState({ ("  Proving, %d%%. CTRL-C cancels."):format(progress.value.percentage) })
  end
end

--- Empties the quickfix list.
function Insights:close()
  self.list = nil
  -- Later, since the list's window cannot be redrawn while another buffer is being unloaded.
  vim.schedule(function()
    self:updateQuickfix()
  end)
end

---@param backend vkscope.Backend
---@param buffer integer The trace's.
---@param onChange fun() Called when `lines` gives others.
function Insights.new(backend, buffer, onChange)
  local self = setmetatable({ backend = backend, buffer = buffer, onChange = onChange }, Insights)
  for _, event in ipairs({ "insights/changed", "replay/changed" }) do
    backend.events[event] = function(params)
      if params.trace == backend.trace then
        self:fetch()
      end
    end
  end
  self:fetch()
  return self
end

return Insights
