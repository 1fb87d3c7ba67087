-- Drives the plugin with keys, in headless Neovim, against the real backend. Expected values come from docs/demo.md.
local programs = assert(vim.env.VKSCOPE_BUILD, "run this with ctest") .. "/bin/"
local plugin = vim.fs.normalize(vim.fs.dirname(vim.fs.abspath(arg[0])) .. "/../../../editors/neovim")
local folder = vim.fn.tempname()
vim.fn.mkdir(folder)
vim.env.XDG_STATE_HOME = folder -- Where the JSON-RPC client logs.
vim.o.columns, vim.o.lines, vim.o.swapfile = 200, 60, false
-- It redraws the status line, and under -l Neovim 0.12 then writes past a screen that has not grown to that size.
vim.o.eventignore = "DiagnosticChanged"
vim.opt.runtimepath:prepend(plugin)
vim.cmd.runtime("plugin/vkscope.lua")

local function capture(name, ...)
  local path = folder .. "/" .. name
  local run = vim.system({ programs .. "vkscope", "capture", "-o", path, ... }):wait()
  assert(run.code == 0, run.stderr)
  return path
end

local function equal(actual, expected)
  assert(vim.deep_equal(actual, expected), ("%s is not %s"):format(vim.inspect(actual), vim.inspect(expected)))
end

--- Every line in every window.
local function screen()
  local lines = {}
  for _, window in ipairs(vim.api.nvim_tabpage_list_wins(0)) do
    vim.list_extend(lines, vim.api.nvim_buf_get_lines(vim.api.nvim_win_get_buf(window), 0, -1, true))
  end
  return lines
end

--- An insight may name any pass or resource, so its line counts only for a pattern that starts with its severity.
local function count(pattern)
  return #vim.tbl_filter(function(line)
    local severity = line:match("^    (%l+: ).*GPUs%]$")
    return line:find(pattern) and (not severity or vim.startswith(pattern, severity))
  end, screen())
end

local function await(what, condition)
  assert(vim.wait(120000, condition, 5), ("never saw %s in:\n%s"):format(what, table.concat(screen(), "\n")))
end

local function see(pattern, times)
  await(pattern, function()
    return count(pattern) == (times or 1)
  end)
end

local function press(keys)
  vim.api.nvim_feedkeys(vim.keycode(keys), "xt", false)
end

local function pressOn(text, keys)
  vim.fn.cursor(4, 1)
  assert(vim.fn.search("\\V" .. text, "W") > 0, "no line has " .. text)
  press(keys)
end

local function seeCursorOn(pattern)
  await("the cursor on " .. pattern, function()
    return vim.api.nvim_get_current_line():find(pattern) ~= nil
  end)
end

local function open(path)
  vim.cmd("Vkscope " .. vim.fn.fnameescape(path))
  see("^Overview$")
  see("^Outline$")
end

local function backends()
  return vim.api.nvim_get_proc_children(vim.fn.getpid())
end

local renderer = programs .. "vkscope-demo"
local demo = capture("demo.vkscope", "--frames", "2-3", "--", renderer, "--frames", "3", "--size", "96x54")
local failures = 0

local function test(name, body)
  vim.g.vkscope_command, vim.g.vkscope_device, vim.v.errmsg = programs .. "vkscope", nil, ""
  local passed, problem = xpcall(body, debug.traceback)
  vim.cmd("silent %bwipeout!")
  await("closing a trace end its backend and its navigator", function()
    return #backends() == 0 and #vim.api.nvim_list_bufs() == 1
  end)
  if passed and vim.v.errmsg ~= "" then
    passed, problem = false, vim.v.errmsg
  end
  io.write(passed and ("ok: %s\n"):format(name) or ("FAILED: %s\n%s\n"):format(name, problem))
  failures = failures + (passed and 0 or 1)
end

test("editing a trace shows its summary, which cannot be written over it", function()
  local before = vim.fn.readblob(demo)
  vim.cmd.edit(demo)
  see("Captured  frames 2%-3")
  for name, each in pairs({ Frames = 1, Submits = 2, ["Render passes"] = 17, Draws = 130, Dispatches = 3 }) do
    see(("^  %s +%d$"):format(name, 2 * each))
  end
  vim.cmd.wincmd("l")
  equal(vim.api.nvim_buf_get_name(0), demo)
  equal(pcall(vim.cmd, "write!"), false)
  assert(vim.fn.readblob(demo) == before, "the trace has changed")
end)

test("the dependencies, the memory and the profile are shown as text", function()
  open(demo)
  for keys, text in pairs({ gd = "Shadow map", gm = "Colour grading table", gp = "Shader lines" }) do
    press(keys)
    await(text, function()
      return count(text) > 0
    end)
    press("q")
    equal(count(text), 0)
  end
end)

test("the tree unfolds and folds", function()
  open(demo)
  equal(count("^▸ Frame"), 2)
  equal(count("Simulation"), 0)
  pressOn("Frame 3", "o")
  see("^  ▸ Simulation$")
  pressOn("Frame 3", "o")
  see("Simulation", 0)
end)

