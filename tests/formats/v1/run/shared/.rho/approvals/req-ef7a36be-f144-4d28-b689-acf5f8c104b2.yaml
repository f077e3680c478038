version: 1
approval:
  request_id: "req-ef7a36be-f144-4d28-b689-acf5f8c104b2"
  decision: "approved"
  approver: "policy"
  note: ""
  created_at: "1970-01-01T00:00:02Z"
  actions: [{"action_id":"act-ef7a36be-f144-4d28-b689-acf5f8c104b2-run","action_type":"run_safe_query","approved":true,"approver":"policy"},{"action_id":"act-ef7a36be-f144-4d28-b689-acf5f8c104b2-release","action_type":"release_approved_result","approved":true,"approver":"policy"}]
