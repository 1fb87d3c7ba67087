-- Read-only buffers of plain text, which every view is drawn in.
local M = {}

local highlights = vim.api.nvim_create_namespace("vkscope")

--- Names come from the captured program, so their control characters are spelled out.
---@param text string
---@return string
function M.oneLine(text)
  return (
    text:gsub("%c", function(character)
      return character == "\n" and "\\n" or ("\\x%02x"):format(character:byte())
    end)
  )
end

---@param bytes integer
function M.humanBytes(bytes)
  local amount, unit = bytes, 0
  while amount >= 1023.95 do
    amount, unit = amount / 1024, unit + 1
  end
  return unit == 0 and ("%d B"):format(bytes) or ("%.1f %siB"):format(amount, ("KMGTPE"):sub(unit, unit))
end

---@param message string
function M.complain(message)
  vim.notify("vkscope: " .. M.oneLine(message), vim.log.levels.ERROR)
end

--- Makes a buffer a view with no keys yet. It cannot be written, so `:write` never replaces a trace with its summary.
---@param buffer integer
---@param trace string The trace's path.
function M.prepare(buffer, trace)
  for _, mapping in ipairs(vim.b[buffer].vkscope_keys or {}) do
    pcall(vim.keymap.del, "n", mapping, { buffer = buffer })
  end
  vim.b[buffer].vkscope_keys = {}
  vim.b[buffer].vkscope_trace = trace
  local options = vim.bo[buffer]
  options.buftype = "nofile"
  options.swapfile = false
  options.modeline = false
  options.undolevels = -1
  options.filetype = "vkscope"
end

---@param buffer integer
---@param lines { [1]: string, [2]: string? }[] Each line's text and highlight group.
function M.show(buffer, lines)
  local texts = {}
  for index, line in ipairs(lines) do
    texts[index] = M.oneLine(line[1])
  end
  vim.bo[buffer].modifiable = true
  vim.api.nvim_buf_clear_namespace(buffer, highlights, 0, -1)
  vim.api.nvim_buf_set_lines(buffer, 0, -1, true, texts)
  vim.bo[buffer].modifiable = false
  for index, line in ipairs(lines) do
    if line[2] then
      vim.api.nvim_buf_set_extmark(buffer, highlights, index - 1, 0, { end_col = #texts[index], hl_group = line[2] })
    end
  end
end

--- Breaks long lines between words, in the windows that show a buffer.
---@param buffer integer
function M.wrap(buffer)
  for _, window in ipairs(vim.fn.win_findbuf(buffer)) do
    local options = vim.wo[window][0]
    options.wrap, options.linebreak, options.breakindent = true, true, true
  end
end

---@param buffer integer
---@param key string
---@param description string
---@param action fun()
function M.map(buffer, key, description, action)
  vim.keymap.set("n", key, action, { buffer = buffer, nowait = true, desc = description })
  vim.b[buffer].vkscope_keys = vim.list_extend(vim.b[buffer].vkscope_keys, { key })
end

return M
