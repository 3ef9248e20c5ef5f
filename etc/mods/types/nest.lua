---@meta
-- What a mod can use, for the Lua language server. The manual's mod-api.md has the details.

---@class nest.Position
---@field x number
---@field z number

---@alias nest.Rarity "Common"|"Uncommon"|"Rare"|"Epic"|"Legendary"|"Mythic"|"Cosmic"|"Secret"
---|"Eternal"|"Divine"|"Event"

---An egg in the room.
---@class nest.Egg
---@field pet string The id of what will hatch from it
---@field pet_name string
---@field mark string? A plain egg has none
---@field rarity nest.Rarity
---@field weight number In kilograms
---@field biome string
---@field position nest.Position
---@field is_guarded boolean
---@field state "nest"|"carried"|"dropped"|"hauled"

---An egg or a pet that a player owns.
---@class nest.Item
---@field id string
---@field pet string
---@field mark string?
---@field rarity nest.Rarity
---@field weight number In kilograms
---@field is_hatched boolean
---@field price integer
---@field coins_per_second number

---A player, a guardian or a creature. It is of no use after the call that it was given to.
---@class nest.Body
---@field kind "player"|"guardian"|"creature"
---@field id string A player's is theirs for good, and a creature's is its species
---@field name string
---@field entity integer The number that clients know it by
---@field position nest.Position
---@field facing nest.Position Of length 1
---@field is_stunned boolean
local Body = {}

---@param other nest.Body|nest.Egg|nest.Position
---@return number studs
function Body:distance(other) end

---@param seconds number Up to 3,600
function Body:stun(seconds) end

---@param x number Studs, up to 100 either way
---@param z number
function Body:throw(x, z) end

---A body has one speed-up and one slow-down, which multiply. A factor of 1 ends both.
---@param factor number 0.1 to 5
---@param seconds? number Up to 3,600. Only a factor of 1 needs none
function Body:change_speed(factor, seconds) end

---@class nest.Guardian: nest.Body
---@field state "sleeping"|"chasing"|"fetching"|"hauling"|"returning"
---@field thief nest.Player? Whom it is after
local Guardian = {}

---It gives up and turns for home.
---@param seconds? number Until it looks again; without, it never does
function Guardian:lose_sight(seconds) end

---@class nest.Grant
---@field coins? integer
---@field speed? integer
---@field slots? integer
---@field egg? string A pet's id
---@field entitlement? string
---@field seconds? number How long the entitlement lasts; without, for good
---@field reason? string Shown to the player

---@class nest.Player: nest.Body
---@field data table This mod's own, stored with their profile
---@field room nest.Room
---@field coins integer
---@field speed integer The Speed that they have trained
---@field eggs_delivered integer
---@field treadmill_level integer
---@field items nest.Item[]
---@field has_room boolean Whether their inventory has room for an egg
---@field egg nest.Egg? In their hands
---@field chaser nest.Guardian?
---@field is_alive boolean
---@field is_safe boolean In the safe zone
local Player = {}

---With no room for the egg it waits, or a player who asked for it is refused.
---@param grant nest.Grant
function Player:grant(grant) end

---@param debit { coins?: integer, speed?: integer, reason?: string }
---@return boolean is_taken False if they have too few
function Player:debit(debit) end

---@param entitlement string
---@return boolean
function Player:has(entitlement) end

---@param text string One line of up to 200 bytes
function Player:notice(text) end

---@param id string
---@param fields? table Up to 4,096 bytes as JSON
function Player:send(id, fields) end

---Sets the timer, or moves it. It counts only their time in a room.
---@param seconds number
---@param timer string As named by `nest.timer`
function Player:after(seconds, timer) end

---@param timer string
function Player:cancel(timer) end

---@param timer string
---@return number? seconds Nil if it is not set
function Player:time_left(timer) end

---@class nest.Room
---@field name string
---@field time number Seconds since it opened
---@field data table This mod's own, for as long as the room lasts
---@field players nest.Player[]
---@field guardians nest.Guardian[]
---@field creatures nest.Body[]
---@field eggs nest.Egg[]
local Room = {}

---@param event string A special event's id
---@return boolean
function Room:is_running(event) end

---@param id string A player's id
---@return nest.Player? player `nil` if they are not here
function Room:find_player(id) end

---@param text string One line of up to 200 bytes
function Room:notice(text) end

---@param id string
---@param fields? table Up to 4,096 bytes as JSON
function Room:send(id, fields) end

---@param seconds number
---@param timer string As named by `nest.timer`
function Room:after(seconds, timer) end

---@param timer string
function Room:cancel(timer) end

---@param timer string
---@return number? seconds Nil if it is not set
function Room:time_left(timer) end

---To refuse, `return false, "why"`. Nothing that the call did then takes effect.
---@alias nest.Request fun(player: nest.Player): boolean?, string?

---@class nest.Tool
---@field id string
---@field name string
---@field description? string
---@field cooldown? number Seconds, and 1 if left out
---@field on_use nest.Request

---@class nest.ShopItem
---@field id string
---@field name string
---@field description? string
---@field price integer In coins
---@field on_buy nest.Request

---@class nest.Message
---@field id string
---@field fields? table<string, "boolean"|"number"|"text"|{ min: integer, max: integer }>
---@field on_receive fun(player: nest.Player, fields: table): boolean?, string?

---@class nest
nest = {}

---@alias nest.Event "join"|"leave"|"pickup"|"catch"|"delivery"|"hatch"|"sale"|"chat"

---@param event nest.Event
---@param handler fun(player: nest.Player)
---@overload fun(event: "pickup", handler: fun(player: nest.Player, egg: nest.Egg))
---@overload fun(event: "catch", handler: fun(player: nest.Player, catcher: nest.Body))
---@overload fun(event: "delivery", handler: fun(player: nest.Player, item: nest.Item))
---@overload fun(event: "hatch", handler: fun(player: nest.Player, item: nest.Item))
---@overload fun(event: "sale", handler: fun(player: nest.Player, item: nest.Item))
---@overload fun(event: "chat", handler: fun(player: nest.Player, text: string, phrase: string?))
function nest.on(event, handler) end

---A tool that every player has.
---@param tool nest.Tool
function nest.tool(tool) end

---@param item nest.ShopItem
function nest.shop_item(item) end

---Streams each player's `data[id]` to everybody in their room.
---@param attribute { id: string, name?: string, type?: "integer"|"boolean" }
function nest.attribute(attribute) end

---Takes messages from clients.
---@param message nest.Message
function nest.message(message) end

---Names a timer for `after`.
---@param id string
---@param handler fun(owner: nest.Player|nest.Room)
function nest.timer(id, handler) end

---@param seconds number 0.1 to 86,400
---@param handler fun(room: nest.Room)
function nest.every(seconds, handler) end

---@return integer seconds Since 1970 UTC
function nest.time() end

---Starts one of the world's special events in every room of this server.
---@param id string
---@param seconds number
function nest.start_event(id, seconds) end
