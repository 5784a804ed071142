# Every replica reads this volume, and a training job writes to it.
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: giveortake-models
spec:
  accessModes: [ReadWriteMany]
  resources:
    requests: {storage: 5Gi}
