# Sizes the fleet by its free seats. The figures are players.
apiVersion: autoscaling.agones.dev/v1
kind: FleetAutoscaler
metadata:
  name: nestd
spec:
  fleetName: nestd
  policy:
    type: Counter
    counter:
      key: players
      # More than one server holds, so that any server's players have somewhere to go.
      bufferSize: 1500
      minCapacity: 2000
      # Each server needs a connection to PostgreSQL, which allows 100 by default.
      maxCapacity: 40000
  sync:
    type: FixedInterval
    fixedInterval:
      seconds: 10
