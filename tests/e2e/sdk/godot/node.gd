## The node, as scripts use it.
extends "scenario.gd"


func count_sockets() -> int:
	var folder := DirAccess.open("/proc/self/fd")
	var links := Array(folder.get_files()).map(folder.read_link)
	return links.filter(func(link: String) -> bool: return link.begins_with("socket:")).size()


func keeps_copies() -> void:
	var client := add_client()
	client.player_name = "[b]Zoë 鳥"
	client.room = "den"
	await join(client)
	var map := client.map
	var view := client.view
	var eggs := client.eggs
	assert(client.room_name == "den" and client.state == NestClient.PLAYING)
	assert(client.map == map and client.rules.tick_rate == 30)
	assert(client.find_player(client.entity).name == "[b]Zoë 鳥")
	assert(not client.find_player(client.entity + (1 << 32)))
	client.free()

	assert(map.bounds == AABB(Vector3(-30, 0, -30), Vector3(110, 0, 60)))
	assert(map.spawns == [Vector3(-4, 0, -2), Vector3(-4, 0, 2)])
	assert([map.biomes[0].id, map.guardians[0].id] == ["biome_1", "sloth"])
	assert([map.obstacles[0].tag, map.obstacles[0].height] == ["wall", 4.0])
	assert(view.me.name == "[b]Zoë 鳥" and view.me.position in map.spawns and not view.me.egg)
	assert(view.figures.map(func(it: NestFigure) -> String: return it.id) == ["", "sloth"])
	assert(eggs.is_read_only() and eggs.get_typed_class_name() == &"NestEgg")
	assert(eggs[2].position == Vector3(40, 0, 0) and eggs[2].state == NestClient.EGG_IN_NEST)


func acts_and_orders() -> void:
	var client := await join(add_client())
	client.look = Vector3.BACK
	client.move = Vector3.RIGHT
	await until(func() -> bool: return client.view.prompt != null)
	client.move = Vector3.ZERO
	client.act(NestClient.ACTION_BAT)
	var swing: Array = await client.swung
	assert(swing[0] == client.entity and Vector3.BACK.distance_to(swing[1]) < 0.01)

	client.take_egg(client.view.prompt.id)
	client.move = Vector3.LEFT
	var item: NestItem = (await client.egg_confirmed)[0]
	var id := client.place(item.id, 2)
	var answer: Array = await client.order_answered
	assert([answer[0].id, answer[0].outcome, answer[1].slot] == [id, NestClient.OUTCOME_DONE, 2])
	client.hatch(item.id)
	assert((await client.order_answered)[0].outcome == NestClient.OUTCOME_NOT_GROWN)
	client.stow(item.id)
	assert((await client.order_answered)[0].outcome == NestClient.OUTCOME_NOT_HATCHED)
	client.upgrade()
	answer = await client.order_answered
	assert(answer[0].outcome == NestClient.OUTCOME_TOO_FEW_COINS and not answer[1] and answer[2])
	client.sell(item.id)
	await client.order_answered
	assert(client.profile.items.is_empty() and client.profile.progress.coins == item.price)
	client.request_leaderboard()
	await client.leaderboard_received
	assert(client.leaderboard[0].player == client.profile.id)


func plays_with_a_friend() -> void:
	var ann := add_client()
	ann.player_name = "Ann"
	ann.party_size = 2
	ann.private_room = true
	ann.join()
	await ann.party_changed
	var bob := add_client()
	bob.party_code = ann.party.code
	await join(bob)
	await until(func() -> bool: return bob.party and bob.find_base(ann.entity))
	assert(bob.party.private_room and ann.entity in bob.party.members)

	var pet := ann.map.pets[0].id
	await hatch_a_gift(ann, pet, 1)
	ann.buy_slot()
	await until(func() -> bool: return bob.find_base(ann.entity).slots.size() > bob.rules.base_slots)
	var hers := bob.find_base(ann.entity)
	assert([hers.slots[1].pet, hers.slots[1].hatched] == [pet, true])
	assert(ann.profile.collected_pets == [pet])

	assert(not ann.say_phrase("no_such") and ann.say_phrase("wave"))
	var heard: Array = await bob.chat_received
	assert(heard.slice(0, 2) == ["Ann waves", ann.entity] and heard[2].kind == NestClient.CHAT_EMOTE)
	assert(ann.say("[b]鳥") and (await bob.chat_received)[2].words == "[b]鳥")
	bob.block(hers.player)
	await bob.order_answered
	assert(bob.profile.blocked_players == [ann.profile.id])
	bob.unblock(hers.player)
	await bob.order_answered
	assert(bob.profile.blocked_players.is_empty())


