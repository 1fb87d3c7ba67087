-- The summary of a trace, with the progress and the verdict of its replay, and its insights.
local Insights = require("vkscope.insights")
local page = require("vkscope.page")

---@class vkscope.Summary
local Summary = {}
Summary.__index = Summary

local verdicts = {
  identical = { "Identical: the replay matches what the program produced.", "DiagnosticOk" },
  withinTolerance = { "Within tolerance: on this device the replay is close, but not identical.", "DiagnosticOk" },
  mismatch = { "Mismatch: the replay differs from what the program produced.", "DiagnosticError" },
  invalid = { "Invalid: the validation layer reported an error.", "DiagnosticError" },
  unverified = { "Unverified: the program's results could not be checked.", "DiagnosticWarn" },
}

local overviewRows = {
  { "Frames", "frames" },
  { "Submits", "submits" },
  { "Command buffers", "commandBuffers" },
  { "Render passes", "renderPasses" },
  { "Compute passes", "computePasses" },
  { "Transfer passes", "transferPasses" },
  { "Draws", "draws" },
  { "Dispatches", "dispatches" },
  { "Transfers", "transfers" },
}

local memoryRows = {
  { "Buffers", "buffers" },
  { "Textures", "textures" },
  { "Attachments", "attachments" },
  { "Total", "total" },
  { "of which unused", "unused" },
}

local function verificationLines(verification)
  local verdict = verdicts[verification.verdict]
  local checked = ("  Verified %d of %d written resources, %s, on %s"):format(
    verification.resourcesVerified,
    verification.resourcesWritten,
    page.humanBytes(verification.bytesVerified),
    verification.device.name
  )
  local lines = { { "  " .. verdict[1], verdict[2] }, { checked } }
  local function addDifferences(title, differences)
    for _, found in ipairs(differences) do
      local part = found.subresource and (" (%s)"):format(found.subresource) or ""
      local place = found.node and " after " .. found.node or ""
      table.insert(lines, { ("  %s: %s%s%s: %s"):format(title, found.resource, part, place, found.detail) })
    end
  end
  addDifferences("Differs", verification.mismatches)
  addDifferences("Unstable between replays", verification.unstable)
  addDifferences("Within tolerance", verification.tolerated)
  if #verification.inconclusive > 0 then
    local names = table.concat(verification.inconclusive, ", ")
    table.insert(lines, { "  Inconclusive, since only their hashes are stored: " .. names })
  end
  if verification.tolerance and verification.verdict ~= "identical" then
    table.insert(lines, { "  Tolerance: " .. verification.tolerance, "Comment" })
  end
  if #verification.unchecked > 0 then
    table.insert(lines, { "  Not checked: " .. table.concat(verification.unchecked, ", ") })
  end
  for _, warning in ipairs(verification.warnings) do
    table.insert(lines, { "  " .. warning, "DiagnosticWarn" })
  end
  return lines
end

function Summary:draw()
  local summary = self.summary
  if not summary then
    return
  end
  local lines = {}
  local function add(text, highlight)
    table.insert(lines, { text, highlight })
  end
  local function section(title)
    add("")
    add(title, "Title")
  end

  add(self.path, "Title")
  add("<CR> navigator  R replay  gd dependencies  gm memory  gi insights  :help vkscope", "Comment")
  add("")
  add("  Program   " .. summary.program)
  add("  Captured  " .. summary.scope)
  for _, device in ipairs(summary.devices) do
    add("  Device    " .. device.name)
    add("  Driver    " .. device.driver)
  end
  if #summary.hidden > 0 then
    add("  Hidden    from the program: " .. table.concat(summary.hidden, ", "), "Comment")
  end
  if summary.cutShort then
    add("  The trace is cut short: the program died, or the file has lost its end.", "DiagnosticWarn")
  end
  for _, note in ipairs(summary.notes) do
    add("  " .. note, "DiagnosticWarn")
  end
  section("Replay")
  vim.list_extend(lines, self.replayLines)
  section("Overview")
  for _, row in ipairs(overviewRows) do
    add(("  %-16s%7d"):format(row[1], summary.overview[row[2]]))
  end
  section("Memory")
  for _, row in ipairs(memoryRows) do
    local total = summary.memory[row[2]]
    add(("  %-16s%7d%12s"):format(row[1], total.count, page.humanBytes(total.bytes)))
  end
  section("Insights")
  vim.list_extend(lines, self.insights:lines())
  page.show(self.buffer, lines)
end

function Summary:setReplay(lines)
  self.replayLines = lines
  self:draw()
end

function Summary:replay()
  if self.running then
    return
  end
  self.token = self.token + 1
  local token = self.token
  local function finish(lines)
    if self.running and token == self.token then
      self.running = nil
      self:setReplay(lines)
      if vim.fn.bufwinid(self.buffer) == -1 then
        vim.notify(page.oneLine(vim.trim(lines[1][1])))
      end
    end
  end
  self:setReplay({ { "  Replaying… CTRL-C cancels." } })
  self.running = self.backend:request("replay/verify", { workDoneToken = token }, function(verification)
    finish(verificationLines(verification))
  end, function(problem)
    finish({ { "  " .. problem, "ErrorMsg" }, { "  R tries again.", "Comment" } })
  end)
end

function Summary:cancelReplay()
  if self.running then
    self.backend:cancel(self.running)
    self.running = nil
    self:setReplay({ { "  Cancelled. R starts again.", "Comment" } })
  end
end

---@param backend vkscope.Backend
---@param buffer integer
---@param path string
function Summary.new(backend, buffer, path)
  local self = setmetatable({ backend = backend, buffer = buffer, path = path, token = 0 }, Summary)
  self.replayLines = { { "  R replays the trace and compares it with the program.", "Comment" } }
  self.insights = Insights.new(backend, buffer, function()
    self:draw()
  end)
  backend.events["$/progress"] = function(progress)
    self.insights:progress(progress)
    if self.running and progress.token == self.token and progress.value.percentage then
      self:setReplay({ { ("  Replaying, %d%%. CTRL-C cancels."):format(progress.value.percentage) } })
    end
  end
  backend:request("summary/get", { insights = false }, function(summary)
    self.summary = summary
    self:draw()
    page.wrap(buffer)
  end)
  return self
end

return Summary
