# One PostgreSQL server, without backups or failover. Where you have a managed one, name that in the
# deployment and leave this file out.
apiVersion: v1
kind: Service
metadata:
  name: giveortake-store
spec:
  clusterIP: None
  selector: {app.kubernetes.io/name: giveortake-store}
  ports:
    - {name: postgresql, port: 5432}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: giveortake-store
spec:
  podSelector:
    matchLabels: {app.kubernetes.io/name: giveortake-store}
  ingress:
    - from:
        - podSelector:
            matchLabels: {app.kubernetes.io/name: giveortake}
      ports:
        - {port: 5432}
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: giveortake-store
spec:
  serviceName: giveortake-store
  selector:
    matchLabels: {app.kubernetes.io/name: giveortake-store}
  template:
    metadata:
      labels: {app.kubernetes.io/name: giveortake-store}
    spec:
      automountServiceAccountToken: false
      # The image's own user.
      securityContext:
        runAsNonRoot: true
        runAsUser: 999
        runAsGroup: 999
        fsGroup: 999
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: postgresql
          image: postgres:17
          env:
            - {name: POSTGRES_USER, value: giveortake}
            # A folder inside the volume, whose top may hold lost+found.
            - {name: PGDATA, value: /var/lib/postgresql/data/store}
            - name: POSTGRES_PASSWORD
              valueFrom:
                secretKeyRef: {name: giveortake, key: store-password}
          ports:
            - {name: postgresql, containerPort: 5432}
          resources:
            requests: {cpu: 250m, memory: 512Mi}
            limits: {memory: 1Gi}
          readinessProbe:
            exec:
              command: [pg_isready, --host, 127.0.0.1, --username, giveortake]
            periodSeconds: 5
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          volumeMounts:
            - {name: data, mountPath: /var/lib/postgresql/data}
            - {name: sockets, mountPath: /var/run/postgresql}
            - {name: scratch, mountPath: /tmp}
      volumes:
        - {name: sockets, emptyDir: {}}
        - {name: scratch, emptyDir: {}}
  volumeClaimTemplates:
    - metadata: {name: data}
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: {storage: 20Gi}
