## What never moves. It is built from the map on each join, since the map may then differ.
extends Node3D

const STUDS_PER_TUFT := 1.2  # along the corridor

@export var client: NestClient


func _ready() -> void:
	client.joined.connect(_build.unbind(2))


func _build() -> void:
	for child in get_children():
		child.queue_free()
	var map := client.map
	_add_ground(map.bounds.position.x, map.safe_x, Color("ecdcb4"))
	for biome in map.biomes:
		_add_ground(biome.min_x, biome.max_x, Art.color_of(Art.BIOMES, biome.id))
	_add_slab(_strip(map.safe_x - 1, map.safe_x), Color.WHITE, 0.1)
	_add_slab(map.treadmill, Color("4a4f5c"), 0.2)
	var label := Art.label()
	label.text = "Stand here for Speed"
	label.position = map.treadmill.get_center() + Vector3.UP * 10
	add_child(label)
	for base in map.bases:
		_add_slab(base, Color("c9a66b"), 0.2)
	for hazard in map.hazards:
		_add_slab(hazard, Color("ff5a1f"), 0.1)
	for obstacle in map.obstacles:
		_add_obstacle(obstacle)
	for nest in map.nests:
		var color := Art.GOLD if nest.guardian else Art.WOOD
		Art.ring(self, color, 3.4 if nest.guardian else 2.4, 1.3, nest.position + Vector3.UP * 0.4)


## The corridor's whole width, between two values of X.
func _strip(from: float, to: float) -> AABB:
	var bounds := client.map.bounds
	return AABB(Vector3(from, 0, bounds.position.z), Vector3(to - from, 0, bounds.size.z))


## A negative height goes into the ground.
func _add_slab(area: AABB, color: Color, height: float) -> Node3D:
	var size := area.size + Vector3.UP * absf(height)
	return Art.box(self, color, size, area.get_center() + Vector3.UP * height / 2)


func _add_ground(from: float, to: float, color: Color) -> void:
	var area := _strip(from, to)
	_add_slab(area, color, -4)
	for z: float in [area.position.z - 200, area.end.z]:
		_add_slab(AABB(Vector3(from, 0, z), Vector3(to - from, 0, 200)), color.darkened(0.25), 2)

	# Tufts show how fast you are going.
	var tufts := MultiMesh.new()
	tufts.transform_format = MultiMesh.TRANSFORM_3D
	tufts.mesh = PrismMesh.new()
	tufts.instance_count = int((to - from) / STUDS_PER_TUFT)
	for i in tufts.instance_count:
		var at := area.position + area.size * Vector3(randf(), 0, randf()) + Vector3.UP * 0.2
		tufts.set_instance_transform(i, Transform3D(Basis(Vector3.UP, randf() * TAU), at))
	var field := MultiMeshInstance3D.new()
	field.multimesh = tufts
	field.material_override = Art.material(color.darkened(0.15))
	field.cast_shadow = GeometryInstance3D.SHADOW_CASTING_SETTING_OFF
	add_child(field)


func _add_obstacle(obstacle: NestObstacle) -> void:
	var tag := obstacle.tag
	var size := obstacle.box.size
	var top := obstacle.box.get_center() + Vector3.UP * obstacle.height
	_fade(_add_slab(obstacle.box, Art.color_of(Art.OBSTACLES, tag), obstacle.height))
	if tag in Art.CROWNS:
		_fade(Art.ball(self, Art.color_of(Art.CROWNS, tag), size + Vector3(12, 9, 12), top))
	elif tag in Art.ROOFED:
		var roof := size + Vector3(3, 8, 2)
		_fade(Art.add(self, PrismMesh.new(), Art.WOOD, roof, top + Vector3.UP * roof.y / 2))


## So that it does not hide the player when it is between them and the camera.
func _fade(shape: Node3D) -> void:
	var mesh := shape as MeshInstance3D
	var material := mesh.material_override.duplicate() as StandardMaterial3D
	material.distance_fade_mode = BaseMaterial3D.DISTANCE_FADE_PIXEL_DITHER
	material.distance_fade_min_distance = Controls.DISTANCE - 12
	material.distance_fade_max_distance = Controls.DISTANCE
	mesh.material_override = material
