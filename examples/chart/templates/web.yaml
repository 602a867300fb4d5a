apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ .Release.Name }}-web
spec:
  replicas: 2
  selector:
    matchLabels: { app: {{ .Release.Name }}-web }
  template:
    metadata:
      labels: { app: {{ .Release.Name }}-web }
      annotations: {{ toJson .Values.annotations }}
    spec:
      containers:
        - name: web
          image: {{ .Values.image }}
          envFrom:
            - secretRef: { name: {{ .Release.Name }}-web }
          volumeMounts:
            - { name: uploads, mountPath: /uploads }
      volumes:
        - name: uploads
          persistentVolumeClaim: { claimName: {{ .Release.Name }}-uploads }
---
apiVersion: v1
kind: Secret
metadata:
  name: {{ .Release.Name }}-web
stringData:
  GREETING: hello
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: {{ .Release.Name }}-uploads
spec:
  accessModes: [ReadWriteMany]
  resources:
    requests: { storage: 1Gi }
---
apiVersion: v1
kind: Service
metadata:
  name: {{ .Release.Name }}-web
spec:
  type: LoadBalancer
  selector: { app: {{ .Release.Name }}-web }
  ports:
    - port: 80
