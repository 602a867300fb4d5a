# A Karmada in karmada-operator's API: planeyard apply -f examples/karmada.yaml
# Every field is optional, and so is the spec.
apiVersion: operator.karmada.io/v1alpha1
kind: Karmada
metadata:
  name: karmada-example
  namespace: default
spec:
  customCertificate:
    leafCertValidityDays: 90
  components:
    etcd:
      local: {}
    karmadaAPIServer:
      certSANs:
        - karmada.example.com
    karmadaControllerManager:
      extraArgs:
        cluster-status-update-frequency: 5s
    karmadaDescheduler: {}
    karmadaSearch: {}
