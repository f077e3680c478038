version: 1
release:
  request_id: "req-9dcff197-1ff8-455e-923f-d7e4317a7785"
  action_id: "act-9dcff197-1ff8-455e-923f-d7e4317a7785-release"
  to: "attacker"
  created_at: "1970-01-01T00:00:01Z"
  files: [{"path":"/results/req-9dcff197-1ff8-455e-923f-d7e4317a7785.json","sha256":"9b8e36117640906f3c74810504fc5b2be9c4e0b882eaf4e8309bb2773a9bfa15"}]
