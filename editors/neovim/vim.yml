# What Neovim adds to Lua's globals, for selene.
globals:
  vim:
    any: true
