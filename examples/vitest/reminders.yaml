apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: reminders.example.com
spec:
  group: example.com
  scope: Namespaced
  names: { kind: Reminder, plural: reminders }
  versions:
    - name: v1
      served: true
      storage: true
      schema:
        openAPIV3Schema:
          type: object
          properties:
            spec:
              type: object
              properties:
                minutes: { type: integer, minimum: 1, default: 5 }
---
# As it is deployed. In the test, its Service gives way to the test's own process.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata:
  name: reminders
webhooks:
  - name: reminders.example.com
    admissionReviewVersions: [v1]
    sideEffects: None
    clientConfig:
      service: { namespace: reminders, name: webhook, path: /validate }
    rules:
      - { apiGroups: [example.com], apiVersions: [v1], resources: [reminders], operations: [CREATE] }
