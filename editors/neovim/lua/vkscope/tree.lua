-- The part of the command tree that has been unfolded, for one filter and one grouping.
local page = require("vkscope.page")

---@class vkscope.Tree
---@field expanded table<string, boolean> By path.
---@field pending integer How many requests are unanswered.
local Tree = {}
Tree.__index = Tree

local top = ""

---@param backend vkscope.Backend
---@param query { filter: string, groupBy: string }
---@param onChange fun() Called when every request has been answered.
function Tree.new(backend, query, onChange)
  local self = { backend = backend, query = query, onChange = onChange, expanded = {}, children = {}, pending = 0 }
  return setmetatable(self, Tree)
end

--- Unfolds the outline's way down to a node.
---@param path string
function Tree:expandAbove(path)
  for slash in path:gmatch("()/") do
    self.expanded[path:sub(1, slash - 1)] = true
  end
end

function Tree:fetch(path)
  self.children[path] = {}
  self.pending = self.pending + 1
  local function settle(nodes)
    self.children[path] = nodes
    self.pending = self.pending - 1
    if self.pending == 0 then
      self.onChange()
    end
  end
  local params = vim.tbl_extend("error", self.query, { node = path ~= top and path or nil })
  self.backend:request("navigator/children", params, function(list)
    settle(list.nodes)
  end, function(problem)
    page.complain(problem)
    settle({})
  end)
end

--- The visible rows so far. Asks for the children of any unfolded node that has none yet.
---@return { node: table, depth: integer }[]
function Tree:rows()
  local rows = {}
  local function walk(path, depth)
    if not self.children[path] then
      self:fetch(path)
    end
    for _, node in ipairs(self.children[path]) do
      table.insert(rows, { node = node, depth = depth })
      if node.hasChildren and self.expanded[node.path] then
        walk(node.path, depth + 1)
      end
    end
  end
  walk(top, 0)
  return rows
end

return Tree
