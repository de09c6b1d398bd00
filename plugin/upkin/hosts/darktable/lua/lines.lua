-- Lines of fields with tabs between them. %, tabs and line ends in a field are written as %XX.

local lines = {}

local function escaped(character)
  return ("%%%02X"):format(character:byte())
end

local function unescaped(digits)
  return string.char(tonumber(digits, 16))
end

function lines.join(fields)
  local texts = {}
  for i, field in ipairs(fields) do
    texts[i] = tostring(field):gsub("[%%\t\r\n]", escaped)
  end
  return table.concat(texts, "\t") .. "\n"
end

function lines.split(line)
  local fields = {}
  for field in (line .. "\t"):gmatch("([^\t]*)\t") do
    fields[#fields + 1] = field:gsub("%%(%x%x)", unescaped)
  end
  return fields
end

return lines