test("a filter unfolds the way to its matches, and says when there are none", function()
  open(demo)
  press("f  vkcmddispatch <CR>")
  see("vkCmdDispatch", 2 * 3)
  equal(count("Shadows"), 0)
  press("f<C-u>zebra<CR>")
  see("^Nothing matches")
  press("f<C-u><CR>")
  see("^▸ Frame", 2)
end)

test("a pipeline holds its work, and a call shows its arguments", function()
  open(demo)
  press("p")
  see("^▸ Move embers pipeline$")
  pressOn("Move embers pipeline", "o")
  see("vkCmdDispatch", 2)
  pressOn("vkCmdDispatch", "K")
  see("^  groupCountY: 1$")
  see("^Pipeline: Move embers pipeline$")
end)

test("the position steps, keeps its history and is followed in both groupings", function()
  open(demo)
  press("]]")
  see("^Position: frame2/.*/dispatch1$")
  seeCursorOn("vkCmdDispatch")
  -- A frame has 130 draws, 3 dispatches and the reflection's clear.
  press(("]]"):rep(130 + 3 + 1))
  see("^Position: frame3/group1/.*/dispatch1$")
  press("[[")
  see("^Position: frame2/.*/draw1$")
  press("<lt>")
  see("^Position: frame3/group1/.*/dispatch1$")
  press("p")
  see("^▾ Move embers pipeline$")
  seeCursorOn("vkCmdDispatch")
  pressOn("vkCmdDispatch", "<CR>")
  see("^Position: frame2/group1/.*/dispatch1$")
  press("<lt>")
  see("^Position: frame3/group1/.*/dispatch1$")
  press(">")
  see("^Position: frame2/group1/.*/dispatch1$")
end)

test("a replay can be cancelled, and gives its verdict", function()
  open(demo)
  press("R")
  see("Replaying")
  vim.fn.maparg("<C-c>", "n", false, true).callback()
  see("Cancelled")
  press("R")
  see("^  Identical")
end)

test("a replay on a device that is not there says so", function()
  vim.g.vkscope_device = "abacus"
  open(demo)
  press("R")
  see("abacus")
  see("R tries again")
end)

