openapi: 3.0.3
info:
  title: nestd
  version: '1'
  description: >-
    Grants, the event feed and support for a studio's backend. Each operation needs a key with the
    scope in its x-scope; make one with `nestctl key create NAME SCOPE...`. Later versions may add
    routes, fields, event types and error codes, so ignore what you do not know.
servers:
  - url: http://127.0.0.1:27451
    description: The default http.listen.
security:
  - key: []

paths:
  /v1/grants:
    post:
      operationId: grant
      summary: Give or take coins, Speed, slots, an egg or an entitlement, once
      description: >-
        The player may be offline, on another server, or an account that has never logged in.
        A repeat with the same key and body gets the first answer, from any server.
      x-scope: grant
      parameters:
        - name: Idempotency-Key
          in: header
          required: true
          schema: {$ref: '#/components/schemas/GrantKey'}
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: '#/components/schemas/GrantRequest'}}}
      responses:
        '200':
          description: The grant is durable. Its receipt says whether it still waits.
          content: {application/json: {schema: {$ref: '#/components/schemas/Grant'}}}
        '404': {$ref: '#/components/responses/NotFound'}
        '409': {$ref: '#/components/responses/Conflict'}
        '422': {$ref: '#/components/responses/KeyReused'}
        default: {$ref: '#/components/responses/Failure'}

  /v1/grants/{key}:
    get:
      operationId: getReceipt
      summary: Show what became of a grant
      x-scope: grant
      parameters:
        - $ref: '#/components/parameters/GrantKey'
      responses:
        '200':
          description: The grant, and any refund of it.
          content: {application/json: {schema: {$ref: '#/components/schemas/ReceiptWithRefund'}}}
        '404': {$ref: '#/components/responses/NotFound'}
        default: {$ref: '#/components/responses/Failure'}

  /v1/grants/{key}/refund:
    post:
      operationId: refund
      summary: Take a grant back, once
      x-scope: grant
      parameters:
        - $ref: '#/components/parameters/GrantKey'
      requestBody:
        content: {application/json: {schema: {$ref: '#/components/schemas/Reason'}}}
      responses:
        '200':
          description: The refund is durable.
          content: {application/json: {schema: {$ref: '#/components/schemas/Grant'}}}
        '404': {$ref: '#/components/responses/NotFound'}
        '409': {$ref: '#/components/responses/Conflict'}
        default: {$ref: '#/components/responses/Failure'}

  /v1/feed:
    get:
      operationId: readFeed
      summary: Read the events that follow a cursor
      x-scope: feed
      parameters:
        - name: cursor
          in: query
          description: From the last page. Leave it out to begin with the oldest event that is kept.
          schema: {type: string}
        - name: limit
          in: query
          schema: {type: integer, minimum: 1, maximum: 1000, default: 100}
      responses:
        '200':
          description: A page of events, oldest first.
          content: {application/json: {schema: {$ref: '#/components/schemas/FeedPage'}}}
        '409': {$ref: '#/components/responses/Conflict'}
        '410': {$ref: '#/components/responses/Gone'}
        default: {$ref: '#/components/responses/Failure'}

  /v1/players:
    get:
      operationId: listPlayers
      summary: List who is playing on this server
      x-scope: read
      parameters:
        - $ref: '#/components/parameters/Room'
      responses:
        '200':
          description: The players.
          content: {application/json: {schema: {$ref: '#/components/schemas/PlayerList'}}}
        '404': {$ref: '#/components/responses/NotFound'}
        default: {$ref: '#/components/responses/Failure'}

  /v1/players/{player}:
    get:
      operationId: showPlayer
      summary: Show a player's stored progress and items
      x-scope: read
      parameters:
        - $ref: '#/components/parameters/Player'
      responses:
        '200':
          description: The player.
          content: {application/json: {schema: {$ref: '#/components/schemas/ShownPlayer'}}}
        '404': {$ref: '#/components/responses/NotFound'}
        '409': {$ref: '#/components/responses/Conflict'}
        default: {$ref: '#/components/responses/Failure'}
    delete:
      operationId: deletePlayer
      summary: End a player's play and delete them for good
      x-scope: accounts
      parameters:
        - $ref: '#/components/parameters/Player'
      responses:
        '200':
          description: The player as they last were.
          content: {application/json: {schema: {$ref: '#/components/schemas/PlayerSummary'}}}
        '404': {$ref: '#/components/responses/NotFound'}
        '409': {$ref: '#/components/responses/Conflict'}
        default: {$ref: '#/components/responses/Failure'}

  /v1/players/{player}/export:
    get:
      operationId: exportPlayer
      summary: Get all that is stored of a player
      x-scope: accounts
      parameters:
        - $ref: '#/components/parameters/Player'
      responses:
        '200':
          description: The player, with the items that they have sold.
          content: {application/json: {schema: {$ref: '#/components/schemas/ExportedPlayer'}}}
        '404': {$ref: '#/components/responses/NotFound'}
        '409': {$ref: '#/components/responses/Conflict'}
        default: {$ref: '#/components/responses/Failure'}

  /v1/players/{player}/grants:
    get:
      operationId: listGrants
      summary: List a player's grants, refunds, corrections, renames and notices
      x-scope: read
      parameters:
        - $ref: '#/components/parameters/Player'
      responses:
        '200':
          description: Oldest first.
          content: {application/json: {schema: {$ref: '#/components/schemas/GrantList'}}}
        '404': {$ref: '#/components/responses/NotFound'}
        '409': {$ref: '#/components/responses/Conflict'}
        default: {$ref: '#/components/responses/Failure'}

  /v1/players/{player}/revoke:
    post:
      operationId: revokeSecret
      summary: Replace a guest's secret
      x-scope: accounts
      parameters:
        - $ref: '#/components/parameters/Player'
      responses:
        '200':
          description: The new secret. Whoever has it can play as this guest.
          content: {application/json: {schema: {$ref: '#/components/schemas/NewSecret'}}}
        '404': {$ref: '#/components/responses/NotFound'}
        '409': {$ref: '#/components/responses/Conflict'}
        default: {$ref: '#/components/responses/Failure'}

  /v1/players/{player}/rename:
    post:
      operationId: renamePlayer
      summary: Set and lock a player's name, or let them choose again
      x-scope: support
      parameters:
        - $ref: '#/components/parameters/Player'
      requestBody:
        content: {application/json: {schema: {$ref: '#/components/schemas/RenameRequest'}}}
      responses:
        '200':
          description: The change is durable.
          content: {application/json: {schema: {$ref: '#/components/schemas/Grant'}}}
        '404': {$ref: '#/components/responses/NotFound'}
        '409': {$ref: '#/components/responses/Conflict'}
        default: {$ref: '#/components/responses/Failure'}

  /v1/players/{player}/correct:
    post:
      operationId: correctPlayer
      summary: Set a player's coins or Speed outright
      x-scope: support
      parameters:
        - $ref: '#/components/parameters/Player'
        - name: Idempotency-Key
          in: header
          schema: {$ref: '#/components/schemas/GrantKey'}
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: '#/components/schemas/CorrectionRequest'}}}
      responses:
        '200':
          description: The change is durable.
          content: {application/json: {schema: {$ref: '#/components/schemas/Grant'}}}
        '404': {$ref: '#/components/responses/NotFound'}
        '409': {$ref: '#/components/responses/Conflict'}
        '422': {$ref: '#/components/responses/KeyReused'}
        default: {$ref: '#/components/responses/Failure'}

  /v1/players/{player}/tell:
    post:
      operationId: tellPlayer
      summary: Show a player a notice, now or when they next play
      x-scope: support
      parameters:
        - $ref: '#/components/parameters/Player'
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: '#/components/schemas/NoticeRequest'}}}
      responses:
        '200':
          description: The notice is durable.
          content: {application/json: {schema: {$ref: '#/components/schemas/Grant'}}}
        '404': {$ref: '#/components/responses/NotFound'}
        '409': {$ref: '#/components/responses/Conflict'}
        default: {$ref: '#/components/responses/Failure'}

  /v1/players/{player}/kick:
    post:
      operationId: kickPlayer
      summary: Disconnect a player from this server
      x-scope: moderate
      parameters:
        - $ref: '#/components/parameters/Player'
      requestBody:
        content: {application/json: {schema: {$ref: '#/components/schemas/Reason'}}}
      responses:
        '200':
          description: Done.
          content: {application/json: {schema: {$ref: '#/components/schemas/Action'}}}
        '404': {$ref: '#/components/responses/NotFound'}
        '409': {$ref: '#/components/responses/Conflict'}
        default: {$ref: '#/components/responses/Failure'}

  /v1/players/{player}/mute:
    post:
      operationId: mutePlayer
      summary: Keep a player out of chat on every server, in place of any earlier mute
      x-scope: moderate
      parameters:
        - $ref: '#/components/parameters/Player'
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: '#/components/schemas/MuteRequest'}}}
      responses:
        '200':
          description: It is durable.
          content: {application/json: {schema: {$ref: '#/components/schemas/Grant'}}}
        '404': {$ref: '#/components/responses/NotFound'}
        '409': {$ref: '#/components/responses/Conflict'}
        default: {$ref: '#/components/responses/Failure'}

  /v1/players/{player}/unmute:
    post:
      operationId: unmutePlayer
      summary: Let a player chat again
      x-scope: moderate
      parameters:
        - $ref: '#/components/parameters/Player'
      responses:
        '200':
          description: It is durable.
          content: {application/json: {schema: {$ref: '#/components/schemas/Grant'}}}
        '404': {$ref: '#/components/responses/NotFound'}
        '409': {$ref: '#/components/responses/Conflict'}
        default: {$ref: '#/components/responses/Failure'}

  /v1/players/{player}/kill:
    post:
      operationId: killPlayer
      summary: Make a player's character on this server die and respawn
      x-scope: moderate
      parameters:
        - $ref: '#/components/parameters/Player'
      responses:
        '200':
          description: Done.
          content: {application/json: {schema: {$ref: '#/components/schemas/Action'}}}
        '404': {$ref: '#/components/responses/NotFound'}
        '409': {$ref: '#/components/responses/Conflict'}
        default: {$ref: '#/components/responses/Failure'}

  /v1/bans:
    get:
      operationId: listBans
      summary: List the bans
      x-scope: read
      responses:
        '200':
          description: Oldest first.
          content: {application/json: {schema: {$ref: '#/components/schemas/BanList'}}}
        default: {$ref: '#/components/responses/Failure'}
    post:
      operationId: ban
      summary: Keep a player or a range of addresses out of every server
      x-scope: moderate
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: '#/components/schemas/BanRequest'}}}
      responses:
        '200':
          description: The ban is durable, and replaces any of the same subject.
          content: {application/json: {schema: {$ref: '#/components/schemas/NewBan'}}}
        '404': {$ref: '#/components/responses/NotFound'}
        '409': {$ref: '#/components/responses/Conflict'}
        default: {$ref: '#/components/responses/Failure'}

  /v1/bans/{subject}:
    delete:
      operationId: unban
      summary: Lift a ban
      x-scope: moderate
      parameters:
        - name: subject
          in: path
          required: true
          schema: {$ref: '#/components/schemas/Subject'}
      responses:
        '200':
          description: The ban that was lifted.
          content: {application/json: {schema: {$ref: '#/components/schemas/Ban'}}}
        '404': {$ref: '#/components/responses/NotFound'}
        '409': {$ref: '#/components/responses/Conflict'}
        default: {$ref: '#/components/responses/Failure'}

  /v1/rooms:
    get:
      operationId: listRooms
      summary: List this server's rooms
      x-scope: read
      responses:
        '200':
          description: Newest first.
          content: {application/json: {schema: {$ref: '#/components/schemas/RoomList'}}}
        default: {$ref: '#/components/responses/Failure'}

  /v1/guardians:
    get:
      operationId: listGuardians
      summary: List this server's guardians that are awake, or all of one room's
      x-scope: read
      parameters:
        - $ref: '#/components/parameters/Room'
      responses:
        '200':
          description: The guardians.
          content: {application/json: {schema: {$ref: '#/components/schemas/GuardianList'}}}
        '404': {$ref: '#/components/responses/NotFound'}
        default: {$ref: '#/components/responses/Failure'}

  /v1/say:
    post:
      operationId: say
      summary: Show a text to everybody on this server, or to one room
      x-scope: operate
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: '#/components/schemas/SayRequest'}}}
      responses:
        '200':
          description: Done.
          content: {application/json: {schema: {$ref: '#/components/schemas/Announcement'}}}
        '404': {$ref: '#/components/responses/NotFound'}
        default: {$ref: '#/components/responses/Failure'}

  /v1/events:
    get:
      operationId: listEvents
      summary: List the special events
      x-scope: read
      responses:
        '200':
          description: The events, as they stand on this server.
          content: {application/json: {schema: {$ref: '#/components/schemas/EventList'}}}
        default: {$ref: '#/components/responses/Failure'}

  /v1/events/{event}/start:
    post:
      operationId: startEvent
      summary: Run a special event on this server
      x-scope: operate
      parameters:
        - $ref: '#/components/parameters/Event'
      requestBody:
        content: {application/json: {schema: {$ref: '#/components/schemas/StartRequest'}}}
      responses:
        '200':
          description: The event.
          content: {application/json: {schema: {$ref: '#/components/schemas/Event'}}}
        '404': {$ref: '#/components/responses/NotFound'}
        default: {$ref: '#/components/responses/Failure'}

  /v1/events/{event}/stop:
    post:
      operationId: stopEvent
      summary: End a special event on this server
      x-scope: operate
      parameters:
        - $ref: '#/components/parameters/Event'
      responses:
        '200':
          description: The event.
          content: {application/json: {schema: {$ref: '#/components/schemas/Event'}}}
        '404': {$ref: '#/components/responses/NotFound'}
        default: {$ref: '#/components/responses/Failure'}

