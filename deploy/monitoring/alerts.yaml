# Prometheus alert rules. docs/operations.md has a recovery step for each.
groups:
  - name: planeyard
    rules:
      - alert: PlaneyardOperatorDown
        expr: absent(planeyard_leader == 1)
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: 'No planeyard operator leads. Planes keep serving, but nothing is renewed, repaired or backed up.'
      - alert: PlaneyardStandingBack
        expr: max by (group) (planeyard_standing_back) == 1
        for: 1h
        labels: { severity: warning }
        annotations:
          summary: 'An upstream operator serves {{ $labels.group }}, so planeyard does not.'
      - alert: PlaneyardPassesFailing
        expr: sum by (kind) (rate(planeyard_passes_total{outcome="retry"}[5m])) > 0
        for: 30m
        labels: { severity: warning }
        annotations:
          summary: 'Reconciles of a {{ $labels.kind }} keep ending in an error.'
      - alert: PlaneyardPlaneStalled
        expr: max by (kind) (planeyard_planes{state="stalled"}) > 0
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: '{{ $value }} of kind {{ $labels.kind }} cannot go on until a person acts.'
      - alert: PlaneyardPlaneNotReady
        expr: max by (kind) (planeyard_planes{state="progressing"}) > 0
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: 'For 15 minutes there has been a {{ $labels.kind }} that is not ready.'
      - alert: PlaneyardDeletionStuck
        expr: max by (kind) (planeyard_planes{state="deleting"}) > 0
        for: 30m
        labels: { severity: warning }
        annotations:
          summary: 'For 30 minutes there has been a {{ $labels.kind }} that is being deleted.'
      - alert: PlaneyardOperationStuck
        expr: max by (kind, operation) (planeyard_operations{operation!="sleep"}) > 0
        for: 1h
        labels: { severity: warning }
        annotations:
          summary: 'For an hour a {{ $labels.kind }} has been in its {{ $labels.operation }}.'
      - alert: PlaneyardRenewalOverdue
        expr: max by (kind) (planeyard_certificate_renewals_overdue) > 0
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: '{{ $value }} of kind {{ $labels.kind }} have a certificate that is past its time of renewal.'
      - alert: PlaneyardCertificateExpired
        expr: min by (kind) (planeyard_certificate_expiry_timestamp_seconds{certificate="leaf"}) < time()
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: 'A {{ $labels.kind }} has a certificate that has expired.'
      - alert: PlaneyardCAExpiring
        expr: min by (kind) (planeyard_certificate_expiry_timestamp_seconds{certificate="ca"}) - time() < 90 * 86400
        for: 1h
        labels: { severity: warning }
        annotations:
          summary: 'A {{ $labels.kind }} has a CA that expires within 90 days.'
      - alert: PlaneyardDataStoreNotReady
        expr: sum(planeyard_datastores{state=~"progressing|stalled"}) > 0
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: 'A shared store is not ready, which may affect all of its planes.'
      - alert: PlaneyardDataStoreNearlyFull
        expr: max(planeyard_datastore_usage_ratio) >= 0.8
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: 'A shared store uses {{ $value | humanizePercentage }} of its quota.'
      - alert: PlaneyardPlaneEtcdNearlyFull
        expr: max by (kind) (planeyard_plane_etcd_usage_ratio) >= 0.8
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: 'The etcd of a {{ $labels.kind }} uses {{ $value | humanizePercentage }} of its quota.'
      - alert: PlaneyardBackupFailing
        expr: max by (kind) (planeyard_backups_failing) > 0
        for: 15m
        labels: { severity: critical }
        annotations:
          summary: 'The last backup of {{ $value }} of kind {{ $labels.kind }} failed.'
      - alert: PlaneyardBackupOverdue
        expr: max by (kind) (planeyard_backups_overdue) > 0
        for: 1h
        labels: { severity: warning }
        annotations:
          summary: 'For an hour there has been a {{ $labels.kind }} whose scheduled backup is due.'
      - alert: PlaneyardRestoreFailed
        expr: max by (kind) (planeyard_restores_failed) > 0
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: 'The last restore of {{ $value }} of kind {{ $labels.kind }} failed.'
