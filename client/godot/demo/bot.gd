## Stands in for the player: steals the nearest egg, prints what happens, and quits.
class_name Bot
extends Node

var client: NestClient


func _init(played_client: NestClient) -> void:
	client = played_client
	client.joined.connect(_on_joined)
	client.attribute_changed.connect(_on_attribute_changed)
	client.egg_confirmed.connect(_on_egg_confirmed)
	client.closed.connect(_on_closed)


func _process(_delta: float) -> void:
	var view := client.view
	if not view:
		return
	if view.me.egg or view.me.flags & NestClient.FLAG_HOLDING:
		client.move = Vector3.LEFT  # the safe zone is at low X
	elif view.prompt:
		client.move = Vector3.ZERO
		client.take_egg(view.prompt.id)
	else:
		client.move = _towards_nearest_egg(view.me.position)


func _towards_nearest_egg(from: Vector3) -> Vector3:
	var nearest := Vector3.INF
	for egg in client.eggs:
		var is_free := egg.state == NestClient.EGG_IN_NEST or egg.state == NestClient.EGG_DROPPED
		if is_free and from.distance_to(egg.position) < nearest.length():
			nearest = egg.position - from
	return nearest.normalized() if nearest.is_finite() else Vector3.ZERO


func _on_joined(room: String, arrival: NestClient.Arrival) -> void:
	print("Resumed in " if arrival == NestClient.ARRIVED_RESUMED else "Joined ", room)


func _on_attribute_changed(entity: int, attribute: String, value: int) -> void:
	if entity == client.entity and not client.event_is_initial:
		print(attribute, " = ", value)


func _on_egg_confirmed(item: NestItem, _waited_ms: int) -> void:
	print("Stole a %s egg of %d g" % [item.pet, item.weight_grams])
	client.leave()


func _on_closed(error: NestClient.ErrorCode, _goodbye: NestClient.Goodbye, text: String) -> void:
	if error:
		printerr(text)
	get_tree().quit(1 if error else 0)
