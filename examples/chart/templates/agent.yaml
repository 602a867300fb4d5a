apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: {{ .Release.Name }}-agent
spec:
  selector:
    matchLabels: { app: {{ .Release.Name }}-agent }
  template:
    metadata:
      labels: { app: {{ .Release.Name }}-agent }
    spec:
      containers:
        - { name: agent, image: "{{ .Values.image }}" }
