-- One `vkscope serve` process, spoken to through Neovim's own JSON-RPC client.
local page = require("vkscope.page")

---@class vkscope.Backend
---@field private rpc? vim.lsp.rpc.PublicClient Absent once stopped, after which no callback runs.
---@field events table<string, fun(params: table)> Handlers by the event's name.
local Backend = {}
Backend.__index = Backend

--- The words that run one of vkscope's commands, by the user's setting.
---@param subcommand string
---@return string[]
function Backend.command(subcommand)
  local setting = vim.g.vkscope_command or "vkscope"
  local words = type(setting) == "table" and setting or { setting }
  words[1] = words[1] and words[1]:gsub("^~/", function()
    return vim.env.HOME .. "/"
  end)
  return vim.list_extend(words, { subcommand })
end

function Backend.new()
  return setmetatable({ events = {} }, Backend)
end

---@param onLost fun(problem: string, advice: string) Called when the process cannot start, or ends by itself.
---@return boolean started
function Backend:start(onLost)
  local command = Backend.command("serve")
  local shown = table.concat(command, " ")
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
  local _, id = self.rpc.request(method, next(params) and params or vim.empty_dict(), function(fault, result)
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