func plays_with_mods() -> void:
	var client := await join(add_client())
	var tools := client.mods.tools.map(func(it: NestTool) -> String: return it.id)
	var names := client.mods.attributes.map(func(it: NestModAttribute) -> String: return it.name)
	assert("smoke_bomb" in tools and "Potions" in names and client.mods.shop_items[0].price == 250)

	await until(func() -> bool: return client.profile.progress.coins == 500)
	var id := client.buy("speed_potion")
	assert((await client.order_answered)[0].id == id and client.profile.progress.coins == 250)
	await until(func() -> bool: return client.get_attribute(client.entity, "potions") == 1)
	client.use_tool("drink_potion")
	assert(await client.tool_used == [client.entity, "drink_potion"])
	await until(func() -> bool: return client.get_tool_seconds("drink_potion") > 0)
	await until(func() -> bool: return client.view.speed_seconds > 0)

	assert(not client.send_to_mod("echo", {"word": "é".repeat(4096)}))
	client.send_to_mod("echo", {"word": "hé", "times": 2})
	assert(await client.mod_message_received == ["echo", {"words": "héhé"}, ""])
	client.call("send_to_mod", "echo", {})
	var refused: Array = await client.mod_message_received
	assert(refused[1] == {} and refused[2] != "")


func hears_the_operator() -> void:
	var client := await join(add_client())
	nestctl(["say", "[b]Soon"])
	assert(await client.notice_received == "[b]Soon")
	nestctl(["give", "id:1", "coins", "5000000000"])
	assert(await client.gift_received == [NestClient.GIFT_COINS, 5000000000, null])
	nestctl(["set", "bat.range=17"])
	await client.rules_changed
	assert(client.rules.bat_range == 17)
	nestctl(["kick", "id:1"])
	var ending: Array = await client.closed
	assert(ending.slice(0, 2) == [NestClient.ERROR_GOODBYE, NestClient.GOODBYE_KICKED])


func stands_while_paused() -> void:
	var client := await join(add_client())
	var start := client.view.me.position
	paused = true
	client.move = Vector3.RIGHT
	var snapshots := client.status.snapshots
	await until(func() -> bool: return client.status.snapshots > snapshots + 10)
	assert(client.view.me.position == start)
	paused = false
	await until(func() -> bool: return client.view.me.position.x > start.x + 5)


func reloads() -> void:
	var sockets := count_sockets()
	var packed := PackedScene.new()
	packed.pack(add_client())
	ResourceSaver.save(packed, "res://client.tscn")
	await start_scene("res://client.tscn")
	var ids := {}
	for i in 3:
		ids[(await join(current_scene as NestClient)).profile.id] = true
		assert(count_sockets() == sockets + 1)
		reload_current_scene()
		await scene_changed
		assert(count_sockets() == sockets)
	assert(ids.size() == 1)


func changes_scene_from_its_own_signal() -> void:
	var client := add_client()
	current_scene = client
	var heard := []
	client.egg_changed.connect(func(egg: NestEgg, _change: int) -> void: heard.append(egg))
	client.join()
	await client.joined
	change_scene_to_node(Node.new())
	await scene_changed
	assert(not is_instance_valid(client) and heard.is_empty())


func is_used_while_closed() -> void:
	var never_opened := add_client()
	assert(not (never_opened.map or never_opened.eggs or never_opened.find_player(1)))
	var closed := await join(add_client())
	assert(closed.join() == ERR_ALREADY_IN_USE)
	await leave(closed)
	for client: NestClient in [never_opened, closed]:
		for property in ClassDB.class_get_property_list("NestClient", true):
			assert(typeof(client.get(property.name)) in [property.type, TYPE_NIL])
		assert(client.state == NestClient.CLOSED and not client.view)
		client.leave()
		var ids := [client.act(NestClient.ACTION_BAT), client.take_egg(1), client.place("a", 0)]
		ids += [client.stow("a"), client.hatch("a"), client.sell("a"), client.upgrade()]
		ids += [client.buy_slot(), client.block(1), client.unblock(1)]
		ids += [client.use_tool("a"), client.buy("a")]
		assert(ids.max() == 0 and not client.request_leaderboard())
		assert(not (client.say("a") or client.say_phrase("a") or client.send_to_mod("a", {})))
		assert(client.renew_token("a") == ERR_UNCONFIGURED)
	await join(closed)


