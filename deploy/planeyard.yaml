# Written by "npm run generate". Do not edit.
apiVersion: v1
kind: Namespace
metadata:
  name: planeyard-system
  labels:
    app.kubernetes.io/managed-by: planeyard
    pod-security.kubernetes.io/enforce: restricted
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: planeyard
  namespace: planeyard-system
  labels:
    app.kubernetes.io/name: planeyard
    app.kubernetes.io/component: operator
    app.kubernetes.io/managed-by: planeyard
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: planeyard
  labels:
    app.kubernetes.io/name: planeyard
    app.kubernetes.io/component: operator
    app.kubernetes.io/managed-by: planeyard
rules:
  - apiGroups:
      - ""
    resources:
      - events
    verbs:
      - create
  - apiGroups:
      - rbac.authorization.k8s.io
    resources:
      - clusterroles
    verbs:
      - get
    resourceNames:
      - planeyard
  - apiGroups:
      - admissionregistration.k8s.io
    resources:
      - validatingwebhookconfigurations
    verbs:
      - get
      - delete
    resourceNames:
      - planeyard
  - apiGroups:
      - apiextensions.k8s.io
    resources:
      - customresourcedefinitions
    verbs:
      - get
      - list
      - watch
      - create
      - patch
      - update
    resourceNames:
      - controlplanes.tenancy.kflex.kubestellar.org
      - postcreatehooks.tenancy.kflex.kubestellar.org
      - planepools.planeyard.dev
  - apiGroups:
      - tenancy.kflex.kubestellar.org
    resources:
      - controlplanes
    verbs:
      - get
      - list
      - watch
      - patch
  - apiGroups:
      - tenancy.kflex.kubestellar.org
    resources:
      - controlplanes/status
      - controlplanes/finalizers
    verbs:
      - update
  - apiGroups:
      - tenancy.kflex.kubestellar.org
    resources:
      - postcreatehooks
    verbs:
      - get
      - list
      - watch
      - patch
  - apiGroups:
      - tenancy.kflex.kubestellar.org
    resources:
      - postcreatehooks/status
      - postcreatehooks/finalizers
    verbs:
      - update
  - apiGroups:
      - planeyard.dev
    resources:
      - planepools
    verbs:
      - get
      - list
      - watch
      - patch
  - apiGroups:
      - planeyard.dev
    resources:
      - planepools/status
      - planepools/finalizers
    verbs:
      - update
  - apiGroups:
      - "*"
    resources:
      - "*"
    verbs:
      - "*"
  - apiGroups:
      - apps
    resources:
      - deployments
    verbs:
      - list
      - watch
  - apiGroups:
      - ""
    resources:
      - secrets
      - services
      - persistentvolumeclaims
    verbs:
      - get
      - list
      - watch
      - create
      - patch
      - delete
  - apiGroups:
      - ""
    resources:
      - pods
    verbs:
      - get
      - list
      - watch
      - delete
  - apiGroups:
      - ""
    resources:
      - pods/log
    verbs:
      - get
  - apiGroups:
      - ""
    resources:
      - nodes
    verbs:
      - list
      - watch
  - apiGroups:
      - ""
    resources:
      - events
      - resourcequotas
    verbs:
      - list
  - apiGroups:
      - ""
    resources:
      - configmaps
    verbs:
      - get
      - list
      - watch
  - apiGroups:
      - storage.k8s.io
    resources:
      - storageclasses
    verbs:
      - get
  - apiGroups:
      - apps
    resources:
      - deployments
      - statefulsets
    verbs:
      - get
      - list
      - watch
      - create
      - patch
      - delete
  - apiGroups:
      - apps
    resources:
      - deployments/finalizers
      - statefulsets/finalizers
    verbs:
      - update
  - apiGroups:
      - policy
    resources:
      - poddisruptionbudgets
    verbs:
      - get
      - list
      - watch
      - create
      - patch
      - delete
  - apiGroups:
      - networking.k8s.io
    resources:
      - ingresses
      - networkpolicies
    verbs:
      - get
      - list
      - watch
      - create
      - patch
      - delete
  - apiGroups:
      - networking.k8s.io
    resources:
      - servicecidrs
    verbs:
      - get
  - apiGroups:
      - networking.k8s.io
    resources:
      - ingressclasses
    verbs:
      - list
      - watch
  - apiGroups:
      - traefik.io
    resources:
      - ingressroutetcps
    verbs:
      - get
      - list
      - watch
      - create
      - patch
      - delete
  - apiGroups:
      - projectcontour.io
    resources:
      - httpproxies
    verbs:
      - get
      - list
      - watch
      - create
      - patch
      - delete
  - apiGroups:
      - gateway.networking.k8s.io
    resources:
      - tlsroutes
    verbs:
      - get
      - list
      - watch
      - create
      - patch
      - delete
  - apiGroups:
      - gateway.networking.k8s.io
    resources:
      - gateways
    verbs:
      - get
  - apiGroups:
      - route.openshift.io
    resources:
      - routes
    verbs:
      - get
      - list
      - watch
      - create
      - patch
      - delete
  - apiGroups:
      - route.openshift.io
    resources:
      - routes/custom-host
    verbs:
      - create
      - update
  - apiGroups:
      - admissionregistration.k8s.io
    resources:
      - validatingwebhookconfigurations
    verbs:
      - list
      - watch
      - create
      - patch
    resourceNames:
      - planeyard
  - apiGroups:
      - apiextensions.k8s.io
    resources:
      - customresourcedefinitions
    verbs:
      - get
      - list
      - watch
      - create
      - patch
      - update
    resourceNames:
      - karmadas.operator.karmada.io
  - apiGroups:
      - operator.karmada.io
    resources:
      - karmadas
    verbs:
      - get
      - list
      - watch
      - patch
  - apiGroups:
      - operator.karmada.io
    resources:
      - karmadas/status
      - karmadas/finalizers
    verbs:
      - update
  - apiGroups:
      - ""
    resources:
      - pods
    verbs:
      - patch
  - apiGroups:
      - apiextensions.k8s.io
    resources:
      - customresourcedefinitions
    verbs:
      - get
      - list
      - watch
      - create
      - patch
      - update
    resourceNames:
      - clustermanagers.operator.open-cluster-management.io
      - klusterlets.operator.open-cluster-management.io
  - apiGroups:
      - operator.open-cluster-management.io
    resources:
      - clustermanagers
    verbs:
      - get
      - list
      - watch
      - patch
  - apiGroups:
      - operator.open-cluster-management.io
    resources:
      - clustermanagers/status
      - clustermanagers/finalizers
    verbs:
      - update
  - apiGroups:
      - operator.open-cluster-management.io
    resources:
      - klusterlets
    verbs:
      - get
      - list
      - watch
      - patch
  - apiGroups:
      - operator.open-cluster-management.io
    resources:
      - klusterlets/status
      - klusterlets/finalizers
    verbs:
      - update
  - apiGroups:
      - ""
    resources:
      - namespaces
      - serviceaccounts
      - configmaps
    verbs:
      - get
      - list
      - watch
      - create
      - patch
      - delete
  - apiGroups:
      - rbac.authorization.k8s.io
    resources:
      - clusterrolebindings
      - rolebindings
    verbs:
      - get
      - list
      - watch
      - create
      - patch
      - delete
  - apiGroups:
      - rbac.authorization.k8s.io
    resources:
      - clusterroles
      - roles
    verbs:
      - get
      - list
      - watch
      - create
      - patch
      - delete
      - escalate
      - bind
  - apiGroups:
      - apiextensions.k8s.io
    resources:
      - customresourcedefinitions
    verbs:
      - get
      - list
      - watch
  - apiGroups:
      - apiextensions.k8s.io
    resources:
      - customresourcedefinitions
    verbs:
      - get
      - list
      - watch
      - create
      - patch
      - delete
    resourceNames:
      - managedclusters.cluster.open-cluster-management.io
      - managedclustersets.cluster.open-cluster-management.io
      - managedclustersetbindings.cluster.open-cluster-management.io
      - placements.cluster.open-cluster-management.io
      - placementdecisions.cluster.open-cluster-management.io
      - addonplacementscores.cluster.open-cluster-management.io
      - manifestworks.work.open-cluster-management.io
      - manifestworkreplicasets.work.open-cluster-management.io
      - clustermanagementaddons.addon.open-cluster-management.io
      - managedclusteraddons.addon.open-cluster-management.io
      - addondeploymentconfigs.addon.open-cluster-management.io
      - addontemplates.addon.open-cluster-management.io
      - appliedmanifestworks.work.open-cluster-management.io
      - clusterclaims.cluster.open-cluster-management.io
      - clusterprofiles.multicluster.x-k8s.io
      - clusterproperties.about.k8s.io
  - apiGroups:
      - admissionregistration.k8s.io
    resources:
      - mutatingwebhookconfigurations
      - validatingwebhookconfigurations
    verbs:
      - get
      - list
      - watch
      - create
      - patch
      - delete
  - apiGroups:
      - cluster.open-cluster-management.io
    resources:
      - managedclustersets
      - clusterclaims
    verbs:
      - get
      - list
      - watch
  - apiGroups:
      - cluster.open-cluster-management.io
    resources:
      - managedclusters
      - managedclustersets
      - managedclustersetbindings
      - placements
      - placementdecisions
      - addonplacementscores
      - clusterclaims
    verbs:
      - list
  - apiGroups:
      - work.open-cluster-management.io
    resources:
      - manifestworks
      - manifestworkreplicasets
      - appliedmanifestworks
    verbs:
      - list
  - apiGroups:
      - addon.open-cluster-management.io
    resources:
      - clustermanagementaddons
      - managedclusteraddons
      - addondeploymentconfigs
      - addontemplates
    verbs:
      - list
  - apiGroups:
      - multicluster.x-k8s.io
    resources:
      - clusterprofiles
    verbs:
      - list
  - apiGroups:
      - about.k8s.io
    resources:
      - clusterproperties
    verbs:
      - list
  - apiGroups:
      - work.open-cluster-management.io
    resources:
      - manifestworks
    verbs:
      - get
      - list
      - watch
      - create
      - patch
      - delete
  - apiGroups:
      - operator.open-cluster-management.io
    resources:
      - klusterlets
    verbs:
      - get
      - list
      - watch
      - create
      - patch
      - delete
  - apiGroups:
      - cluster.open-cluster-management.io
    resources:
      - managedclusters
    verbs:
      - get
      - list
      - watch
      - create
      - patch
      - delete
  - apiGroups:
      - cluster.open-cluster-management.io
    resources:
      - managedclustersets/join
    verbs:
      - create
  - apiGroups:
      - register.open-cluster-management.io
    resources:
      - managedclusters/accept
    verbs:
      - update
  - apiGroups:
      - addon.open-cluster-management.io
    resources:
      - managedclusteraddons
    verbs:
      - patch
      - delete
  - apiGroups:
      - ""
    resources:
      - serviceaccounts/token
    verbs:
      - create
  - apiGroups:
      - certificates.k8s.io
    resources:
      - certificatesigningrequests
    verbs:
      - get
      - list
      - watch
      - delete
  - apiGroups:
      - certificates.k8s.io
    resources:
      - certificatesigningrequests/approval
    verbs:
      - update
  - apiGroups:
      - certificates.k8s.io
    resources:
      - signers
    verbs:
      - approve
    resourceNames:
      - kubernetes.io/kube-apiserver-client
  - apiGroups:
      - work.open-cluster-management.io
    resources:
      - appliedmanifestworks
    verbs:
      - get
      - list
      - patch
      - delete
  - apiGroups:
      - coordination.k8s.io
    resources:
      - leases
    verbs:
      - list
      - watch
  - apiGroups:
      - apiextensions.k8s.io
    resources:
      - customresourcedefinitions
    verbs:
      - get
      - list
      - watch
      - create
      - patch
      - update
    resourceNames:
      - datastores.planeyard.dev
  - apiGroups:
      - planeyard.dev
    resources:
      - datastores
    verbs:
      - get
      - list
      - watch
      - patch
  - apiGroups:
      - planeyard.dev
    resources:
      - datastores/status
      - datastores/finalizers
    verbs:
      - update
  - apiGroups:
      - ""
    resources:
      - namespaces
      - secrets
    verbs:
      - get
      - list
      - watch
      - create
      - patch
      - delete
  - apiGroups:
      - apiextensions.k8s.io
    resources:
      - customresourcedefinitions
    verbs:
      - get
      - list
      - watch
      - create
      - patch
      - update
    resourceNames:
      - memberships.planeyard.dev
  - apiGroups:
      - planeyard.dev
    resources:
      - memberships
    verbs:
      - get
      - list
      - watch
      - patch
  - apiGroups:
      - planeyard.dev
    resources:
      - memberships/status
      - memberships/finalizers
    verbs:
      - update
  - apiGroups:
      - planeyard.dev
    resources:
      - memberships
    verbs:
      - get
      - list
      - watch
      - create
      - patch
      - delete
  - apiGroups:
      - tenancy.kflex.kubestellar.org
    resources:
      - controlplanes
    verbs:
      - get
      - list
      - watch
  - apiGroups:
      - operator.karmada.io
    resources:
      - karmadas
    verbs:
      - get
      - list
      - watch
  - apiGroups:
      - operator.open-cluster-management.io
    resources:
      - clustermanagers
      - klusterlets
    verbs:
      - get
      - list
      - watch
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: planeyard
  labels:
    app.kubernetes.io/name: planeyard
    app.kubernetes.io/component: operator
    app.kubernetes.io/managed-by: planeyard
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: planeyard
subjects:
  - kind: ServiceAccount
    name: planeyard
    namespace: planeyard-system
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: planeyard
  namespace: planeyard-system
  labels:
    app.kubernetes.io/name: planeyard
    app.kubernetes.io/component: operator
    app.kubernetes.io/managed-by: planeyard
