---@meta
-- What a test can use, for the Lua language server. The manual's mod-tests.md has the details.

---@class nestmod.Body
---@field id string
---@field position nest.Position
---@field is_stunned boolean

---@class nestmod.Guardian: nestmod.Body
---@field name string
---@field state "sleeping"|"chasing"|"fetching"|"hauling"|"returning"

---@class nestmod.Room
---@field name string
---@field data table<string, table> By the mod's name
---@field eggs nest.Egg[]
---@field guardians nestmod.Guardian[]
---@field creatures nestmod.Body[]
---@field events table<string, boolean> Whether each special event runs

---@class nestmod.Player: nestmod.Body
---@field name string
---@field coins integer
---@field speed integer The Speed that they have trained
---@field eggs_delivered integer
---@field items nest.Item[]
---@field walk_speed number Studs a second, with any mod's change
---@field is_alive boolean
---@field is_safe boolean
---@field egg nest.Egg? In their hands
---@field chaser nestmod.Guardian?
---@field attributes table<string, integer|boolean>
---@field data table<string, table> By the mod's name
---@field room nestmod.Room
---@field notices string[] Since they last joined, as are the next two
---@field grants nest.Grant[]
---@field messages { id: string, fields: table }[]
local Player = {}

function Player:leave() end

---Below 0, it takes away.
---@param gift { coins?: integer, speed?: integer, egg?: string, entitlement?: string }
function Player:give(gift) end

---@param place nest.Position|{ position: nest.Position }
---@return boolean is_done, string? why_not
function Player:walk_to(place) end

---Walks to the nearest egg that has these fields, and takes it.
---@param wanted? table `{ is_guarded = false }` if left out
---@return nest.Egg|false egg, string? why_not
function Player:steal(wanted) end

---@return nest.Item|boolean delivered, string? why_not
function Player:run_home() end

---Stands still until then.
---@return string catcher Its name
function Player:get_caught() end

---Puts the egg in a slot, waits for it to grow, and hatches it.
---@param egg? nest.Item Their first, if left out
---@return nest.Item|false pet, string? why_not
function Player:hatch(egg) end

---@param item? nest.Item Their first, if left out
---@return boolean is_done, string? why_not
function Player:sell(item) end

---@param text string A phrase's id, or their own words
---@return boolean is_done, string? why_not
function Player:say(text) end

---@param action "bat"|"trap"|"drop"|"reset"
---@return boolean is_done, string? why_not
function Player:act(action) end

---@param tool string
---@return boolean is_done, string? why_not
function Player:use(tool) end

---@param item string
---@return boolean is_done, string? why_not
function Player:buy(item) end

---@param id string
---@param fields? table<string, boolean|number|string>
---@return boolean is_done, string? why_not
function Player:send(id, fields) end

---@class nestmod.Game
---@field time integer As `nest.time()` gives it
local Game = {}

---The same name is the same player.
---@param name string
---@param room? string A public one, if left out
---@return nestmod.Player
function Game:join(name, room) end

---@param seconds number
function Game:wait(seconds) end

---@generic T
---@param condition fun(): T
---@param seconds? number After which the test fails; 60 if left out
---@return T
function Game:wait_until(condition, seconds) end

---Puts the clock forward, and plays none of that time.
---@param seconds number
function Game:skip(seconds) end

---@param date string Such as "2030-01-31 23:59:00", in UTC
function Game:set_date(date) end

function Game:reload() end

function Game:restart() end

function Game:crash() end

---@param name string
---@param body fun(game: nestmod.Game)
function test(name, body) end

---Tables are compared by what they hold.
function assert_equal(actual, expected) end

---@param actual number
---@param expected number
---@param margin number
function assert_near(actual, expected, margin) end

---As in `assert_refused("no potion", ann:use("drink_potion"))`.
---@param text string A part of the reason
function assert_refused(text, is_done, why_not) end
