repo:
  namespace: bellows
  api: v2.0
