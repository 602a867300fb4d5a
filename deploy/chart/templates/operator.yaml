{{- /* Written by "npm run generate". Do not edit. */ -}}
apiVersion: v1
kind: ServiceAccount
metadata:
  name: planeyard
  namespace: {{ .Release.Namespace | toJson }}
  labels:
    app.kubernetes.io/name: planeyard
    app.kubernetes.io/component: operator
    app.kubernetes.io/managed-by: {{ .Release.Service | toJson }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: planeyard
  labels:
    app.kubernetes.io/name: planeyard
    app.kubernetes.io/component: operator
    app.kubernetes.io/managed-by: {{ .Release.Service | toJson }}
rules: {{ include "planeyard.rules" (dict "root" . "scope" "cluster") }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: planeyard
  labels:
    app.kubernetes.io/name: planeyard
    app.kubernetes.io/component: operator
    app.kubernetes.io/managed-by: {{ .Release.Service | toJson }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: planeyard
subjects:
  - kind: ServiceAccount
    name: planeyard
    namespace: {{ .Release.Namespace | toJson }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: planeyard
  namespace: {{ .Release.Namespace | toJson }}
  labels:
    app.kubernetes.io/name: planeyard
    app.kubernetes.io/component: operator
    app.kubernetes.io/managed-by: {{ .Release.Service | toJson }}
rules: {{ include "planeyard.rules" (dict "root" . "scope" "namespace") }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: planeyard
  namespace: {{ .Release.Namespace | toJson }}
  labels:
    app.kubernetes.io/name: planeyard
    app.kubernetes.io/component: operator
    app.kubernetes.io/managed-by: {{ .Release.Service | toJson }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: planeyard
subjects:
  - kind: ServiceAccount
    name: planeyard
    namespace: {{ .Release.Namespace | toJson }}
---
apiVersion: v1
kind: Service
metadata:
  name: planeyard
  namespace: {{ .Release.Namespace | toJson }}
  labels:
    app.kubernetes.io/name: planeyard
    app.kubernetes.io/component: operator
    app.kubernetes.io/managed-by: {{ .Release.Service | toJson }}
spec:
  selector:
    app.kubernetes.io/name: planeyard
    app.kubernetes.io/component: operator
  ports:
    - name: metrics
      port: 8080
      targetPort: metrics
    - name: webhook
      port: 443
      targetPort: webhook
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: planeyard
  namespace: {{ .Release.Namespace | toJson }}
  labels:
    app.kubernetes.io/name: planeyard
    app.kubernetes.io/component: operator
    app.kubernetes.io/managed-by: {{ .Release.Service | toJson }}
spec:
  replicas: {{ .Values.replicas | toJson }}
  selector:
    matchLabels:
      app.kubernetes.io/name: planeyard
      app.kubernetes.io/component: operator
  strategy:
    rollingUpdate:
      maxUnavailable: 0
      maxSurge: 1
  template:
    metadata:
      labels:
        app.kubernetes.io/name: planeyard
        app.kubernetes.io/component: operator
    spec:
      serviceAccountName: planeyard
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: {{ .Values.runAsUser | toJson }}
        fsGroup: {{ .Values.runAsUser | toJson }}
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile:
          type: RuntimeDefault
      containers:
        - name: operator
          image: {{ .Values.image | toJson }}
          args:
            - operator
          env:
            - name: HOME
              value: /tmp
            - name: PLANEYARD_BACKUP_DIR
              value: {{ ternary "" "/backups" (empty .Values.backupClaim) | toJson }}
            - name: PLANEYARD_CONTROLLERS
              value: {{ .Values.controllers | join "," | toJson }}
            - name: PLANEYARD_REGISTRY
              value: {{ .Values.registry | toJson }}
            - name: PLANEYARD_CLUSTER_DOMAIN
              value: {{ .Values.clusterDomain | toJson }}
            - name: PLANEYARD_ALLOW_SHARED_STORE_OVERRIDES
              value: {{ .Values.policy.sharedStoreOverrides | join "," | toJson }}
            - name: PLANEYARD_ALLOW_HOST_PATHS
              value: {{ .Values.policy.hostPaths | join "," | toJson }}
            - name: PLANEYARD_ALLOW_URLS
              value: {{ .Values.policy.urls | join "," | toJson }}
            - name: PLANEYARD_ALLOW_SECRET_NAMESPACES
              value: {{ .Values.policy.secretNamespaces | join "," | toJson }}
          ports:
            - name: metrics
              containerPort: 8080
            - name: webhook
              containerPort: 9443
          startupProbe:
            httpGet:
              path: /healthz
              port: metrics
            timeoutSeconds: 5
            periodSeconds: 1
            failureThreshold: 120
          livenessProbe:
            httpGet:
              path: /healthz
              port: metrics
            timeoutSeconds: 5
            failureThreshold: 6
          readinessProbe:
            httpGet:
              path: /readyz
              port: metrics
            timeoutSeconds: 5
            periodSeconds: 2
          resources: {{ .Values.resources | toJson }}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop:
                - ALL
          terminationMessagePolicy: FallbackToLogsOnError
          volumeMounts:
            - name: tmp
              mountPath: /tmp
            - name: backups
              mountPath: /backups
      volumes:
        - name: tmp
          emptyDir: {}
        - {{ ternary (dict "name" "backups" "emptyDir" (dict)) (dict "name" "backups" "persistentVolumeClaim" (dict "claimName" .Values.backupClaim)) (empty .Values.backupClaim) | toJson }}
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              app.kubernetes.io/name: planeyard
              app.kubernetes.io/component: operator
      nodeSelector: {{ .Values.nodeSelector | toJson }}
      tolerations: {{ .Values.tolerations | toJson }}
      imagePullSecrets: {{ .Values.imagePullSecrets | toJson }}
