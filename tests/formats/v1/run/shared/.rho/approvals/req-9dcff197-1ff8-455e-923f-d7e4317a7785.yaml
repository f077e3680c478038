version: 1
approval:
  request_id: "req-9dcff197-1ff8-455e-923f-d7e4317a7785"
  decision: "approved"
  approver: "policy"
  note: ""
  created_at: "1970-01-01T00:00:01Z"
  actions: [{"action_id":"act-9dcff197-1ff8-455e-923f-d7e4317a7785-run","action_type":"run_safe_query","approved":true,"approver":"policy"},{"action_id":"act-9dcff197-1ff8-455e-923f-d7e4317a7785-release","action_type":"release_approved_result","approved":true,"approver":"policy"}]
