# An example to adapt: score a file each night. It needs no running service.
apiVersion: batch/v1
kind: CronJob
metadata:
  name: giveortake-nightly
spec:
  schedule: "0 2 * * *"
  concurrencyPolicy: Forbid
  jobTemplate:
    spec:
      backoffLimit: 2
      template:
        spec:
          restartPolicy: Never
          automountServiceAccountToken: false
          enableServiceLinks: false
          securityContext:
            runAsNonRoot: true
            runAsUser: 10001
            fsGroup: 10001
            seccompProfile: {type: RuntimeDefault}
          containers:
            - name: predict
              image: giveortake:0.1.0
              args: [predict, /models/prices.joblib, /data/listings.parquet, --keep, id, -o, /data/scored.parquet]
              resources:
                requests: {cpu: "2", memory: 1Gi}
                limits: {cpu: "2", memory: 2Gi}
              securityContext:
                allowPrivilegeEscalation: false
                readOnlyRootFilesystem: true
                capabilities:
                  drop: [ALL]
              volumeMounts:
                - {name: models, mountPath: /models, readOnly: true}
                - {name: data, mountPath: /data}
                - {name: scratch, mountPath: /tmp}
          volumes:
            - name: models
              persistentVolumeClaim: {claimName: giveortake-models, readOnly: true}
            - name: data
              persistentVolumeClaim: {claimName: giveortake-data}
            - name: scratch
              emptyDir: {}
