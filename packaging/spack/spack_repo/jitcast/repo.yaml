repo:
  namespace: jitcast
  api: v2.0
