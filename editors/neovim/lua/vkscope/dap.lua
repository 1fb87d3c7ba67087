-- The adapter and the launch configurations for nvim-dap.
local M = {}

--- Does nothing without nvim-dap, and keeps what the user has set.
function M.register()
  local present, dap = pcall(require, "dap")
  if not present then
    return
  end

  dap.adapters.vkscope = dap.adapters.vkscope
    or function(launch, configuration)
      local words = require("vkscope.backend").adapterCommand(configuration.trace)
      launch({ type = "executable", command = words[1], args = vim.list_slice(words, 2) })
    end

  dap.configurations.vkscope = dap.configurations.vkscope
    or {
      {
        type = "vkscope",
        request = "launch",
        name = "Step through this trace",
        trace = function()
          return vim.b.vkscope_trace
        end,
        device = function()
          return vim.g.vkscope_device
        end,
        stopOnEntry = true,
      },
    }
end

return M
