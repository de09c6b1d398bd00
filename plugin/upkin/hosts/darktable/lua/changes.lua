-- Carrying out Upkin's orders: tags, values, the flip module, and photos that leave or return.

local dt = require "darktable"
local window = require((...):match("^.*/") .. "window") -- cleanup.lua has its own copies of both

local changes = { in_progress = false, styles = {} }

local SCRATCH = dt.configuration.cache_dir .. "/upkin"
local STYLE = [[<?xml version="1.0" encoding="UTF-8"?>
<darktable_style version="1.0"><info><name>%s</name><description></description></info>
<style><plugin><num>0</num><module>2</module><operation>flip</operation>
<op_params>%s</op_params><enabled>1</enabled><blendop_params></blendop_params>
<blendop_version>0</blendop_version><multi_priority>0</multi_priority><multi_name></multi_name>
</plugin></style></darktable_style>]]

local function has_tag(image, name)
  for _, tag in ipairs(image:get_tags()) do
    if tag.name == name then return true end
  end
  return false
end

-- darktable detaches a tag from all of a collapsed group, so the others get theirs back.
local function detach(image, name)
  local tag = dt.tags.find(name)
  if not tag then return end
  local keepers = {}
  for _, member in ipairs(image:get_group_members()) do
    if member.id ~= image.id and has_tag(member, name) then keepers[#keepers + 1] = member end
  end
  image:detach_tag(tag)
  for _, keeper in ipairs(keepers) do keeper:attach_tag(tag) end
end

-- darktable picks a photo's module order and presets when it first develops it. A style that
-- comes before that fixes the default order, so develop a few pixels first.
local function develop(image)
  local format = dt.new_format("jpeg")
  format.max_width, format.max_height = 32, 32
  format:write_image(image, SCRATCH .. ".jpg")
  os.remove(SCRATCH .. ".jpg")
end

local function find_style(name)
  for i = #dt.styles, 1, -1 do
    if dt.styles[i].name == name then return dt.styles[i] end
  end
end

local function import_style(name, flip)
  local file = assert(io.open(SCRATCH .. ".dtstyle", "wb"))
  file:write(STYLE:format(name, flip))
  file:close()
  dt.styles.import(SCRATCH .. ".dtstyle")
  os.remove(SCRATCH .. ".dtstyle")
  return find_style(name) or error("darktable did not take the style that turns photos", 0)
end

-- A style is a script's only way into a history. From Lua it always appends, whatever mode the
-- styles module is in.
local function set_flip(image, flip)
  if not image.is_altered then develop(image) end
  if dt.control.ending then return end
  local name = changes.styles[flip] or "upkin turn " .. flip
  local installed = find_style(name)
  local style = installed or import_style(name, flip)
  image:apply_style(style)
  if not installed then style:delete() end
  changes.delete_tag("darktable|style|" .. name)
end

local KINDS = {
  rating = "number", latitude = "number", longitude = "number",
  red = "flag", yellow = "flag", green = "flag", blue = "flag", purple = "flag",
}

local function set(image, name, text)
  if name == "group" then
    local other = dt.database.get_image(tonumber(text))
    if image.group_leader ~= other.group_leader then image:group_with(other) end
  elseif name == "leader" then
    image:make_group_leader()
    changes.outdated = true
  elseif KINDS[name] == "number" then
    image[name] = tonumber(text) or 0 / 0 -- which is how darktable has no place
  elseif KINDS[name] == "flag" then
    image[name] = text == "true"
  else
    image[name] = text
  end
end

-- Only from the library, and only while its file is still away.
local function remove(image)
  local file = io.open(image.path .. "/" .. image.filename)
  if file then return file:close() end
  image:delete()
  changes.outdated = true
end

-- Without an id the photo is imported. An order is +TAG, -TAG or =NAME=VALUE.
local function carry_out(id, folder, name, flip, ...)
  -- What the user does in the darkroom reaches the library, and so Upkin, only afterwards.
  if (flip ~= "" or ... == "=present=false") and window.view == "darkroom" then return "held" end
  local image = id == "" and dt.database.import(folder .. "/" .. name)
    or dt.database.get_image(tonumber(id))
  if not (image and image.path == folder and image.filename == name) then return "unknown" end
  for _, order in ipairs { ... } do
    local sign, rest = order:sub(1, 1), order:sub(2)
    if sign == "+" then
      image:attach_tag(dt.tags.create(rest))
    elseif sign == "-" then
      detach(image, rest)
    elseif rest == "present=false" then
      remove(image)
    else
      set(image, rest:match("^(.-)=(.*)$"))
    end
  end
  -- Last, so that darktable's own undo takes back the turn first.
  if flip ~= "" then set_flip(image, flip) end
  return "done"
end

-- darktable goes on drawing removed and regrouped photos until the collection is made again.
function changes.redraw()
  if not changes.outdated then return end
  changes.outdated = false
  dt.gui.libs.collect.filter(dt.gui.libs.collect.filter())
end

function changes.delete_tag(name)
  local tag = dt.tags.find(name)
  if tag then tag:delete() end
end

-- Takes the fields of a `change` line. Returns "done", "held" or "unknown".
function changes.carry_out(...)
  while changes.in_progress do dt.control.sleep(20) end
  changes.in_progress = true
  local succeeded, outcome = pcall(carry_out, ...)
  changes.in_progress = false
  return succeeded and outcome or error(outcome, 0)
end

return changes
