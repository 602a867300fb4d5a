# Written by "npm run generate". Do not edit.

# The operator's image, built from the Dockerfile.
image: planeyard:0.1.0

# For the operator's image, as in a pod: [{name: my-secret}].
imagePullSecrets: []

# One replica leads. The others serve webhooks and stand by.
replicas: 1

# The API groups to serve, which also decide the RBAC: kubeflex, karmada, ocm, planeyard, fleet, azure, all, or default, which is all but azure.
controllers:
  - default

# A mirror that replaces the registry of the planes' images.
registry: ""

# The cluster's DNS domain. The operator finds it out when this is empty.
clusterDomain: ""

# What resources may ask for. In each list, "*" allows everything.
policy:
  sharedStoreOverrides: false
  hostPaths: []
  urls: []
  secretNamespaces: []

# A PersistentVolumeClaim in the operator's namespace, for backups that name no other location.
backupClaim: ""

# How many scheduled backups run at once, and how many requested ones beside them.
backupConcurrency: 4

# The pods' port for webhooks. Unset, an upgrade keeps its port and a new release takes 10250. Choose another on Fargate, where the kubelet has that one.
webhookPort: null

# Set it to null on OpenShift, which chooses the user itself.
runAsUser: 65532

# As in a container.
resources:
  requests:
    cpu: 50m
    memory: 128Mi

# As in a pod.
nodeSelector: {}

# As in a pod.
tolerations: []

# As in a pod.
affinity: {}

# As in a pod. With none, the replicas prefer different nodes.
topologySpreadConstraints: []

# As in a pod.
priorityClassName: ""

# As a container's env.
extraEnv: []

# As a container's envFrom.
extraEnvFrom: []

# As a pod's volumes.
extraVolumes: []

# As a container's volumeMounts.
extraVolumeMounts: []

# For downloads, S3, Azure and other clusters. The cluster's own names and private addresses are never proxied.
proxy:
  httpProxy: ""
  httpsProxy: ""
  noProxy: ""

# For the operator's pods.
podLabels: {}

# For the operator's pods.
podAnnotations: {}

# For every object of the chart, and the pods.
commonLabels: {}

# For every object of the chart.
commonAnnotations: {}

# For the Deployment.
deploymentAnnotations: {}

# For the ServiceAccount, as a cloud's workload identity needs.
serviceAccount:
  annotations: {}

# For the Service.
service:
  annotations: {}

# Made with two replicas or more. Set minAvailable or maxUnavailable; with neither, maxUnavailable is 1.
podDisruptionBudget:
  enabled: true

# Needs the Prometheus Operator's CRDs. What is empty follows the release, or Prometheus.
serviceMonitor:
  enabled: false
  namespace: ""
  labels: {}
  annotations: {}
  interval: ""
  scrapeTimeout: ""
  relabelings: []
  metricRelabelings: []

# Has the operator give planes and stores NetworkPolicies, which keep other pods from etcd.
networkPolicy:
  enabled: false