components:
  securitySchemes:
    key: {type: http, scheme: bearer}

  parameters:
    Player:
      name: player
      in: path
      required: true
      schema: {$ref: '#/components/schemas/Who'}
    GrantKey:
      name: key
      in: path
      required: true
      schema: {$ref: '#/components/schemas/GrantKey'}
    Event:
      name: event
      in: path
      required: true
      schema: {type: string}
    Room:
      name: room
      in: query
      schema: {type: string}

  responses:
    Failure:
      description: >-
        Any route may answer 400 (invalid_request), 401 (unauthorized), 403 (forbidden: the key
        lacks the scope) or 413 (too_large), and nothing has then changed. After 503 (unavailable
        or in_progress) the change may or may not have been made; send the same request again.
      headers:
        Retry-After:
          description: Seconds, with a 503.
          schema: {type: integer}
      content: {application/json: {schema: {$ref: '#/components/schemas/Error'}}}
    NotFound:
      description: The request names something that does not exist. The code says what.
      content: {application/json: {schema: {$ref: '#/components/schemas/Error'}}}
    Conflict:
      description: It cannot be done as things stand, and nothing has changed. The code says why.
      content: {application/json: {schema: {$ref: '#/components/schemas/Error'}}}
    Gone:
      description: Events that follow the cursor are no longer kept (cursor_expired).
      content: {application/json: {schema: {$ref: '#/components/schemas/Error'}}}
    KeyReused:
      description: This Idempotency-Key was used for another request (idempotency_key_reused).
      content: {application/json: {schema: {$ref: '#/components/schemas/Error'}}}

  schemas:
    Who:
      description: A player, by id, by their token's subject, or by name.
      type: string
      pattern: '^(id|account|name):'
      example: 'id:42'
    Subject:
      description: A player, or a range of addresses.
      type: string
      pattern: '^(id|account|name|range):'
      example: 'range:203.0.113.0/24'
    GrantKey:
      description: A grant's Idempotency-Key, and its id from then on. All API keys share these.
      type: string
      pattern: '^[!-~]{1,255}$'
      example: order-1001
    Amount:
      description: Below 0 it is a debit.
      type: integer
      format: int64
      minimum: -9007199254740991
      maximum: 9007199254740991
    EntitlementName:
      type: string
      pattern: '^[A-Za-z0-9_.:-]{1,63}$'
    Sentence:
      description: One line of up to 200 bytes, which the player is shown.
      type: string
      minLength: 1
      maxLength: 200

    # ---- Requests
    GrantRequest:
      description: It must change something. All of it applies or none does.
      type: object
      additionalProperties: false
      required: [player]
      properties:
        player: {$ref: '#/components/schemas/Who'}
        coins: {$ref: '#/components/schemas/Amount'}
        speed: {$ref: '#/components/schemas/Amount'}
        slots: {type: integer, description: More slots in the base; below 0 it takes granted ones}
        egg: {type: string, description: A pet's id. Not with remove_item}
        remove_item: {type: string, description: The id of an egg or pet to take}
        entitlement: {$ref: '#/components/schemas/EntitlementName'}
        seconds:
          type: integer
          minimum: 1
          maximum: 315360000
          description: How long the entitlement lasts. Without it that is for good
        remove_entitlement: {$ref: '#/components/schemas/EntitlementName'}
        reason: {$ref: '#/components/schemas/Sentence'}
    Reason:
      type: object
      additionalProperties: false
      properties:
        reason: {$ref: '#/components/schemas/Sentence'}
    RenameRequest:
      type: object
      additionalProperties: false
      properties:
        name: {type: string, description: Leave it out to let the player choose again}
    CorrectionRequest:
      description: It must have coins, speed or both.
      type: object
      additionalProperties: false
      properties:
        coins: {type: integer, format: int64, minimum: 0, maximum: 9007199254740991}
        speed: {type: integer, format: int64, minimum: 0, maximum: 9007199254740991}
        reason: {$ref: '#/components/schemas/Sentence'}
    NoticeRequest:
      type: object
      additionalProperties: false
      required: [text]
      properties:
        text: {$ref: '#/components/schemas/Sentence'}
    MuteRequest:
      type: object
      additionalProperties: false
      required: [duration]
      properties:
        duration: {type: string, description: From 1s to 3650d, example: 1d12h}
        reason: {type: string, description: One line of up to 120 bytes. The player sees it}
    BanRequest:
      type: object
      additionalProperties: false
      required: [subject]
      properties:
        subject: {$ref: '#/components/schemas/Subject'}
        duration: {type: string, default: forever, description: From 1s to 3650d, example: 1d12h}
        reason: {type: string, description: One line of up to 120 bytes. The player sees it}
    SayRequest:
      type: object
      additionalProperties: false
      required: [text]
      properties:
        text: {$ref: '#/components/schemas/Sentence'}
        room: {type: string}
    StartRequest:
      type: object
      additionalProperties: false
      properties:
        seconds:
          type: integer
          minimum: 1
          maximum: 31622400
          description: Without it the event runs until it is stopped

    # ---- Answers
    Error:
      type: object
      required: [code, error]
      properties:
        code:
          type: string
          enum: [invalid_request, unauthorized, forbidden, no_such_route, no_such_player,
            no_such_grant, no_such_pet, no_such_room, no_such_event, no_such_ban,
            method_not_allowed, ambiguous, not_playing, conflict, insufficient, inventory_full,
            not_refundable, limit_reached, feed_off, cursor_unknown, cursor_expired, too_large,
            idempotency_key_reused, in_progress, unavailable]
        error: {type: string, description: The cause. It is for people and may change}
        matches:
          type: array
          items: {$ref: '#/components/schemas/PlayerSummary'}
          description: With ambiguous
    Grant:
      description: What was asked. It never changes.
      type: object
      required: [key, kind, player, created_unix_ms]
      properties:
        key: {$ref: '#/components/schemas/GrantKey'}
        kind: {type: string, enum: [grant, refund, correction, rename, notice, mute, unmute]}
        player: {type: integer, format: int64}
        created_unix_ms: {type: integer, format: int64}
        coins: {type: integer, format: int64}
        speed: {type: integer, format: int64}
        slots: {type: integer}
        egg: {type: string}
        item: {type: string, description: The id of the egg}
        remove_item: {type: string}
        entitlement: {type: string}
        seconds: {type: integer}
        remove_entitlement: {type: string}
        reason: {type: string}
        name: {type: string}
        text: {type: string}
    Receipt:
      allOf:
        - $ref: '#/components/schemas/Grant'
        - type: object
          required: [caller, state, applied]
          properties:
            caller: {type: string}
            state:
              type: string
              enum: [pending, waiting, applied, insufficient, inventory_full, cancelled]
            applied: {$ref: '#/components/schemas/Applied'}
    ReceiptWithRefund:
      allOf:
        - $ref: '#/components/schemas/Receipt'
        - type: object
          required: [refund]
          properties:
            refund: {type: object, nullable: true, allOf: [{$ref: '#/components/schemas/Receipt'}]}
    Applied:
      description: What a grant really gave or, below 0, took.
      type: object
      required: [coins, speed, slots, eggs, for_good, duration_ms]
      properties:
        coins: {type: integer, format: int64}
        speed: {type: integer, format: int64}
        slots: {type: integer, format: int64}
        eggs: {type: integer, format: int64}
        for_good: {type: integer, format: int64, description: Grants of the entitlement for good}
        duration_ms: {type: integer, format: int64, description: Of the entitlement}
    GrantList:
      type: object
      required: [player, grants]
      properties:
        player: {type: integer, format: int64}
        grants: {type: array, items: {$ref: '#/components/schemas/Receipt'}}
    FeedPage:
      type: object
      required: [cursor, more, events]
      properties:
        cursor: {type: string, description: Where to go on from}
        more: {type: boolean, description: Whether there is another page already}
        events: {type: array, items: {$ref: '#/components/schemas/FeedEvent'}}
    FeedEvent:
      type: object
      required: [id, type, unix_ms, player]
      properties:
        id: {type: string, description: Also the cursor just after this event}
        type:
          type: string
          enum: [join, leave, delivery, hatch, sale, upgrade, grant, refund, correction, deletion,
            link, slot, chat, purchase, mod_grant]
        unix_ms: {type: integer, format: int64}
        player: {type: integer, format: int64}
        coins: {type: integer, format: int64, description: The balance after the event}
        speed: {type: integer, format: int64, description: Likewise}
        item: {$ref: '#/components/schemas/Item'}
        price: {type: integer, format: int64}
        treadmill_level: {type: integer}
        key: {$ref: '#/components/schemas/GrantKey'}
        applied: {$ref: '#/components/schemas/Applied'}
        entitlement: {type: string}
        replaced_player: {type: integer, format: int64}
        slots_bought: {type: integer}
        room: {type: string}
        phrase: {type: string, description: The id of a phrase or an emote}
        text: {type: string, description: A player's own words. Show them as plain text}
        mod: {type: string, description: The name of a mod's file without .lua}
        shop_item: {type: string, description: The id of what was bought in a mod's shop}
        reason: {type: string, description: As a mod gave it. Show it as plain text}
    Item:
      type: object
      required: [id, pet, rarity, weight_grams, coins_per_second, hatched, place]
      properties:
        id: {type: string}
        pet: {type: string}
        rarity: {type: string}
        weight_grams: {type: integer, format: int64}
        coins_per_second: {type: number}
        hatched: {type: boolean}
        place: {type: string, enum: [inventory, slot, sold]}
        slot: {type: integer}
        ready_unix_ms: {type: integer, format: int64}
        mark: {type: string}
        gift: {type: boolean}
    Entitlement:
      type: object
      required: [name, until_unix_ms]
      properties:
        name: {type: string}
        until_unix_ms:
          type: integer
          format: int64
          nullable: true
          description: Null if it is for good
    PlayerSummary:
      type: object
      required: [id, name, coins, speed, eggs_delivered]
      properties:
        id: {type: integer, format: int64}
        name: {type: string}
        coins: {type: integer, format: int64}
        speed: {type: integer, format: int64}
        eggs_delivered: {type: integer, format: int64}
    StoredPlayer:
      allOf:
        - $ref: '#/components/schemas/PlayerSummary'
        - type: object
          required: [account, created_unix_ms, saves, coin_fraction, speed_fraction,
            treadmill_level, extra_slots, grants_waiting, last_grant_save, last_told_save,
            is_name_locked, slots_bought, muted_until_unix_ms, growth_mul, growth_until_unix_ms,
            purchases, mod_clock_ms, collection, blocked, entitlements, mods, items]
          properties:
            account: {type: string, nullable: true, description: Null for a guest}
            created_unix_ms: {type: integer, format: int64}
            saves: {type: integer, format: int64}
            coin_fraction: {type: number}
            speed_fraction: {type: number}
            treadmill_level: {type: integer}
            extra_slots: {type: integer, description: Those that were granted}
            grants_waiting: {type: integer}
            last_grant_save: {type: integer, format: int64}
            last_told_save: {type: integer, format: int64}
            is_name_locked: {type: integer}
            slots_bought: {type: integer}
            muted_until_unix_ms:
              type: integer
              format: int64
              description: 0 or in the past, unless they are muted
            growth_mul:
              type: number
              description: The special events' factor that their eggs' ready times include, or 0
            growth_until_unix_ms: {type: integer, format: int64, description: When that ends}
            purchases: {type: integer, description: How many they have made in the mods' shop}
            mod_clock_ms:
              type: integer
              format: int64
              description: The clock of time in play that the times in `mods` go by
            mods:
              type: object
              additionalProperties: true
              description: What mods keep for them, which is empty if nothing
            collection:
              type: array
              items: {type: string}
              description: The id of every pet that they have ever hatched
            blocked:
              type: array
              items: {type: integer, format: int64}
              description: The players whom they have blocked
            entitlements: {type: array, items: {$ref: '#/components/schemas/Entitlement'}}
            items: {type: array, items: {$ref: '#/components/schemas/Item'}}
    ShownPlayer:
      allOf:
        - $ref: '#/components/schemas/StoredPlayer'
        - type: object
          required: [room, items_sold]
          properties:
            room: {type: string, nullable: true, description: Null unless they are on this server}
            items_sold: {type: integer, format: int64}
            server:
              type: integer
              format: int64
              description: The server of the fleet that has them
    ExportedPlayer:
      allOf:
        - $ref: '#/components/schemas/StoredPlayer'
        - type: object
          required: [grants]
          properties:
            grants: {type: array, items: {$ref: '#/components/schemas/Receipt'}}
    NewSecret:
      type: object
      required: [id, name, secret]
      properties:
        id: {type: integer, format: int64}
        name: {type: string}
        secret: {type: string}
    Action:
      type: object
      required: [id, name, room]
      properties:
        id: {type: integer, format: int64}
        name: {type: string}
        room: {type: string}
        reason: {type: string}
    PlayerList:
      type: object
      required: [room, players]
      properties:
        room: {type: string, nullable: true}
        players: {type: array, items: {$ref: '#/components/schemas/LivePlayer'}}
    LivePlayer:
      type: object
      required: [id, name, room, state, x, z, coins, speed, connected, sealed, address,
        round_trip_ms]
      properties:
        id: {type: integer, format: int64}
        name: {type: string}
        room: {type: string}
        state: {type: string, enum: [safe, roaming, carrying, chased, dead]}
        x: {type: number}
        z: {type: number}
        coins: {type: integer, format: int64}
        speed: {type: integer, format: int64}
        connected: {type: boolean}
        sealed: {type: boolean}
        address: {type: string, nullable: true}
        round_trip_ms: {type: integer, nullable: true}
    Ban:
      type: object
      required: [player, name, range, reason, created_unix_ms, expires_unix_ms, expires_in_seconds]
      properties:
        player: {type: integer, format: int64, nullable: true}
        name: {type: string, nullable: true}
        range: {type: string, nullable: true}
        reason: {type: string, nullable: true}
        created_unix_ms: {type: integer, format: int64}
        expires_unix_ms: {type: integer, format: int64, nullable: true}
        expires_in_seconds: {type: integer, format: int64, nullable: true}
    NewBan:
      allOf:
        - $ref: '#/components/schemas/Ban'
        - type: object
          required: [players_ended]
          properties:
            players_ended: {type: integer, description: How many this server disconnected}
    BanList:
      type: object
      required: [limit, bans]
      properties:
        limit: {type: integer}
        bans: {type: array, items: {$ref: '#/components/schemas/Ban'}}
    RoomList:
      type: object
      required: [room, rooms]
      properties:
        room: {type: string, nullable: true, description: Always null}
        rooms: {type: array, items: {$ref: '#/components/schemas/Room'}}
    Room:
      type: object
      required: [name, public, private, players, seats, held_seats, guardians_awake, open_seconds, old_world]
      properties:
        name: {type: string}
        public: {type: boolean}
        private: {type: boolean, description: Only its party's code leads there}
        players: {type: integer}
        seats: {type: integer}
        held_seats: {type: integer, description: For players who are on their way}
        guardians_awake: {type: integer}
        open_seconds: {type: integer, format: int64}
        old_world: {type: boolean}
    GuardianList:
      type: object
      required: [room, guardians]
      properties:
        room: {type: string, nullable: true}
        guardians: {type: array, items: {$ref: '#/components/schemas/Guardian'}}
    Guardian:
      type: object
      required: [guardian, room, biome, state, x, z, thief, enraged, out_of_bounds]
      properties:
        guardian: {type: string}
        room: {type: string}
        biome: {type: integer}
        state: {type: string, enum: [sleeping, chasing, fetching, hauling, returning]}
        x: {type: number}
        z: {type: number}
        thief: {type: string, nullable: true}
        enraged: {type: boolean}
        out_of_bounds: {type: boolean}
    Announcement:
      type: object
      required: [text, room, players]
      properties:
        text: {type: string}
        room: {type: string, nullable: true}
        players: {type: integer, description: How many were sent it}
    EventList:
      type: object
      required: [events]
      properties:
        events: {type: array, items: {$ref: '#/components/schemas/Event'}}
    Event:
      type: object
      required: [id, name, runs, running, by_order, changes_unix_ms, changes_in_seconds]
      properties:
        id: {type: string}
        name: {type: string}
        runs: {type: string, enum: [always, on_schedule, by_operator]}
        running: {type: boolean}
        by_order: {type: boolean}
        changes_unix_ms: {type: integer, format: int64, nullable: true}
        changes_in_seconds: {type: integer, format: int64, nullable: true}
