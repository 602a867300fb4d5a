# Written by "npm run generate". Do not edit.

# The operator's image, built from the Dockerfile.
image: planeyard:0.1.0

# For the operator's image, as in a pod: [{name: my-secret}].
imagePullSecrets: []

# One replica leads. The others serve webhooks and stand by.
replicas: 1

# The API groups to serve, which also decide the RBAC: kubeflex, karmada, ocm, planeyard, azure, all, or default, which is all but azure.
controllers:
  - default

# A mirror that replaces the registry of the planes' images.
registry: ""

# The cluster's DNS domain.
clusterDomain: cluster.local

# What resources may ask for. In each list, "*" allows everything.
policy:
  sharedStoreOverrides: false
  hostPaths: []
  urls: []
  secretNamespaces: []

# A PersistentVolumeClaim in the operator's namespace, for backups that name no other place.
backupClaim: ""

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
