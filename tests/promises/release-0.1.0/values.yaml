fullnameOverride: ""
imageRegistry: ""
imagePullSecrets: []
image:
  registry: ""
  repository: gitmcp-platform
  tag: "" # default: the chart's appVersion
  pullPolicy: IfNotPresent
publicUrl: ""
github:
  url: https://github.com
  apiUrl: "" # default: derived from `url`
  token: {existingSecret: "", key: token}
  webhook: {existingSecret: "", key: secret}
model:
  name: ""
  url: ""
  apiKey: {existingSecret: "", key: api-key}
chat:
  url: ""
  models: []
  maxSteps: 8
  apiKey: {existingSecret: "", key: api-key}
privateRanges: []
defaultTenant:
  enabled: true
  spec:
    namespaces: [default]
    auth:
      anonymous: true
gateway:
  replicas: 2
  allowedHosts: []
  drainSeconds: 5
  service:
    type: ClusterIP
    port: 8080
    annotations: {}
  autoscaling:
    enabled: false
    minReplicas: 2
    maxReplicas: 10
    targetCpuPercent: 75
  disruptionBudget:
    enabled: true
    maxUnavailable: 1
  resources:
    requests: {cpu: 500m, memory: 1Gi}
    limits: {memory: 2Gi}
  extraEnv: []
  extraVolumes: []
  extraVolumeMounts: []
  podAnnotations: {}
  podLabels: {}
  nodeSelector: {}
  tolerations: []
  affinity: {}
operator:
  replicas: 1
  gracePeriod: 10m
  secretNamespaces: []
  resources:
    requests: {cpu: 100m, memory: 256Mi}
    limits: {memory: 512Mi}
  extraEnv: []
  extraVolumes: []
  extraVolumeMounts: []
  podAnnotations: {}
  podLabels: {}
  nodeSelector: {}
  tolerations: []
  affinity: {}
jobs:
  maxConcurrent: 4
  deadlineSeconds: 3600
  scratchSize: 10Gi
  resources:
    requests: {cpu: 250m, memory: 1Gi}
    limits: {memory: 4Gi}
  extraEnv: []
  extraVolumes: []
  extraVolumeMounts: []
  podAnnotations: {}
  podLabels: {}
  nodeSelector: {}
  tolerations: []
  affinity: {}
hooks:
  resources:
    requests: {cpu: 50m, memory: 128Mi}
    limits: {memory: 512Mi}
  podAnnotations: {}
  podLabels: {}
extraEnv: []
extraVolumes: []
extraVolumeMounts: []
podSecurityContext:
  runAsUser: 10001
  runAsGroup: 10001
  fsGroup: 10001
store: weaviate
weaviate:
  external:
    url: ""
    grpcUrl: ""
    existingSecret: ""
    replication: 1
  image:
    registry: ""
    repository: semitechnologies/weaviate
    tag: 1.38.11
    pullPolicy: IfNotPresent
  persistence:
    existingClaim: ""
    storageClass: ""
    accessMode: ReadWriteOnce
    size: 20Gi
  resources:
    requests: {cpu: 250m, memory: 1Gi}
    limits: {memory: 4Gi}
  extraEnv: []
  podAnnotations: {}
  podLabels: {}
  nodeSelector: {}
  tolerations: []
  affinity: {}
embedded:
  persistence:
    existingClaim: ""
    storageClass: ""
    accessMode: ReadWriteMany
    size: 20Gi
redis:
  external:
    existingSecret: ""
  image:
    registry: ""
    repository: library/redis
    tag: 8.8.0-alpine
    pullPolicy: IfNotPresent
  maxMemory: 384mb
  resources:
    requests: {cpu: 50m, memory: 128Mi}
    limits: {memory: 512Mi}
  podAnnotations: {}
  podLabels: {}
  nodeSelector: {}
  tolerations: []
  affinity: {}
credentials:
  existingSecret: ""
ingress:
  enabled: false
  host: ""
  className: ""
  annotations: {}
  tlsSecret: ""
  ownerSubdomains: false
httpRoute:
  enabled: false
  host: ""
  parentRefs: []
  annotations: {}
  scheme: https
  ownerSubdomains: false
networkPolicy:
  enabled: true
  gatewayFrom: []
  metricsFrom: []
  egress:
    - to:
        - namespaceSelector: {}
        - ipBlock: {cidr: 0.0.0.0/0, except: [169.254.0.0/16, 100.100.100.200/32]}
        - ipBlock: {cidr: "::/0", except: ["fe80::/10", "fd00:ec2::/32"]}
monitoring:
  dashboards:
    enabled: true
    labels: {grafana_dashboard: "1"}
    annotations: {}
  serviceMonitors:
    enabled: false
    labels: {}
    interval: 30s
  alerts:
    enabled: false
    labels: {}
    disabled: []
    runbookUrl: ""
proxy:
  http: ""
  https: ""
  noProxy: []
caBundle:
  existingConfigMap: ""
  key: ca.crt
rbac:
  aggregate: true
