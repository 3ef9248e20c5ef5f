-- For luacheck, when it is run in this directory.

max_line_length = 100

-- A mod has `nest`, and less than all of Lua.
files["*.lua"] = {
    std = "lua54",
    read_globals = { "nest" },
    not_globals = {
        "collectgarbage", "coroutine", "debug", "dofile", "io", "load", "loadfile",
        "math.randomseed", "os", "package", "require", "warn",
    },
}

files["tests"] = {
    std = "lua54",
    read_globals = { "test", "assert_equal", "assert_near", "assert_refused" },
}

files["types"] = { std = "lua54", allow_defined = true, unused = false, ignore = { "131" } }
