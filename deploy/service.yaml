# The one address that players are given. Any server takes them in, or redirects them.
apiVersion: v1
kind: Service
metadata:
  name: nestd
spec:
  type: LoadBalancer
  # Keeps each player's own address, which the limits on joining and the bans go by.
  externalTrafficPolicy: Local
  selector:
    app: nestd
  ports:
    - name: game
      protocol: UDP
      port: 27450
      targetPort: 27450
