-- What can be known of darktable's window without asking it.
--
-- A call that touches the window (a widget's property, even dt.gui.current_view) hangs darktable
-- for good if its event loop has not started yet or has just ended. Nothing tells a script when
-- that is. So we wait for a sign of the user, and make no such call while idle.

local dt = require "darktable"

local window = { view = "lighttable", active = false }

local TICK = 250
-- Milliseconds: start-up raises events of its own at first, and a user may not stir at all.
local EARLIEST, LATEST = 2000, 10000
local ID = ...

for _, event in ipairs { "selection-changed", "mouse-over-image-changed" } do
  dt.register_event(ID, event, function() window.active = true end)
end

dt.register_event(ID, "view-changed", function(_, _, view)
  window.view = view.id
  window.active = true
end)

-- Runs `task` in the background once the window may be touched, unless darktable ends first.
function window.when_open(task)
  dt.control.dispatch(function()
    for waited = 0, LATEST, TICK do
      local stirred = window.active and waited > EARLIEST
      window.active = false
      dt.control.sleep(TICK)
      if dt.control.ending then return end
      if stirred then break end
    end
    window.view = dt.gui.current_view().id
    local succeeded, cause = pcall(task)
    if not succeeded then
      dt.print("Upkin's script has stopped: " .. tostring(cause))
      error(cause, 0)
    end
  end)
end

return window
