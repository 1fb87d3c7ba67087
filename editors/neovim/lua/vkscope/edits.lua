-- Replays a trace with each of its shaders' files that the user writes. The compiler's messages become diagnostics.
local page = require("vkscope.page")

local M = {}

---@param backend vkscope.Backend
---@return fun() revert Gives every shader the trace's own code again.
---@return fun() close
function M.follow(backend)
  local namespace = vim.api.nvim_create_namespace(backend.name)

  local function apply(buffer, file, text)
    backend:request("shader/edit", { file = file, text = text }, function(outcome)
      local diagnostics = vim.tbl_map(function(each)
        local isOwn = (each.file or file) == file
        return {
          lnum = isOwn and math.max(0, (each.line or 1) - 1) or 0,
          col = isOwn and math.max(0, (each.column or 1) - 1) or 0,
          severity = each.severity == "error" and vim.diagnostic.severity.ERROR or vim.diagnostic.severity.WARN,
          message = isOwn and each.message or ("%s:%d: %s"):format(each.file, each.line or 1, each.message),
          source = "vkscope",
        }
      end, outcome.diagnostics)
      if vim.api.nvim_buf_is_loaded(buffer) then
        vim.diagnostic.set(namespace, buffer, diagnostics)
      end
      if outcome.applied then
        vim.notify("vkscope: the trace replays with " .. page.oneLine(vim.fs.basename(file)))
      else
        vim.notify("vkscope: the shader stays as it was; see the diagnostics", vim.log.levels.WARN)
      end
    end)
  end

  local writes = vim.api.nvim_create_autocmd("BufWritePost", {
    callback = function(event)
      if vim.g.vkscope_apply_on_write == false or vim.g.vkscope_apply_on_write == 0 then
        return
      end
      backend:request("shader/edits", {}, function(list)
        local isShader = vim.iter(list.files):any(function(name)
          return name:match("[^/\\]*$") == vim.fs.basename(event.match)
        end)
        if isShader and vim.api.nvim_buf_is_loaded(event.buf) then
          apply(event.buf, event.match, table.concat(vim.api.nvim_buf_get_lines(event.buf, 0, -1, true), "\n") .. "\n")
        end
      end)
    end,
  })

  return function()
    vim.diagnostic.reset(namespace)
    backend:request("shader/revert", {}, function()
      vim.notify("vkscope: the trace replays with its own shaders")
    end)
  end, function()
    vim.api.nvim_del_autocmd(writes)
    vim.diagnostic.reset(namespace)
  end
end

return M
