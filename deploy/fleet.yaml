# nestd under Agones: see docs/agones.md. Change the image and store.postgres to your own.
apiVersion: agones.dev/v1
kind: Fleet
metadata:
  name: nestd
spec:
  replicas: 2
  scheduling: Packed
  template:
    spec:
      ports:
        - name: game
          portPolicy: Dynamic
          protocol: UDP
          containerPort: 27450
      health:
        # nestd sends no health pings until it has reached the database and migrated its schema.
        initialDelaySeconds: 30
        periodSeconds: 5
        failureThreshold: 3
      counters:
        players:
          count: 0
          capacity: 1000  # as server.max_players
      # On SIGTERM it moves its players to other servers.
      eviction:
        safe: Always
      template:
        metadata:
          labels:
            app: nestd
        spec:
          # More than fleet.drain_seconds, store.stop_seconds and 8 together.
          terminationGracePeriodSeconds: 160
          containers:
            - name: nestd
              image: registry.example.org/nestd:latest
              args:
                - "--listen=[::]:27450"
                - "--set=http.listen=[::]:27451"
                - --set=server.max_players=1000
                - --set=fleet.drain_seconds=120
                - --set=store.stop_seconds=20
                - --set=store.postgres=host=postgres dbname=nestd user=nestd
              env:
                - name: PGPASSWORD
                  valueFrom:
                    secretKeyRef:
                      name: nestd-postgres
                      key: password
              ports:
                - name: http
                  containerPort: 27451
              # Not /readyz, which fails while the database is down: a pod that leaves the Service
              # loses the players who came through it.
              readinessProbe:
                httpGet:
                  path: /healthz
                  port: http
                periodSeconds: 5
              # No limit on CPU: throttling would stall the tick.
              resources:
                requests:
                  cpu: "1"
                  memory: 256Mi
                limits:
                  memory: 512Mi
              securityContext:
                runAsNonRoot: true
                readOnlyRootFilesystem: true
                allowPrivilegeEscalation: false
                capabilities:
                  drop: [ALL]
                seccompProfile:
                  type: RuntimeDefault
              volumeMounts:
                - name: state
                  mountPath: /var/lib/nestd
          volumes:
            - name: state
              emptyDir: {}
