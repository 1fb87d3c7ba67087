-- The ways into the plugin: the command, trace files and nvim-dap.
if vim.g.loaded_vkscope then
  return
end
vim.g.loaded_vkscope = true

vim.api.nvim_create_user_command("Vkscope", function(command)
  require("vkscope").open(command.fargs[1])
end, { nargs = 1, complete = "file", desc = "Open a vkscope trace" })

vim.api.nvim_create_autocmd("BufReadCmd", {
  group = vim.api.nvim_create_augroup("vkscope", {}),
  pattern = { "*.vkscope", "vkscope://*" },
  callback = function(event)
    require("vkscope").read(event.buf)
  end,
})

-- Later, so that the order in which plugins load does not matter.
vim.schedule(function()
  require("vkscope.dap").register()
end)
