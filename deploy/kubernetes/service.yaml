apiVersion: v1
kind: Service
metadata:
  name: giveortake
  labels: {app.kubernetes.io/name: giveortake}
spec:
  selector: {app.kubernetes.io/name: giveortake}
  ports:
    - {name: http, port: 8000, targetPort: http}
