# Prometheus rules, for a scrape job named escbus. Each alert has a section in docs/guides/runbook.md.
groups:
  - name: escbus
    rules:
      - alert: EscbusDown
        expr: up{job="escbus"} == 0
        for: 1m
        labels: { severity: page }
        annotations: { summary: "{{ $labels.instance }} is down, or refuses the scraper's key." }

      - alert: EscbusNotReading
        expr: max by (service) (escbus_consumer_up) == 0
        for: 2m
        labels: { severity: page }
        annotations: { summary: "No replica of {{ $labels.service }} is reading the bus." }

      # Each replica reports its own partitions.
      - alert: EscbusLagging
        expr: sum by (service) (escbus_consumer_lag) > 10000
        for: 5m
        labels: { severity: ticket }
        annotations: { summary: "{{ $labels.service }} is {{ $value }} records behind." }

      # Replicas share one outbox, and each reports all of it.
      - alert: EscbusOutboxGrowing
        expr: max by (service) (escbus_outbox_depth) > 10000
        for: 5m
        labels: { severity: ticket }
        annotations: { summary: "{{ $value }} events of {{ $labels.service }} have not reached the bus." }

      - alert: EscbusOutboxHalfFull
        expr: max by (service) (escbus_outbox_depth) > 500000
        labels: { severity: page }
        annotations: { summary: "The outbox of {{ $labels.service }} is half way to refusing writes." }

      - alert: EscbusUnavailable
        expr: sum(rate(escbus_http_refusals_total{code="unavailable"}[2m])) > 0
        for: 5m
        labels: { severity: page }
        annotations: { summary: "Callers get 503: the database is away, or a process is full." }

      - alert: EscbusInternalFaults
        expr: sum(increase(escbus_http_refusals_total{code="internal_fault"}[10m])) > 0
        labels: { severity: ticket }
        annotations: { summary: "Requests failed inside the bus. Its log has the cause." }

      - alert: EscbusKeyFlooding
        expr: sum(rate(escbus_http_refusals_total{code="too_many_requests"}[2m])) > 0
        for: 10m
        labels: { severity: ticket }
        annotations: { summary: "A caller stays at its bound of requests in hand." }

      - alert: EscbusDeadLetters
        expr: sum by (service) (increase(escbus_dead_letters_total[10m])) > 0
        labels: { severity: ticket }
        annotations: { summary: "{{ $labels.service }} could not use some records. See escbus dead-letters list." }

      - alert: EscbusConfigurationRefused
        expr: escbus_configuration_current == 0
        for: 1m
        labels: { severity: page }
        annotations: { summary: "{{ $labels.instance }} refused a changed configuration, and runs on the one before." }

      # Set this below the longest total wait of your routes.
      - alert: EscbusEscalationWaiting
        expr: max(escbus_oldest_pending_seconds) > 3600
        for: 5m
        labels: { severity: ticket }
        annotations: { summary: "An escalation has waited {{ $value | humanizeDuration }} for a person." }

      - alert: EscbusMessagesFailing
        expr: sum by (channel) (rate(escbus_messages_total{result=~"retried|failed"}[5m])) > 0
        for: 10m
        labels: { severity: page }
        annotations: { summary: "Messages to reviewers are failing on {{ $labels.channel }}." }
