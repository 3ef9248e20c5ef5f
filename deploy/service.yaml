# The one address that players are given. Any server admits or redirects them.
apiVersion: v1
kind: Service
metadata:
  name: nestd
spec:
  type: LoadBalancer
  # Keeps each player's own address, which the per-address limits and the bans need.
  externalTrafficPolicy: Local
  selector:
    app: nestd
  ports:
    - name: game
      protocol: UDP
      port: 27450
      targetPort: 27450
