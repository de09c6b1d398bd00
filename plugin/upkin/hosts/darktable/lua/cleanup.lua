-- Left behind by `upkin purge` or `uninstall`. At darktable's next start it makes the changes
-- that were still to be made, such as deleting Upkin's tags. Then it removes itself.

local dt = require "darktable"
local changes = require "upkin_cleanup/changes"
local lines = require "upkin_cleanup/lines"
local window = require "upkin_cleanup/window"

local CONFIG = dt.configuration.config_dir
local FOLDER = CONFIG .. "/lua/upkin_cleanup"

local function remove_self()
  local file = assert(io.open(CONFIG .. "/luarc", "rb"))
  local rest = file:read("a"):gsub('require "upkin_cleanup/cleanup"\r?\n?', "")
  file:close()
  if rest == "" then
    os.remove(CONFIG .. "/luarc")
  else
    file = assert(io.open(CONFIG .. "/luarc", "wb"))
    file:write(rest)
    file:close()
  end
  for _, name in ipairs { "orders.txt", "changes.lua", "lines.lua", "window.lua", "cleanup.lua" } do
    os.remove(FOLDER .. "/" .. name)
  end
  os.remove(FOLDER)
  os.remove(CONFIG .. "/lua") -- only succeeds if it is empty
end

window.when_open(function()
  while window.view == "darkroom" and not dt.control.ending do dt.control.sleep(1000) end
  local complete = true
  for line in io.lines(FOLDER .. "/orders.txt") do
    if dt.control.ending then return end
    local fields = lines.split(line)
    if fields[1] == "delete" then
      changes.delete_tag(fields[2])
    elseif changes.carry_out(table.unpack(fields, 2)) == "held" then
      complete = false
    end
  end
  changes.redraw()
  if complete then
    remove_self()
    dt.print("Upkin has finished its last changes")
  end
end)
