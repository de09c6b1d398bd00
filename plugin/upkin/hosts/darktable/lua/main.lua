-- Upkin in darktable. This script only decides when Upkin runs; Upkin decides what to do.

local dt = require "darktable"
local actions = require "upkin/actions"
local changes = require "upkin/changes"
local conversation = require "upkin/conversation"
local declared = require "upkin/declared"
local panel = require "upkin/panel"
local preferences = require "upkin/preferences"
local window = require "upkin/window"

local TICK = 1000
-- Seconds between two looks for what the user has turned or untagged, at the least and the most.
local SOONEST, LATEST = 15, 600

local wanted = "start"
local importing, imported = false, false
local next_look, preferences_sent = 0, {}

local function flag_raised()
  local file = io.open(declared.flag)
  return file and file:close()
end

local function refresh_is_due()
  if imported or preferences.differ_from(preferences_sent) then return true end
  if flag_raised() and not conversation.is_running("action") then return true end
  local worth_a_look = conversation.turns_held or (window.active and os.time() >= next_look)
  return worth_a_look and window.view ~= "darkroom"
end

local function run(command)
  local started = os.time()
  wanted, imported, window.active, conversation.turns_held = nil, false, false, false
  preferences_sent = preferences.current()
  os.remove(declared.flag) -- or an Upkin that cannot start would be tried every second
  local cancelled = conversation.run("background", { { "command", command } })
  -- A large library takes longer to look through, and is looked through less often.
  local interval = math.min(LATEST, SOONEST * (1 + os.time() - started))
  next_look = cancelled and math.huge or os.time() + interval
end

local function tick()
  -- An import counts once it has paused, so that its photos make one batch.
  if importing then
    importing, imported = false, true
  elseif conversation.is_running("background") then
    if imported then conversation.interject("background", "imported") end
    wanted, imported = wanted or (imported and "refresh"), false
  elseif wanted or refresh_is_due() then
    dt.control.dispatch(run, wanted or "refresh")
  end
end

local function catch_up()
  panel.forget_message()
  wanted = "catch-up"
end

local function on_exit()
  for lane in pairs(declared.lanes) do conversation.interject(lane, "quit") end
  for _ = 1, 100 do
    if changes.in_progress then dt.control.sleep(50) end
  end
  panel.leave()
end

for _, style in ipairs(declared.styles) do changes.styles[style[1]] = style[2] end
actions.register_shortcuts()
for _, event in ipairs(declared.hooks) do
  dt.register_event(declared.id, event, function() importing = true end)
end
dt.register_event(declared.id, "exit", on_exit)

window.when_open(function()
  preferences.register() -- which makes widgets
  panel.build(actions.perform, catch_up)
  actions.register_buttons()
  while not dt.control.ending do
    if window.view == "lighttable" and not panel.registered then panel.register() end
    tick()
    dt.control.sleep(TICK)
  end
end)
