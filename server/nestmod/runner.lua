-- Loads the test files, runs each test on a game of its own, and returns the exit status.

local load_api, core, files, only = ...
local new_game = load_api(core)

local PASSED, FAILED, UNUSABLE = 0, 1, 2
local LOG_LINES_SHOWN = 30

---- What a test file can call

-- As Lua, with keys in order, so that equal values read the same.
local function show(value, depth)
    depth = depth or 0
    if type(value) == "string" then
        return ("%q"):format(value)
    elseif math.type(value) == "float" then
        local short = ("%.14g"):format(value)
        return tonumber(short) == value and short or ("%.17g"):format(value)
    elseif type(value) ~= "table" or getmetatable(value) or depth > 20 then
        return tostring(value)
    end
    local listed, named = {}, {}
    for index, member in ipairs(value) do
        listed[index] = show(member, depth + 1)
    end
    for key, member in pairs(value) do
        if not listed[key] then
            local is_name = type(key) == "string" and key:match("^[%a_][%w_]*$")
            local label = is_name and key or "[" .. show(key, depth + 1) .. "]"
            table.insert(named, label .. " = " .. show(member, depth + 1))
        end
    end
    table.sort(named)
    table.move(named, 1, #named, #listed + 1, listed)
    return #listed == 0 and "{}" or "{ " .. table.concat(listed, ", ") .. " }"
end

local tests, is_running = {}, false

function _G.test(name, body)
    assert(not is_running, "a test cannot be declared inside another")
    assert(type(name) == "string" and type(body) == "function", "test takes a name and a function")
    table.insert(tests, { name = name, body = body, file = debug.getinfo(2, "S").source:sub(2) })
end

function _G.assert_equal(actual, expected)
    if show(actual) ~= show(expected) then
        error(("expected %s, but got %s"):format(show(expected), show(actual)), 0)
    end
end

function _G.assert_near(actual, expected, margin)
    local is_near = math.abs(actual - expected) <= margin
    if not is_near then
        error(("expected %g, give or take %g, but got %g"):format(expected, margin, actual), 0)
    end
end

function _G.assert_refused(text, is_done, why)
    if is_done ~= false or not why:find(text, 1, true) then
        local instead = is_done == false and "the refusal was " .. show(why) or "it was done"
        error(("expected a refusal with %s, but %s"):format(show(text), instead), 0)
    end
end

---- Running them

-- An error handler. It blames the test's own lines, wherever the error was raised.
local function locate(problem)
    local places = {}
    for level = 2, 100 do
        local frame = debug.getinfo(level, "Sl")
        if frame and frame.source:sub(1, 1) == "@" then
            table.insert(places, frame.source:sub(2) .. ":" .. frame.currentline)
        end
    end
    problem = tostring(problem):gsub("^[^\n]-%.lua:%d+: ", ""):gsub("^nestmod:%d+: ", "")
    places[1] = places[1] and places[1] .. ": " .. problem or problem
    return table.concat(places, "\n  called from ")
end

local function print_indented(text)
    print((("\n" .. text):gsub("\n", "\n      "):sub(2)))
end

-- Nil if the mods cannot be loaded.
local function run(test)
    if not core.open() then
        return core.close()
    end
    local has_passed, problem = xpcall(test.body, locate, new_game())
    if has_passed and core.has_mod_failed() then
        has_passed, problem = false, "a mod has failed"
    end
    local log = core.take_log()
    core.close()
    core.take_log()

    print(("%-4s  %s: %s"):format(has_passed and "ok" or "FAIL", test.file, test.name))
    if not has_passed then
        print_indented(problem)
    end
    for index = math.max(1, #log - LOG_LINES_SHOWN + 1), #log do
        print_indented(log[index])
    end
    return has_passed
end

local function refuse(problem)
    io.stderr:write(problem, "\n")
    return UNUSABLE
end

io.stdout:setvbuf("line")
for _, file in ipairs(files) do
    local chunk, problem = loadfile(file, "t", setmetatable({}, { __index = _G }))
    if chunk then
        problem = select(2, xpcall(function()
            chunk()
        end, locate))
    end
    if problem then
        return refuse(problem)
    end
end

is_running = true
local passed, failed = 0, 0
for _, test in ipairs(tests) do
    if test.name:find(only, 1, true) then
        local has_passed = run(test)
        if has_passed == nil then
            return UNUSABLE
        end
        passed, failed = passed + (has_passed and 1 or 0), failed + (has_passed and 0 or 1)
    end
end
if passed + failed == 0 then
    return refuse('nestmod: no test to run; write one as test("name", function(game) ... end)')
end
print(("%d passed, %d failed"):format(passed, failed))
return failed == 0 and PASSED or FAILED
