-- The navigator's buffer: the command tree, its keys, and the mark on the trace's position.
local Tree = require("vkscope.tree")
local arguments = require("vkscope.arguments")
local page = require("vkscope.page")

---@class vkscope.Navigator
---@field buffer integer
local Navigator = {}
Navigator.__index = Navigator

local positionMark = vim.api.nvim_create_namespace("vkscope.position")
local scheme = "vkscope-navigator://"
local headerLines = 4
local matchesUnfolded = 50
local kindHighlights = {
  frame = "Title",
  pipeline = "Title",
  group = "Directory",
  pass = "String",
  shader = "String",
  call = "Comment",
}

function Navigator:draw()
  if not vim.api.nvim_buf_is_loaded(self.buffer) then
    return
  end
  local rows = self.tree:rows()
  if self.tree.pending > 0 then
    return
  end
  self.rows = rows
  local query = self.tree.query
  local title = query.groupBy == "pipeline" and "Pipelines" or "Outline"
  title = query.onlyInsights and title .. ", only with insights" or title
  local lines = {
    { query.filter == "" and title or ("%s, filter: %s"):format(title, query.filter), "Title" },
    { "<CR> go  o fold  K arguments  f filter  p group  ]] [[ step", "Comment" },
    { "Position: " .. (self.position and self.position.path or "none") },
    { "" },
  }
  local marked
  for _, row in ipairs(rows) do
    local node = row.node
    local arrow = not node.hasChildren and " " or self.tree.expanded[node.path] and "▾" or "▸"
    table.insert(lines, { ("%s%s %s"):format(("  "):rep(row.depth), arrow, node.label), kindHighlights[node.kind] })
    if self.position and node.path == self.position.path then
      marked = #lines
    end
  end
  if #rows == 0 then
    table.insert(lines, { query.filter == "" and "The trace has none." or "Nothing matches. f changes the filter." })
  end
  page.show(self.buffer, lines)

  vim.api.nvim_buf_clear_namespace(self.buffer, positionMark, 0, -1)
  if marked then
    local look = { sign_text = "→", line_hl_group = "Visual" }
    vim.api.nvim_buf_set_extmark(self.buffer, positionMark, marked - 1, 0, look)
  end
  local cursor = self.followPosition and marked or self.fresh and headerLines + 1
  self.followPosition, self.fresh = false, false
  for _, window in ipairs(cursor and vim.fn.win_findbuf(self.buffer) or {}) do
    vim.api.nvim_win_set_cursor(window, { cursor, 0 })
  end
end

--- Unfolds the way to the position and puts the cursor on it, unless the filter hides it.
function Navigator:reveal()
  local tree = self.tree
  if not self.position then
    return self:draw()
  end
  self.backend:request("navigator/node", { node = self.position.path }, function(details)
    tree:expandAbove(details.node.path)
    if details.pipeline then
      tree.expanded[details.pipeline.path] = true
    end
    self.followPosition = true
    self:draw()
  end)
end

---@param change { filter: string?, groupBy: string?, onlyInsights: boolean? }
function Navigator:setQuery(change)
  local query = vim.tbl_extend("force", self.tree and self.tree.query or {}, change)
  local tree = Tree.new(self.backend, query, function()
    self:draw()
  end)
  self.tree, self.fresh = tree, true
  if (query.filter == "" and not query.onlyInsights) or query.groupBy == "pipeline" then
    return self:reveal()
  end
  local params = { filter = query.filter, onlyInsights = query.onlyInsights, limit = matchesUnfolded }
  self.backend:request("navigator/find", params, function(found)
    for _, node in ipairs(found.nodes) do
      tree:expandAbove(node.path)
    end
    self:reveal()
  end)
end

--- Moves to the `next` or the `previous` action. Steps wait their turn, so that a held key loses none.
function Navigator:step(direction)
  table.insert(self.steps, direction)
  if #self.steps == 1 then
    self:takeStep()
  end
end

function Navigator:takeStep()
  local function done()
    table.remove(self.steps, 1)
    if #self.steps > 0 then
      self:takeStep()
    end
  end
  local function request(method, params, onResult)
    self.backend:request(method, params, onResult, function(problem)
      self.steps = {}
      page.complain(problem)
    end)
  end
  local function goTo(node)
    if node then
      return request("position/goTo", { node = node.path }, done)
    end
    vim.notify(("There is no %s draw, dispatch or transfer."):format(self.steps[1]))
    self.steps = {}
  end
  request("position/get", {}, function(position)
    if position.node then
      request("navigator/locate", { node = position.node.path }, function(location)
        goTo(location[self.steps[1]])
      end)
    else
      request("navigator/actions", { limit = 1 }, function(actions)
        goTo(actions.nodes[1])
      end)
    end
  end)
