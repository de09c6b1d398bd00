-- Upkin's module in the lighttable, and the collections that it shows.

local dt = require "darktable"
local declared = require "upkin/declared"
local window = require "upkin/window"

local panel = {}

local function box(orientation, ...)
  return dt.new_widget("box") { orientation = orientation, ... }
end

local function button(label, tooltip, callback)
  return dt.new_widget("button") { label = label, tooltip = tooltip, clicked_callback = callback }
end

local function empty(container)
  for i = #container, 1, -1 do container[i] = nil end
end

local messages, message, answers, results, heading, browse, back
local rows, row_images = {}, {}
local earlier_rules, shown_rules = nil, nil

local function summary(rules)
  local texts = {}
  for i, rule in ipairs(rules) do texts[i] = rule.data end
  return table.concat(texts, "\n")
end

local function showing_ours()
  return shown_rules and summary(dt.gui.libs.collect.filter()) == summary(shown_rules)
end

local function show_tags(names)
  local rules = {}
  for i, name in ipairs(names) do
    rules[i] = dt.gui.libs.collect.new_rule()
    rules[i].mode = i == 1 and "DT_LIB_COLLECT_MODE_AND" or "DT_LIB_COLLECT_MODE_OR"
    rules[i].item, rules[i].data = "DT_COLLECTION_PROP_TAG", name
  end
  -- After several searches in a row, Back still leads to where the first one started.
  local start = showing_ours() and earlier_rules
  local replaced = dt.gui.libs.collect.filter(rules)
  earlier_rules, shown_rules = start or replaced, rules
  back.sensitive = true
end

local function row(i)
  rows[i] = rows[i] or button("", "", function()
    local image = dt.database.get_image(row_images[i])
    if image then dt.gui.selection { image } end
  end)
  return rows[i]
end

function panel.go_back()
  if earlier_rules then dt.gui.libs.collect.filter(earlier_rules) end
  earlier_rules, shown_rules = nil, nil
  back.sensitive = false
  empty(results)
end

-- So that darktable does not start next time in a collection that has no way back.
function panel.leave()
  if showing_ours() then dt.gui.libs.collect.filter(earlier_rules) end
end

-- A toast fades, so the panel keeps the text until the next action.
function panel.tell(text)
  dt.print(declared.name .. ": " .. text)
  panel.forget_message()
  message.text = text
  messages[1] = message
end

-- Until the next action or message, a button carries out what was asked about.
function panel.ask(question, label, agree)
  panel.tell(question)
  answers[1].label = label
  messages[2] = answers
  panel.agree = agree
end

function panel.forget_message()
  empty(messages)
  panel.agree = nil
end

-- A match without an id is in Upkin's index but not in darktable's library.
-- The grid takes a tag's order only from a real click in the collections module, and every other
-- sort key is the user's own data. So `in_browser` shows the pictures in order.
function panel.show_matches(query, title, matches, in_browser)
  local tag = dt.tags.create(declared.results_tag)
  for _, image in ipairs(dt.tags.get_tagged_images(tag)) do image:detach_tag(tag) end
  -- darktable's custom sort of a tag is the order of attaching it.
  local listed = false
  for _, match in ipairs(matches) do listed = listed or match.id == query end
  if not listed then dt.database.get_image(query):attach_tag(tag) end
  empty(results)
  heading.label = title
  results[1] = heading
  for i, match in ipairs(matches) do
    local image = match.id and dt.database.get_image(match.id)
    if image then image:attach_tag(tag) end
    row(i).label, row(i).tooltip, row(i).sensitive = match.label, match.tooltip, image ~= nil
    row(i).ellipsize = "middle"
    row_images[i], results[i + 1] = match.id, row(i)
  end
  results[#results + 1], panel.in_browser = browse, in_browser
  if window.view ~= "lighttable" then dt.gui.current_view(dt.gui.views.lighttable) end
  show_tags { declared.results_tag }
  if panel.registered then dt.gui.libs[declared.id].expanded = true end
end

function panel.build(perform, catch_up)
  messages, results = box("vertical"), box("vertical")
  message = dt.new_widget("text_view") { editable = false }
  heading = dt.new_widget("section_label") {}
  browse = button("See them in this order", "Opens the review page in the browser", function()
    panel.in_browser()
  end)
  back = button("Back", "Return to the collection that was open before", panel.go_back)
  back.sensitive = false
  answers = box(
    "horizontal",
    button("", "", function() if panel.agree then panel.agree() end end),
    button("Cancel", "", panel.forget_message)
  )
  local buttons = {}
  for i, action in ipairs(declared.actions) do
    buttons[i] = button(action.label, action.description, function()
      perform(action, dt.gui.action_images)
    end)
  end
  buttons[#buttons + 1] = button("Suggestions", "Show all photos that may need turning", function()
    show_tags(declared.turn_tags)
  end)
  buttons[#buttons + 1] =
    button("Catch up", "Analyse the photos in the library that are new or changed", catch_up)
  buttons[#buttons + 1] = back
  local grid = box("vertical")
  for i = 1, #buttons, 2 do grid[#grid + 1] = box("horizontal", buttons[i], buttons[i + 1]) end
  panel.parts = { grid, messages, results }
end

local function darktable_setting(key)
  return dt.preferences.read("darktable", "plugins/lighttable/" .. key, "string")
end

-- darktable 5.0.1 comes with a filter that reads "all images" and hides each edited photo, so a
-- photo would vanish as it is turned. Nobody can have chosen that value, and one reset ends it.
local function mend_filter()
  local first = darktable_setting("filtering/item0") .. darktable_setting("filtering/string0")
  if dt.configuration.version == "5.0.1" and first == "32%" then
    dt.gui.action("lib/filtering", 0, "reset", "activate", 1)
  end
end

-- darktable rebuilds the current view for this, which only the lighttable takes well.
function panel.register()
  mend_filter()
  local first_time = darktable_setting(declared.id .. "/expanded") == ""
  local place = { [dt.gui.views.lighttable] = { "DT_UI_CONTAINER_PANEL_RIGHT_CENTER", 1000 } }
  dt.register_lib(declared.id, declared.name, true, false, place,
    box("vertical", table.unpack(panel.parts)))
  if first_time then dt.gui.libs[declared.id].expanded = true end
  panel.registered = true
end

return panel
