{{- /* Written by "npm run generate". Do not edit. */ -}}
{{- $env := .Values.extraEnv | default list -}}
{{- $taken := ("{\"PLANEYARD_BACKUP_DIR\":\"backupClaim\",\"PLANEYARD_BACKUP_CONCURRENCY\":\"backupConcurrency\",\"PLANEYARD_CONTROLLERS\":\"controllers\",\"PLANEYARD_REGISTRY\":\"registry\",\"PLANEYARD_CLUSTER_DOMAIN\":\"clusterDomain\",\"PLANEYARD_NETWORK_POLICIES\":\"networkPolicy.enabled\",\"PLANEYARD_ALLOW_SHARED_STORE_OVERRIDES\":\"policy.sharedStoreOverrides\",\"PLANEYARD_ALLOW_HOST_PATHS\":\"policy.hostPaths\",\"PLANEYARD_ALLOW_URLS\":\"policy.urls\",\"PLANEYARD_ALLOW_SECRET_NAMESPACES\":\"policy.secretNamespaces\"}" | mustFromJson) -}}
{{- range $name, $key := ("{\"HTTP_PROXY\":\"httpProxy\",\"HTTPS_PROXY\":\"httpsProxy\",\"NO_PROXY\":\"noProxy\"}" | mustFromJson) -}}
{{- with get ($.Values.proxy | default dict) $key -}}
{{- $env = prepend $env (dict "name" $name "value" (join "," .)) -}}
{{- $_ := set $taken $name (print "proxy." $key) -}}
{{- end -}}
{{- end -}}
{{- $port := 10250 -}}
{{- $running := lookup "apps/v1" "Deployment" .Release.Namespace "planeyard" -}}
{{- range dig "spec" "template" "spec" "containers" list $running -}}
{{- if eq .name "operator" -}}
{{- range .ports -}}{{- if eq (toString .name) "webhook" -}}{{- $port = .containerPort -}}{{- end -}}{{- end -}}
{{- end -}}
{{- end -}}
{{- range .Values.extraEnv -}}
{{- if has .name (list "PLANEYARD_WEBHOOK_ADDRESS" "PLANEYARD_WEBHOOK_URL") -}}{{- $port = 9443 -}}{{- end -}}
{{- end -}}
{{- $port = .Values.webhookPort | default $port | int -}}
{{- if ne $port 9443 -}}
{{- $env = prepend $env (dict "name" "PLANEYARD_WEBHOOK_ADDRESS" "value" (print ":" $port)) -}}
{{- $_ := set $taken "PLANEYARD_WEBHOOK_ADDRESS" "webhookPort" -}}
{{- end -}}
{{- range .Values.extraEnv -}}
{{- if hasKey $taken .name -}}
{{- fail (printf "extraEnv has %s, which the value %s sets. Use only that value." .name (get $taken .name)) -}}
{{- end -}}
{{- end -}}
{{- $budget := .Values.podDisruptionBudget | default dict -}}
{{- $limit := dict -}}
{{- range $key, $count := omit $budget "enabled" -}}
{{- if not (kindIs "invalid" $count) -}}{{- $_ := set $limit $key $count -}}{{- end -}}
{{- end -}}
{{- if gt (len $limit) 1 -}}
{{- fail "podDisruptionBudget has both minAvailable and maxUnavailable. Remove one." -}}
{{- end -}}
{{- $monitor := .Values.serviceMonitor | default dict -}}
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: planeyard
  namespace: {{ .Release.Namespace | toJson }}
  labels:
    app.kubernetes.io/name: planeyard
    app.kubernetes.io/component: operator
    app.kubernetes.io/managed-by: {{ .Release.Service | toJson }}
{{- range $key, $value := omit (merge (dict) (.Values.commonLabels | default dict)) "app.kubernetes.io/name" "app.kubernetes.io/component" "app.kubernetes.io/managed-by" }}
    {{ toJson $key }}: {{ toJson $value }}
{{- end }}
{{- with (merge (dict) ((.Values.serviceAccount).annotations | default dict) (.Values.commonAnnotations | default dict)) }}
  annotations: {{ toJson . }}
{{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: planeyard
  labels:
    app.kubernetes.io/name: planeyard
    app.kubernetes.io/component: operator
    app.kubernetes.io/managed-by: {{ .Release.Service | toJson }}
{{- range $key, $value := omit (merge (dict) (.Values.commonLabels | default dict)) "app.kubernetes.io/name" "app.kubernetes.io/component" "app.kubernetes.io/managed-by" }}
    {{ toJson $key }}: {{ toJson $value }}
{{- end }}
{{- with (merge (dict) (.Values.commonAnnotations | default dict)) }}
  annotations: {{ toJson . }}
{{- end }}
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
{{- range $key, $value := omit (merge (dict) (.Values.commonLabels | default dict)) "app.kubernetes.io/name" "app.kubernetes.io/component" "app.kubernetes.io/managed-by" }}
    {{ toJson $key }}: {{ toJson $value }}
{{- end }}
{{- with (merge (dict) (.Values.commonAnnotations | default dict)) }}
  annotations: {{ toJson . }}
{{- end }}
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
{{- range $key, $value := omit (merge (dict) (.Values.commonLabels | default dict)) "app.kubernetes.io/name" "app.kubernetes.io/component" "app.kubernetes.io/managed-by" }}
    {{ toJson $key }}: {{ toJson $value }}
{{- end }}
{{- with (merge (dict) (.Values.commonAnnotations | default dict)) }}
  annotations: {{ toJson . }}
{{- end }}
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
{{- range $key, $value := omit (merge (dict) (.Values.commonLabels | default dict)) "app.kubernetes.io/name" "app.kubernetes.io/component" "app.kubernetes.io/managed-by" }}
    {{ toJson $key }}: {{ toJson $value }}
{{- end }}
{{- with (merge (dict) (.Values.commonAnnotations | default dict)) }}
  annotations: {{ toJson . }}
{{- end }}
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
{{- range $key, $value := omit (merge (dict) (.Values.commonLabels | default dict)) "app.kubernetes.io/name" "app.kubernetes.io/component" "app.kubernetes.io/managed-by" }}
    {{ toJson $key }}: {{ toJson $value }}
{{- end }}
{{- with (merge (dict) ((.Values.service).annotations | default dict) (.Values.commonAnnotations | default dict)) }}
  annotations: {{ toJson . }}
{{- end }}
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
{{- range $key, $value := omit (merge (dict) (.Values.commonLabels | default dict)) "app.kubernetes.io/name" "app.kubernetes.io/component" "app.kubernetes.io/managed-by" }}
    {{ toJson $key }}: {{ toJson $value }}
{{- end }}
{{- with (merge (dict) (.Values.deploymentAnnotations | default dict) (.Values.commonAnnotations | default dict)) }}
  annotations: {{ toJson . }}
{{- end }}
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
{{- range $key, $value := omit (merge (dict) (.Values.podLabels | default dict) (.Values.commonLabels | default dict)) "app.kubernetes.io/name" "app.kubernetes.io/component" "app.kubernetes.io/managed-by" }}
        {{ toJson $key }}: {{ toJson $value }}
{{- end }}
{{- with .Values.podAnnotations }}
      annotations: {{ toJson . }}
{{- end }}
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
            - name: PLANEYARD_NETWORK_POLICIES
              value: {{ (.Values.networkPolicy).enabled | default false | toString | toJson }}
            - name: PLANEYARD_BACKUP_CONCURRENCY
              value: {{ .Values.backupConcurrency | default "" | toString | toJson }}
            - name: PLANEYARD_ALLOW_SHARED_STORE_OVERRIDES
              value: {{ .Values.policy.sharedStoreOverrides | join "," | toJson }}
            - name: PLANEYARD_ALLOW_HOST_PATHS
              value: {{ .Values.policy.hostPaths | join "," | toJson }}
            - name: PLANEYARD_ALLOW_URLS
              value: {{ .Values.policy.urls | join "," | toJson }}
            - name: PLANEYARD_ALLOW_SECRET_NAMESPACES
              value: {{ .Values.policy.secretNamespaces | join "," | toJson }}
{{- range $env }}
            - {{ toJson . }}
{{- end }}
{{- with .Values.extraEnvFrom }}
          envFrom: {{ toJson . }}
{{- end }}
          ports:
            - name: metrics
              containerPort: 8080
            - name: webhook
              containerPort: {{ $port | toJson }}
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
{{- range .Values.extraVolumeMounts }}
            - {{ toJson . }}
{{- end }}
      volumes:
        - name: tmp
          emptyDir: {}
        - {{ ternary (dict "name" "backups" "emptyDir" (dict)) (dict "name" "backups" "persistentVolumeClaim" (dict "claimName" .Values.backupClaim)) (empty .Values.backupClaim) | toJson }}
{{- range .Values.extraVolumes }}
        - {{ toJson . }}
{{- end }}
      topologySpreadConstraints: {{ .Values.topologySpreadConstraints | default ("[{\"maxSkew\":1,\"topologyKey\":\"kubernetes.io/hostname\",\"whenUnsatisfiable\":\"ScheduleAnyway\",\"labelSelector\":{\"matchLabels\":{\"app.kubernetes.io/name\":\"planeyard\",\"app.kubernetes.io/component\":\"operator\"}}}]" | mustFromJson) | toJson }}
{{- with .Values.affinity }}
      affinity: {{ toJson . }}
{{- end }}
{{- with .Values.priorityClassName }}
      priorityClassName: {{ toJson . }}
{{- end }}
      nodeSelector: {{ .Values.nodeSelector | toJson }}
      tolerations: {{ .Values.tolerations | toJson }}
      imagePullSecrets: {{ .Values.imagePullSecrets | toJson }}
{{- if and (dig "enabled" true $budget) (gt (int .Values.replicas) 1) }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: planeyard
  namespace: {{ .Release.Namespace | toJson }}
  labels:
    app.kubernetes.io/name: planeyard
    app.kubernetes.io/component: operator
    app.kubernetes.io/managed-by: {{ .Release.Service | toJson }}
{{- range $key, $value := omit (merge (dict) (.Values.commonLabels | default dict)) "app.kubernetes.io/name" "app.kubernetes.io/component" "app.kubernetes.io/managed-by" }}
    {{ toJson $key }}: {{ toJson $value }}
{{- end }}
{{- with (merge (dict) (.Values.commonAnnotations | default dict)) }}
  annotations: {{ toJson . }}
{{- end }}
spec:
{{- range $key, $value := $limit | default (dict "maxUnavailable" 1) }}
  {{ toJson $key }}: {{ toJson $value }}
{{- end }}
  selector:
    matchLabels:
      app.kubernetes.io/name: planeyard
      app.kubernetes.io/component: operator
  unhealthyPodEvictionPolicy: AlwaysAllow
{{- end }}
{{- if $monitor.enabled }}
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: planeyard
  namespace: {{ $monitor.namespace | default .Release.Namespace | toJson }}
  labels:
    app.kubernetes.io/name: planeyard
    app.kubernetes.io/component: operator
    app.kubernetes.io/managed-by: {{ .Release.Service | toJson }}
{{- range $key, $value := omit (merge (dict) ($monitor.labels | default dict) (.Values.commonLabels | default dict)) "app.kubernetes.io/name" "app.kubernetes.io/component" "app.kubernetes.io/managed-by" }}
    {{ toJson $key }}: {{ toJson $value }}
{{- end }}
{{- with (merge (dict) ($monitor.annotations | default dict) (.Values.commonAnnotations | default dict)) }}
  annotations: {{ toJson . }}
{{- end }}
spec:
  selector:
    matchLabels:
      app.kubernetes.io/name: planeyard
      app.kubernetes.io/component: operator
  namespaceSelector:
    matchNames:
      - {{ .Release.Namespace | toJson }}
  endpoints:
    - port: metrics
      path: /metrics
{{- with $monitor.interval }}
      interval: {{ toJson . }}
{{- end }}
{{- with $monitor.scrapeTimeout }}
      scrapeTimeout: {{ toJson . }}
{{- end }}
{{- with $monitor.relabelings }}
      relabelings: {{ toJson . }}
{{- end }}
{{- with $monitor.metricRelabelings }}
      metricRelabelings: {{ toJson . }}
{{- end }}
{{- end }}