func is_freed_in_its_own_signal() -> void:
	var sockets := count_sockets()
	var parent := Node.new()
	root.add_child(parent)
	var client := add_client(parent)
	client.joined.connect(func(_room: String, _arrival: int) -> void: parent.free())
	client.join()
	await parent.tree_exited
	await process_frame
	assert(not is_instance_valid(client) and count_sockets() == sockets)


func joins_again_from_its_own_signal() -> void:
	var client := await join(add_client())
	var id := client.profile.id
	await leave(client)
	assert((await join(client)).profile.id == id)


func has_bad_options() -> void:
	var good := {"address": address, "room": "", "server_key": ""}
	var client := add_client()
	for bad: Array in [["address", "no port"], ["room", "x".repeat(9000)], ["server_key", "abc"]]:
		client.set(bad[0], bad[1])
		var error := client.join()
		print(error_string(error), ": ", (await client.closed)[2])
		client.set(bad[0], good[bad[0]])
	await join(client)


## Prints who two players at once are, or why one cannot join.
func visits_twice() -> void:
	for client: NestClient in [add_client(), add_client()]:
		client.server_key = OS.get_environment("SERVER_KEY")
		client.closed.connect(func(_error: int, _goodbye: int, text: String) -> void: print(text))
		client.join()
		await until(func() -> bool: return client.view or client.state == NestClient.CLOSED)
		if not client.view:
			await process_frame
			return
		print("Player ", client.profile.id)


func keeps_its_guest_from_level_to_level() -> void:
	var level := Node.new()
	root.add_child(level)
	var id := (await join(add_client(level))).profile.id
	level.queue_free()
	var removed := await join(add_client())
	assert(removed.profile.id == id)
	root.remove_child(removed)
	var leaving := await join(add_client())
	assert(leaving.profile.id == id)
	removed.free()
	leaving.leave()
	assert((await join(add_client())).profile.id == id)


func stays_the_second_guest_when_the_first_leaves() -> void:
	var first := await join(add_client())
	var second := await join(add_client())
	var id := second.profile.id
	assert(id != first.profile.id)
	await leave(first)
	await leave(second)
	second.address = " %s\n" % address
	assert((await join(second)).profile.id == id)


func has_a_token() -> void:
	var client := add_client()
	client.token = OS.get_environment("TOKEN")
	await join(client)
	var scene := PackedScene.new()
	client.secret = "0".repeat(64)
	assert(scene.pack(client) == OK)
	var saved: NestClient = scene.instantiate()
	assert(saved.address == address and saved.token == "" and saved.secret == "")
	saved.free()
	assert(client.guest_secret == "" and client.guest_file == "")
	assert(client.renew_token("newer") == OK and client.token == "newer")


func visit(client: NestClient, links: bool) -> int:
	client.token = OS.get_environment("TOKEN") if links else ""
	client.link = links
	var id := (await join(client)).profile.id
	await leave(client)
	return id


func links_its_guest() -> void:
	var client := await join(add_client())
	nestctl(["player", "correct", "id:1", "coins=9"])
	await client.grant_received
	await leave(client)
	assert(await visit(client, true) == 1 and not client.link and client.guest_secret == "")

	await join(client)
	assert(client.renew_token(client.token + "x".repeat(4096 - len(client.token))) == OK)
	nestctl(["grant", "account:ada", "coins=-5", "slots=2", "entitlement=vip", "reason=Thanks"])
	var heard: Array = await client.grant_received
	assert([heard[0].coins, heard[0].entitlement.name, heard[1]] == [-5, "vip", "Thanks"])
	assert(client.has_entitlement("vip") and client.profile.extra_slots == 2)
	nestctl(["player", "rename", "account:ada", "Robin"])
	assert(await client.player_renamed == [client.entity, "Robin"])
	assert([client.player_name, client.profile.name] == ["Robin", "Robin"])
	await leave(client)

	var second := await visit(client, false)
	assert(second != 1 and await visit(client, false) == second)
	client.token = OS.get_environment("TOKEN")
	client.link = true
	client.join()
	assert((await client.closed)[1] == NestClient.GOODBYE_ACCOUNT_HAS_PROGRESS)
	assert(client.conflict.account.coins == 4)
	client.keep = client.conflict.guest.id
	assert([await visit(client, true), await visit(client, false)] == [second, 1])


func stores_its_own_guest() -> void:
	var client := add_client()
	client.remember_guest = false
	var id := (await join(client)).profile.id
	client.secret = client.guest_secret.to_upper()
	client.server_key = client.proven_key
	await leave(client)
	assert((await join(client)).profile.id == id)
	assert(not DirAccess.dir_exists_absolute("user://nest_guests"))
