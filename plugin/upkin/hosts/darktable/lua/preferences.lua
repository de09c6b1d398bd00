-- Upkin's settings in darktable's preferences. Upkin's own settings file has the truth: every run
-- sends it what the user has changed here, and brings back what it holds.

local dt = require "darktable"
local declared = require "upkin/declared"

local preferences = {}

local MOST = 500

local function read(key)
  return dt.preferences.read(declared.id, key, "string")
end

local function write(key, text)
  dt.preferences.write(declared.id, key, "string", text)
end

function preferences.register()
  for i = #declared.settings, 1, -1 do -- darktable lists the last one first
    local setting = declared.settings[i]
    local range = setting.type == "integer" and { 1, MOST } or setting.choices
    dt.preferences.register(
      declared.id, setting.key, setting.type, declared.name .. ": " .. setting.label,
      setting.description, setting.default, table.unpack(range)
    )
  end
end

function preferences.current()
  local texts = {}
  for _, setting in ipairs(declared.settings) do texts[setting.key] = read(setting.key) end
  return texts
end

-- Those that differ from what the file held when we last heard from it.
function preferences.changed()
  local texts = {}
  for key, text in pairs(preferences.current()) do
    local filed = read("filed/" .. key)
    if filed ~= "" and filed ~= "=" .. text then texts[key] = text end
  end
  return texts
end

function preferences.differ_from(earlier)
  for key, text in pairs(preferences.changed()) do
    if text ~= earlier[key] then return true end
  end
  return false
end

-- A change that the user has made since the run started is kept for the next.
function preferences.receive(key, text, at_start)
  if read(key) == at_start then write(key, text) end
  write("filed/" .. key, "=" .. text)
end

return preferences
