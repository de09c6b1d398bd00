-- One run of Upkin: write the request, start the process, and act on its reply as that grows.
-- Photos' names travel in these files only. The shell line is fixed when Upkin is installed.

local dt = require "darktable"
local changes = require "upkin/changes"
local declared = require "upkin/declared"
local lines = require "upkin/lines"
local panel = require "upkin/panel"
local preferences = require "upkin/preferences"

local conversation = { turns_held = false }

local VERSION = 2 -- of the replies that this script understands
local PAUSE = 50
local SIGN_OF_LIFE = 3
local ADVICE = " Run `upkin doctor` in a terminal."
local running = {}
local last_failure = nil

-- Work that nobody asked for must not report the same fault again and again.
local function fail(run, text)
  if run.lane == "action" or text ~= last_failure then panel.tell(text) end
  run.failed, last_failure = true, text
end

local function say(run, ...)
  run.ask:write(lines.join { ... })
  run.ask:flush()
  run.said_at = os.time()
end

local function end_job(run)
  if run.job and run.job.valid then run.job.valid = false end
  run.job, run.label = nil, nil
end

local replies = { failure = fail }

function replies.setting(run, key, text)
  preferences.receive(key, text, run.preferences[key])
end

function replies.progress(run, label, percent)
  if run.cancelled then return end
  if label ~= run.label then
    end_job(run)
    run.label = label
    run.job = dt.gui.create_job(declared.name .. ": " .. label, true, function()
      run.cancelled = true
    end)
  end
  run.job.percent = tonumber(percent) / 100
end

function replies.message(_, text)
  panel.tell(text)
end

function replies.question(run, text, plan)
  run.ask_user(text, plan)
end

replies["turn-tags"] = function(_, ...)
  declared.turn_tags = { ... }
end

function replies.match(run, id, label, tooltip)
  run.matches[#run.matches + 1] = { id = tonumber(id), label = label, tooltip = tooltip }
end

function replies.matches(run, id, title)
  panel.show_matches(tonumber(id), title, run.matches, function()
    conversation.run(run.lane, { { "in-browser" }, table.unpack(run.request) })
  end)
end

function replies.unused(_, name)
  local tag = dt.tags.find(name)
  if tag and #tag == 0 then tag:delete() end
end

function replies.change(run, ...)
  if run.cancelled then return end
  local outcome = changes.carry_out(...)
  if outcome == "held" then
    conversation.turns_held = true
  elseif outcome == "unknown" then
    fail(run, "a photo is not in the library that darktable has open." .. ADVICE)
  end
end

replies["carry-out"] = function(run)
  say(run, "done")
  changes.redraw()
end

local function keep_in_touch(run)
  if run.cancelled and run.job then
    end_job(run)
    say(run, "cancel")
  elseif os.time() - run.said_at >= SIGN_OF_LIFE then
    say(run, "alive")
  end
end

local function follow(run)
  local unfinished = ""
  repeat
    dt.control.sleep(PAUSE)
    if dt.control.ending then return end
    local ended = run.status ~= nil
    run.reply:seek() -- or a file that has once ended stays ended
    local text = unfinished .. run.reply:read("a")
    local whole = text:match("^.*\n") or ""
    unfinished = text:sub(#whole + 1)
    for line in whole:gmatch("(.-)\n") do
      if dt.control.ending then return end
      local fields = lines.split(line)
      local succeeded, cause = pcall(replies[fields[1]], run, table.unpack(fields, 2))
      if not succeeded then fail(run, tostring(cause) .. "." .. ADVICE) end
      keep_in_touch(run)
    end
    keep_in_touch(run)
  until ended
end

local function last_line(path)
  local file = io.open(path, "rb")
  local text = file and file:read("a") or ""
  if file then file:close() end
  local line = text:gsub("%s+$", ""):gsub("^.*\n", "")
  return utf8.len(line) and line or line:gsub("[\128-\255]", "?")
end

-- New files each time, so that a process left over from a crash keeps to the old ones.
local function fresh(path, mode)
  os.remove(path)
  return io.open(path, mode)
end

local function converse(run)
  local lane = declared.lanes[run.lane]
  run.ask, run.reply = fresh(lane.ask, "wb"), fresh(lane.reply, "w+b")
  if not (run.ask and run.reply) then
    return fail(run, "cannot write to its folder. Check that the disk has room." .. ADVICE)
  end
  run.preferences = preferences.current()
  for key, text in pairs(preferences.changed()) do say(run, "setting", key, text) end
  say(run, "script", VERSION)
  for _, fields in ipairs(run.request) do say(run, table.unpack(fields)) end
  dt.control.dispatch(function() run.status = dt.control.execute(lane.shell) end)
  follow(run)
  if run.status and run.status ~= 0 and not run.failed then
    fail(run, "could not run: " .. last_line(lane.log) .. "." .. ADVICE)
  end
end

-- Waits for the lane, and returns when the process has ended. darktable goes on meanwhile.
-- The result is true if the user cancelled.
function conversation.run(lane, request, ask_user)
  while running[lane] do dt.control.sleep(PAUSE) end
  if dt.control.ending then return end
  local run = { lane = lane, request = request, matches = {}, ask_user = ask_user }
  running[lane] = run
  local succeeded, cause = pcall(converse, run)
  running[lane] = nil
  if dt.control.ending then return end
  if not succeeded then fail(run, tostring(cause) .. "." .. ADVICE) end
  end_job(run)
  if run.ask then run.ask:close() end
  if run.reply then run.reply:close() end
  return run.cancelled
end

function conversation.is_running(lane)
  return running[lane] ~= nil
end

-- Says a word to the lane's process, if there is one.
function conversation.interject(lane, word)
  if running[lane] and running[lane].ask then say(running[lane], word) end
end

return conversation
