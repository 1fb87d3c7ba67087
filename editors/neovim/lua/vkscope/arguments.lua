-- A call's arguments, in a floating window at the cursor.
local page = require("vkscope.page")

local M = {}

local function scalar(value)
  if value == vim.NIL then
    return "null"
  elseif type(value) == "table" then
    return vim.islist(value) and "[]" or "{}"
  elseif value == 2 ^ 63 then
    -- Neovim's JSON reader clamps integers here, and Lua rounds those past 2^53.
    return "2^63 or more, as VK_WHOLE_SIZE is"
  elseif type(value) == "number" and math.abs(value) > 2 ^ 53 then
    return ("about %g"):format(value)
  elseif type(value) == "number" and value % 1 == 0 then
    return ("%.0f"):format(value)
  end
  return tostring(value)
end

local function addFields(lines, fields, indent)
  local keys = vim.tbl_keys(fields)
  table.sort(keys)
  for _, key in ipairs(keys) do
    local name = indent .. (type(key) == "number" and ("[%d]"):format(key - 1) or key)
    local value = fields[key]
    if type(value) == "table" and next(value) then
      table.insert(lines, name)
      addFields(lines, value, indent .. "  ")
    else
      table.insert(lines, ("%s: %s"):format(name, scalar(value)))
    end
  end
end

---@param details table The result of `navigator/node`.
function M.show(details)
  local lines = { details.call and details.call.name or details.node.label }
  addFields(lines, details.call and details.call.arguments or details.node.shader or {}, "  ")
  table.insert(lines, "Path: " .. details.node.path)
  if details.pipeline then
    table.insert(lines, "Pipeline: " .. details.pipeline.label)
  end
  vim.lsp.util.open_floating_preview(vim.tbl_map(page.oneLine, lines), "", { border = "rounded", focus_id = "vkscope" })
end

return M
