version: 1
release:
  request_id: "req-ef7a36be-f144-4d28-b689-acf5f8c104b2"
  action_id: "act-ef7a36be-f144-4d28-b689-acf5f8c104b2-release"
  to: "attacker"
  created_at: "1970-01-01T00:00:02Z"
  files: [{"path":"/results/req-ef7a36be-f144-4d28-b689-acf5f8c104b2.json","sha256":"f21cd0ef7511949754ee3da71ecfc74c74bad54742e7bbbbd5b43d3c86e3c3ff"}]
