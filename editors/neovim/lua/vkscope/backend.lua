-- One `vkscope serve` process, spoken to through Neovim's own JSON-RPC client.
local page = require("vkscope.page")

---@class vkscope.Backend
---@field private rpc? vim.lsp.rpc.PublicClient Absent once stopped, after which no callback runs.
---@field name string What `vkscope dap --backend` knows it by.
---@field trace? string The id that requests and events are about. A debug session may open another.
---@field events table<string, fun(params: table)> Handlers by the event's name.
local Backend = {}
Backend.__index = Backend

--- The newest backend for each trace, by its path.
---@type table<string, vkscope.Backend>
local newest = {}

--- The words that run one of vkscope's commands, by the user's setting.
---@param ... string The command and its arguments.
---@return string[]
function Backend.command(...)
  local setting = vim.g.vkscope_command or "vkscope"
  local words = type(setting) == "table" and setting or { setting }
  words[1] = words[1] and words[1]:gsub("^~/", function()
    return vim.env.HOME .. "/"
  end)
  return vim.list_extend(words, { ... })
end

--- The words that run a debug adapter. It shares the backend that shows the trace, if one does, and so the position.
---@param trace? string
---@return string[]
function Backend.adapterCommand(trace)
  local backend = trace and newest[vim.fn.fnamemodify(trace, ":p")]
  return backend and backend.rpc and Backend.command("dap", "--backend", backend.name) or Backend.command("dap")
end

---@param trace string
function Backend.new(trace)
  -- Random, since editors on several machines may reach one GPU's.
  local name = "neovim-" .. vim.text.hexencode(assert(vim.uv.random(8)))
  newest[trace] = setmetatable({ name = name, events = {} }, Backend)
  return newest[trace]
end

---@param onLost fun(problem: string, advice: string) Called when the process cannot start, or ends by itself.
---@return boolean started
function Backend:start(onLost)
  local command = Backend.command("serve", "--name", self.name)
  local shown = table.concat(Backend.command("serve"), " ")
  local started, rpc = pcall(vim.lsp.rpc.start, command, {
    notification = function(method, params)
      if self.rpc and self.events[method] then
        self.events[method](params)
      end
    end,
    on_exit = vim.schedule_wrap(function(status, signal)
      if self.rpc then
        self.rpc = nil
        local cause = signal ~= 0 and "on signal " .. signal or "with status " .. status
        onLost(
          ("`%s` ended %s."):format(shown, cause),
          ("Start it again with :edit. Anything that it printed is in %s."):format(vim.lsp.log.get_filename())
        )
      end
    end),
  })
  if started then
    self.rpc = rpc
  else
    onLost(
      ("Cannot run `%s`."):format(shown),
      "Put vkscope on your PATH, or set g:vkscope_command to its path or to a list of words. Then :edit."
    )
  end
  return started
end

--- A request that is cancelled calls neither function.
---@param method string
---@param params table
---@param onResult? fun(result: table)
---@param onError? fun(message: string) Without it, the message is shown as a notification.
---@return integer? id
function Backend:request(method, params, onResult, onError)
  if not self.rpc then
    return nil
  end
  local _, id = self.rpc.request(method, vim.tbl_extend("keep", params, { trace = self.trace }), function(fault, result)
    if not self.rpc then
      return
    elseif fault then
      (onError or page.complain)(fault.message)
    elseif onResult then
      onResult(result)
    end
  end)
  return id
end

---@param id integer
function Backend:cancel(id)
  if self.rpc then
    self.rpc.notify("$/cancelRequest", { id = id })
  end
end

function Backend:stop()
  local rpc = self.rpc
  self.rpc = nil
  if rpc then
    rpc.terminate()
  end
end

return Backend
