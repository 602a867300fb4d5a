# A plane that logs who touches Secrets: planeyard apply -f examples/components/audit.yaml
# Read the log with: planeyard logs audited kube-apiserver
apiVersion: tenancy.kflex.kubestellar.org/v1alpha1
kind: ControlPlane
metadata:
  name: audited
spec:
  type: k8s
  components:
    apiServer:
      extraArgs:
        audit-policy-file: file:policy.yaml
        audit-log-path: '-'
      files:
        policy.yaml:
          text: |
            apiVersion: audit.k8s.io/v1
            kind: Policy
            omitStages: [RequestReceived]
            rules:
              - level: Metadata
                verbs: [get, create, update, patch, delete]
                resources: [{resources: [secrets]}]