rules:
  - apiGroups:
      - coordination.k8s.io
    resources:
      - leases
    verbs:
      - create
  - apiGroups:
      - coordination.k8s.io
    resources:
      - leases
    verbs:
      - get
      - list
      - watch
      - update
    resourceNames:
      - planeyard
  - apiGroups:
      - apps
    resources:
      - deployments
    verbs:
      - get
    resourceNames:
      - planeyard
  - apiGroups:
      - ""
    resources:
      - secrets
    verbs:
      - create
  - apiGroups:
      - ""
    resources:
      - secrets
    verbs:
      - get
      - list
      - watch
      - update
    resourceNames:
      - planeyard-webhook-ca
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: planeyard
  namespace: planeyard-system
  labels:
    app.kubernetes.io/name: planeyard
    app.kubernetes.io/component: operator
    app.kubernetes.io/managed-by: planeyard
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: planeyard
subjects:
  - kind: ServiceAccount
    name: planeyard
    namespace: planeyard-system
---
apiVersion: v1
kind: Service
metadata:
  name: planeyard
  namespace: planeyard-system
  labels:
    app.kubernetes.io/name: planeyard
    app.kubernetes.io/component: operator
    app.kubernetes.io/managed-by: planeyard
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
  namespace: planeyard-system
  labels:
    app.kubernetes.io/name: planeyard
    app.kubernetes.io/component: operator
    app.kubernetes.io/managed-by: planeyard
spec:
  replicas: 1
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
        runAsUser: 65532
        fsGroup: 65532
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile:
          type: RuntimeDefault
      containers:
        - name: operator
          image: planeyard:0.1.0
          args:
            - operator
          env:
            - name: HOME
              value: /tmp
            - name: PLANEYARD_BACKUP_DIR
              value: ""
            - name: PLANEYARD_WEBHOOK_ADDRESS
              value: :10250
          ports:
            - name: metrics
              containerPort: 8080
            - name: webhook
              containerPort: 10250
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
          resources:
            requests:
              cpu: 50m
              memory: 128Mi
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
        - name: backups
          emptyDir: {}
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              app.kubernetes.io/name: planeyard
              app.kubernetes.io/component: operator