end

function Navigator:mapKeys()
  local function map(key, description, action)
    page.map(self.buffer, key, description, action)
  end
  local function mapOnNode(key, description, action)
    map(key, description, function()
      local row = self.rows[vim.fn.line(".") - headerLines]
      if row then
        action(row.node)
      end
    end)
  end

  mapOnNode("o", "Unfold or fold the node", function(node)
    self.tree.expanded[node.path] = not self.tree.expanded[node.path]
    self:draw()
  end)
  mapOnNode("<CR>", "Move the position to the node", function(node)
    self.tree.expanded[node.path] = true
    self:draw()
    self.backend:request("position/goTo", { node = node.path })
  end)
  mapOnNode("K", "Show the call's arguments", function(node)
    self.backend:request("navigator/node", { node = node.path }, function(details)
      if vim.api.nvim_get_current_buf() == self.buffer then
        arguments.show(details)
      end
    end)
  end)
  map("f", "Filter the tree", function()
    vim.ui.input({ prompt = "Filter: ", default = self.tree.query.filter }, function(filter)
      if filter then
        self:setQuery({ filter = vim.trim(filter) })
      end
    end)
  end)
  map("p", "Group by pipeline, or by outline", function()
    self:setQuery({ groupBy = self.tree.query.groupBy == "pipeline" and "outline" or "pipeline" })
  end)
  map("i", "Show only the calls with insights, or all", function()
    self:setQuery({ onlyInsights = not self.tree.query.onlyInsights })
  end)
  for key, direction in pairs({ ["]]"] = "next", ["[["] = "previous" }) do
    map(key, ("Go to the %s action"):format(direction), function()
      self:step(direction)
    end)
  end
  for key, direction in pairs({ ["<"] = "back", [">"] = "forward" }) do
    map(key, ("Go %s in the position's history"):format(direction), function()
      self.backend:request("position/" .. direction, {})
    end)
  end
end

--- Shows the navigator left of a buffer, if that is in a window, and takes the focus only from that buffer.
---@param buffer integer
function Navigator:showBeside(buffer)
  local focused = vim.api.nvim_get_current_buf() == buffer
  local beside = focused and vim.api.nvim_get_current_win() or vim.fn.bufwinid(buffer)
  if beside == -1 then
    return
  end
  local window = vim.fn.bufwinid(self.buffer)
  if window == -1 then
    window = vim.api.nvim_open_win(self.buffer, false, { split = "left", win = beside })
    local options = vim.wo[window][0]
    options.wrap, options.number, options.relativenumber = false, false, false
    options.cursorline, options.signcolumn = true, "yes"
  end
  if focused then
    vim.api.nvim_set_current_win(window)
  end
end

--- Closes the navigators' windows in this tab page, but never its last window.
function Navigator.hideAll()
  local windows = vim.tbl_filter(function(window)
    return vim.startswith(vim.api.nvim_buf_get_name(vim.api.nvim_win_get_buf(window)), scheme)
  end, vim.api.nvim_tabpage_list_wins(0))
  for _, window in ipairs(windows) do
    if vim.fn.winlayout()[1] ~= "leaf" then
      vim.api.nvim_win_hide(window)
    end
  end
end

function Navigator:close()
  -- Later, since a window cannot be closed while another buffer is being unloaded.
  vim.schedule(function()
    if vim.api.nvim_buf_is_valid(self.buffer) then
      vim.api.nvim_buf_delete(self.buffer, { force = true })
    end
  end)
end

---@param backend vkscope.Backend
---@param path string
function Navigator.new(backend, path)
  local self = setmetatable({ backend = backend, rows = {}, steps = {} }, Navigator)
  self.buffer = vim.api.nvim_create_buf(false, true)
  vim.api.nvim_buf_set_name(self.buffer, ("%s%d/%s/"):format(scheme, self.buffer, vim.fs.basename(path)))
  page.prepare(self.buffer, path)
  self:mapKeys()
  vim.api.nvim_create_autocmd("BufReadCmd", {
    buffer = self.buffer,
    callback = function()
      page.prepare(self.buffer, path)
      self:mapKeys()
      self:draw()
    end,
  })
  backend.events["position/changed"] = function(event)
    if event.position.trace == backend.trace then
      self.position = event.position.node
      self:reveal()
    end
  end
  self:setQuery({ filter = "", groupBy = "outline" })
  return self
end

return Navigator
