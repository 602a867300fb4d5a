apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: {{ .Release.Name }}-database
spec:
  replicas: 2
  serviceName: {{ .Release.Name }}-database
  persistentVolumeClaimRetentionPolicy: { whenDeleted: Delete }
  selector:
    matchLabels: { app: {{ .Release.Name }}-database }
  template:
    metadata:
      labels: { app: {{ .Release.Name }}-database }
    spec:
      containers:
        - name: database
          image: {{ .Values.image }}
          volumeMounts:
            - { name: data, mountPath: /data }
  volumeClaimTemplates:
    - metadata: { name: data }
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: { storage: 1Gi }
---
apiVersion: batch/v1
kind: Job
metadata:
  name: {{ .Release.Name }}-migrate
  annotations:
    helm.sh/hook: post-install,pre-upgrade,pre-rollback
    helm.sh/hook-delete-policy: hook-succeeded
spec:
  template:
    spec:
      restartPolicy: Never
      containers:
        - { name: migrate, image: "{{ .Values.image }}" }
