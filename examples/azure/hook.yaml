# A database for each plane. Prefix is in lower case, and must make the server's name free in all of Azure:
#   planeyard apply -f hook.yaml
#   planeyard create shop -p database -e Prefix=my-team
# Its login is in the Secret azuresqlserver-<Prefix>-shop, in the namespace shop-system.
apiVersion: tenancy.kflex.kubestellar.org/v1alpha1
kind: PostCreateHook
metadata:
  name: database
spec:
  defaultVars:
    - name: Location
      value: westus2
  templates:
    - apiVersion: azure.microsoft.com/v1alpha1
      kind: ResourceGroup
      metadata:
        name: '{{.Prefix}}-{{.ControlPlaneName}}'
      spec:
        location: '{{.Location}}'
    - apiVersion: azure.microsoft.com/v1beta1
      kind: AzureSqlServer
      metadata:
        name: '{{.Prefix}}-{{.ControlPlaneName}}'
      spec:
        location: '{{.Location}}'
        resourceGroup: '{{.Prefix}}-{{.ControlPlaneName}}'
    - apiVersion: azure.microsoft.com/v1beta1
      kind: AzureSqlDatabase
      metadata:
        name: app
      spec:
        location: '{{.Location}}'
        resourceGroup: '{{.Prefix}}-{{.ControlPlaneName}}'
        server: '{{.Prefix}}-{{.ControlPlaneName}}'
        sku:
          name: Basic
