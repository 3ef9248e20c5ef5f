## The join screen. After `--` on the command line, an ADDRESS joins at once, and `--bot ADDRESS`
## plays by itself.
extends Node3D

@onready var client: NestClient = $Client
@onready var menu: Control = %Menu
@onready var message: Label = %Message
@onready var address: LineEdit = %Address
@onready var player_name: LineEdit = %PlayerName
@onready var room: LineEdit = %Room
@onready var play: Button = %Play


func _ready() -> void:
	play.grab_focus()
	var arguments := OS.get_cmdline_user_args()
	if "--bot" in arguments:
		($Controls as Controls).is_steering = false
		add_child(Bot.new(client))
	if arguments and arguments[-1] != "--bot":
		address.text = arguments[-1]
	if arguments:
		_join()


func _unhandled_input(event: InputEvent) -> void:
	if event.is_action_pressed("ui_cancel"):
		client.leave()


func _join() -> void:
	if client.state != NestClient.CLOSED:
		return
	client.address = address.text.strip_edges()
	client.player_name = player_name.text
	client.room = room.text
	message.text = "Joining..."
	client.join()


func _on_joined(_room: String, _arrival: NestClient.Arrival) -> void:
	menu.hide()


func _on_closed(error: NestClient.ErrorCode, _goodbye: NestClient.Goodbye, text: String) -> void:
	message.text = text if error else "You have left."
	menu.show()
	play.grab_focus()
