apiVersion: apps/v1
kind: Deployment
metadata:
  name: giveortake
  labels: {app.kubernetes.io/name: giveortake}
spec:
  # The autoscaler sets the number of replicas.
  selector:
    matchLabels: {app.kubernetes.io/name: giveortake}
  strategy:
    rollingUpdate: {maxUnavailable: 0, maxSurge: 1}
  template:
    metadata:
      labels: {app.kubernetes.io/name: giveortake}
    spec:
      automountServiceAccountToken: false
      # A Service named giveortake would otherwise set GIVEORTAKE_* variables of its own.
      enableServiceLinks: false
      # The pause before SIGTERM, and the 120 seconds that requests in flight are given.
      terminationGracePeriodSeconds: 130
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        runAsGroup: 10001
        seccompProfile: {type: RuntimeDefault}
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {app.kubernetes.io/name: giveortake}
      containers:
        - name: giveortake
          image: giveortake:0.1.0
          args: [serve]
          env:
            - name: GIVEORTAKE_API_KEY
              valueFrom:
                secretKeyRef: {name: giveortake, key: api-key}
            # All replicas share one store. Remove these two to keep nothing.
            - name: GIVEORTAKE_STORE
              value: postgresql://giveortake@giveortake-store/giveortake
            - name: PGPASSWORD
              valueFrom:
                secretKeyRef: {name: giveortake, key: store-password}
          ports:
            - {name: http, containerPort: 8000}
          # One worker starts for each CPU of the limit. Allow 1 GiB a worker for the largest JSON request.
          resources:
            requests: {cpu: "1", memory: 512Mi, ephemeral-storage: 1Gi}
            limits: {cpu: "1", memory: 1Gi, ephemeral-storage: 10Gi}
          startupProbe:
            httpGet: {path: /health/live, port: http}
            periodSeconds: 2
            failureThreshold: 60
          readinessProbe:
            httpGet: {path: /health/ready, port: http}
            periodSeconds: 5
            timeoutSeconds: 3
          livenessProbe:
            httpGet: {path: /health/live, port: http}
            periodSeconds: 10
            timeoutSeconds: 5
          lifecycle:
            # Traffic still arrives until every node has heard that the pod is leaving.
            preStop:
              exec:
                command: [sleep, "5"]
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          volumeMounts:
            - {name: models, mountPath: /models, readOnly: true}
            - {name: scratch, mountPath: /tmp}
      volumes:
        - name: models
          persistentVolumeClaim: {claimName: giveortake-models, readOnly: true}
        - name: scratch
          emptyDir: {}
