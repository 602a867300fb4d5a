# A plane that takes ID tokens from your OpenID Connect provider. Put in its URL and your client id, and then:
# planeyard apply -f examples/components/oidc.yaml
apiVersion: v1
kind: ConfigMap
metadata:
  name: sign-in
  namespace: default
data:
  # Kubernetes 1.30 to 1.33 take apiserver.config.k8s.io/v1beta1.
  config.yaml: |
    apiVersion: apiserver.config.k8s.io/v1
    kind: AuthenticationConfiguration
    jwt:
      - issuer:
          url: https://login.example.com
          audiences: [kubernetes]
        claimMappings:
          username: {claim: email, prefix: ''}
          groups: {claim: groups, prefix: 'oidc:'}
---
apiVersion: tenancy.kflex.kubestellar.org/v1alpha1
kind: ControlPlane
metadata:
  name: oidc
spec:
  type: k8s
  components:
    apiServer:
      extraArgs:
        authentication-config: file:authentication.yaml
      files:
        authentication.yaml:
          configMapKeyRef: { namespace: default, name: sign-in, key: config.yaml }