--- The quickfix list's one item of a rule that names something.
local function quickfixItem(rule, name)
  local items = vim.tbl_filter(function(item)
    return item.text:find("[" .. rule .. ";", 1, true) and item.text:find(name, 1, true)
  end, vim.fn.getqflist())
  equal(#items, 1)
  return items[1]
end

test("insights fill the quickfix list at the program's lines, follow their proofs, and go with the trace", function()
  local path =
    capture("stacks.vkscope", "--frames", "2", "--stacks", "--", renderer, "--frames", "2", "--size", "128x72")
  vim.fn.chdir(folder)
  open(path)
  see("warning: .*Object ids.*%[unread%-store; advice")
  press("gi")
  equal(vim.bo.buftype, "quickfix")
  -- The program's sources are outside the working folder.
  equal(vim.fn.fnamemodify(vim.fn.bufname(quickfixItem("unread-store", "Object ids").bufnr), ":p"), path)

  vim.fn.chdir(vim.fs.normalize(plugin .. "/../.."))
  vim.cmd.wincmd("t")
  press("gi")
  local item = quickfixItem("unread-store", "Object ids")
  equal(item.type, "W")
  assert(vim.fn.readfile(vim.fn.bufname(item.bufnr))[item.lnum]:find("beginRendering"), "it is at another line")

  vim.cmd.wincmd("t")
  press("i")
  await("a barrier in the navigator", function()
    return count("^ +vkCmdPipelineBarrier") > 0 and count("^Outline, only with insights$") == 1
  end)
  press("P")
  see("^  Proving")
  see("warning: .*Object ids.*%[unread%-store; proved: outputs identical")
  assert(quickfixItem("unread-store", "Object ids").text:find("proved: outputs identical"))
  vim.fn.maparg("<C-c>", "n", false, true).callback()
  see("^  Proving, ", 0)

  vim.cmd.bdelete(vim.fn.bufnr(path))
  await("an empty quickfix list", function()
    return #vim.fn.getqflist() == 0
  end)
end)

test("an insight about a shader is at the shader's line", function()
  vim.fn.chdir(vim.fs.normalize(plugin .. "/../.."))
  open(capture("loops.vkscope", "--", programs .. "vkscope-loops"))
  press("P")
  see("note: .*loop%.frag.*%[dominant%-line;")
  press("gi")
  local item = quickfixItem("dominant-line", "loop.frag")
  assert(vim.fn.readfile(vim.fn.bufname(item.bufnr))[item.lnum]:find("sin(value)", 1, true), "it is at another line")
end)

test("odd labels and file names stay text on one line", function()
  local program = folder .. "/odd-compute"
  local file = assert(io.open(program, "wb"))
  file:write((vim.fn.readblob(programs .. "vkscope-compute"):gsub("Scan blocks", "Scan\n\27[1mup")))
  file:close()
  vim.uv.fs_chmod(program, tonumber("700", 8))
  local path = folder .. "/100% odd #1 é.trace"
  assert(vim.uv.fs_rename(capture("odd.vkscope", "--label", "Prefix sum", "--", program), path))
  open(path)
  press("fscan<CR>")
  await("the label", function()
    return count("Scan\\n\\x1b%[1mup$") > 0
  end)
  equal(count("%c"), 0)
end)

test("a wrong path and a corrupt trace say what to do", function()
  open(demo)
  vim.cmd.Vkscope(folder .. "/absent.vkscope")
  see("No such file")
  equal(#vim.api.nvim_list_wins(), 1)
  see(":Vkscope FILE")
  vim.fn.writefile(vim.fn.readblob(demo, 0, 300), folder .. "/cut.vkscope")
  vim.cmd.Vkscope(folder .. "/cut.vkscope")
  see("is corrupt")
end)

test("a missing or lost backend says what to do, and :edit recovers", function()
  vim.g.vkscope_command = folder .. "/absent"
  vim.cmd.Vkscope(demo)
  see("^Cannot run")
  see("g:vkscope_command")
  vim.g.vkscope_command = { "env", programs .. "vkscope" }
  vim.cmd.edit()
  see("^Outline$")
  vim.uv.kill(backends()[1], "sigkill")
  see("ended on signal 9")
  see("^Outline$", 0)
  vim.cmd.edit()
  see("^Outline$")
end)

--- Opens a trace with nvim-dap's two tables in place, and gives what the plugin has put in them.
local function openWithDap(path)
  local dap = { adapters = {}, configurations = {} }
  package.loaded.dap = dap
  open(path)
  package.loaded.dap = nil
  local function adapterFor(configuration)
    local adapter
    dap.adapters.vkscope(function(given)
      adapter = given
    end, configuration)
    return adapter
  end
  return adapterFor, dap.configurations.vkscope[1]
end

test("writing a shader's file replays the trace with it, and a compile error is a diagnostic", function()
  local notify, said = vim.notify, ""
  vim.notify = function(message)
    said = message
  end
  local function hear(words)
    await(words, function()
      return said:find(words, 1, true) ~= nil
    end)
  end
  open(demo)
  local navigator = vim.api.nvim_get_current_win()
  vim.cmd.new(folder .. "/tone_mapping.frag")
  vim.fn.setline(1, vim.fn.readfile(plugin .. "/../../examples/demo/shaders/tone_mapping.frag"))
  local line = vim.fn.search("display = ")
  vim.fn.setline(line, "  display = missing;")
  vim.cmd("silent write")
  hear("stays as it was")
  local first = vim.diagnostic.get(0)[1]
  equal({ first.lnum + 1, first.message:match("missing") }, { line, "missing" })
  vim.fn.setline(line, "  display = vec4(1.0);")
  vim.cmd("silent write")
  hear("replays with tone_mapping.frag")
  equal(vim.diagnostic.get(0), {})
  vim.api.nvim_set_current_win(navigator)
  press("U")
  hear("its own shaders")
  vim.notify = notify
end)

test("a debug session of a trace that is not open has a backend of its own", function()
  local adapterFor = openWithDap(demo)
  vim.g.vkscope_command = { "ssh", "gpu-box", "vkscope" }
  local own = { type = "executable", command = "ssh", args = { "gpu-box", "vkscope", "dap" } }
  equal(adapterFor({ program = renderer }), own)
  vim.cmd("silent %bwipeout!")
  equal(adapterFor({ trace = demo }), own)
end)

test("a debug session shares the trace's backend, so that its steps move the navigator", function()
  local adapterFor, configuration = openWithDap(demo)
  local launch = vim.tbl_map(function(value)
    return type(value) ~= "function" and value or value()
  end, configuration)
  equal(launch.trace, demo)
  local adapter = adapterFor(launch)
  local heard, sent = "", 0
  local process = vim.system({ adapter.command, unpack(adapter.args) }, {
    stdin = true,
    stdout = function(_, data)
      heard = heard .. (data or "")
    end,
  })
  local function send(command, arguments, answer)
    heard, sent = "", sent + 1
    local body = vim.json.encode({ seq = sent, type = "request", command = command, arguments = arguments })
    process:write(("Content-Length: %d\r\n\r\n%s"):format(#body, body))
    await(answer .. " from the adapter", function()
      return heard:find(answer, 1, true) ~= nil
    end)
  end

  send("initialize", { adapterID = "vkscope" }, '"success":true')
  send("launch", launch, '"initialized"')
  send("configurationDone", vim.empty_dict(), '"stopped"')
  see("^Position: frame2$")
  send("next", { threadId = 1 }, '"stopped"')
  see("^Position: frame3$")
  seeCursorOn("Frame 3")
  send("disconnect", vim.empty_dict(), '"success":true')
  process:write(nil)
  equal(process:wait().code, 0)

  -- The trace outlives the session.
  press("]]")
  see("^Position: frame3/.*/dispatch1$")
end)

vim.cmd.cquit({ count = math.min(failures, 1) })
