version: 1
request:
  id: "req-9dcff197-1ff8-455e-923f-d7e4317a7785"
  from: "attacker"
  to: "host"
  created_at: "1970-01-01T00:00:01Z"
  query:
    query_type: "sum"
    column: "salary"
  line: "{\"query_type\":\"sum\",\"column\":\"salary\"}"
