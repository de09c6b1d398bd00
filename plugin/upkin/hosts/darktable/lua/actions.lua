-- The manifest's actions, as buttons under "selected images" and as shortcuts.

local dt = require "darktable"
local conversation = require "upkin/conversation"
local declared = require "upkin/declared"
local panel = require "upkin/panel"
local window = require "upkin/window"

local actions = {}

-- `plan` is what the user has just agreed to.
function actions.perform(action, images, plan)
  window.active = true
  while not panel.parts do
    dt.control.sleep(100)
    if dt.control.ending then return end
  end
  local most = ({ none = 0, one = 1, many = #images })[action.selection]
  if #images == 0 and action.selection ~= "none" then return panel.tell("Select a photo first.") end
  panel.forget_message()
  local request = { { "command", action.command } }
  for i = 1, most do
    request[i + 1] = { "photo", images[i].id, images[i].path, images[i].filename }
  end
  if plan then request[#request + 1] = { "confirmed", plan } end
  conversation.run("action", request, function(question, proposed)
    panel.ask(question, action.label, function() actions.perform(action, images, proposed) end)
  end)
end

local function id_of(action)
  return declared.id .. "-" .. action.id
end

function actions.register_buttons()
  for _, action in ipairs(declared.actions) do
    if action.selection ~= "none" then
      dt.gui.libs.image.register_action(id_of(action), action.label, function(_, images)
        actions.perform(action, images)
      end, action.description)
    end
  end
end

function actions.register_shortcuts()
  for _, action in ipairs(declared.actions) do
    dt.register_event(id_of(action), "shortcut", function()
      actions.perform(action, dt.gui.action_images)
    end, declared.name .. ": " .. action.label)
  end
end

return actions
