-- The manifest's actions, as buttons under "selected images" and as shortcuts.

local dt = require "darktable"
local conversation = require "upkin/conversation"
local declared = require "upkin/declared"
local panel = require "upkin/panel"
local window = require "upkin/window"

local actions = {}

function actions.perform(action, images)
  window.active = true
  while not panel.parts do
    dt.control.sleep(100)
    if dt.control.ending then return end
  end
  if #images == 0 then return panel.tell("Select a photo first.") end
  panel.forget_message()
  local request = { { "command", action.command } }
  for i = 1, action.selection == "one" and 1 or #images do
    request[i + 1] = { "photo", images[i].id, images[i].path, images[i].filename }
  end
  conversation.run("action", request)
end

local function id_of(action)
  return declared.id .. "-" .. action.id
end

function actions.register_buttons()
  for _, action in ipairs(declared.actions) do
    dt.gui.libs.image.register_action(id_of(action), action.label, function(_, images)
      actions.perform(action, images)
    end, action.description)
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
