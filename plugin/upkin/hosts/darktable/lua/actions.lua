-- The manifest's actions, as buttons under "selected images" and as shortcuts.

local dt = require "darktable"
local conversation = require "upkin/conversation"
local declared = require "upkin/declared"
local panel = require "upkin/panel"

local actions = {}

function actions.perform(action, images)
  if #images == 0 then return panel.tell("Select a photo first.") end
  panel.forget_message()
  local request = { { "command", action.command } }
  for i = 1, action.selection == "one" and 1 or #images do
    request[i + 1] = { "photo", images[i].id, images[i].path, images[i].filename }
  end
  conversation.run("action", request)
end

function actions.register()
  for _, action in ipairs(declared.actions) do
    local id = declared.id .. "-" .. action.id
    dt.gui.libs.image.register_action(id, action.label, function(_, images)
      actions.perform(action, images)
    end, action.description)
    dt.register_event(id, "shortcut", function()
      actions.perform(action, dt.gui.action_images)
    end, declared.name .. ": " .. action.label)
  end
end

return actions
