version: 1
request:
  id: "req-ef7a36be-f144-4d28-b689-acf5f8c104b2"
  from: "attacker"
  to: "host"
  created_at: "1970-01-01T00:00:02Z"
  query:
    query_type: "sum"
    column: "salary"
    filter: {"not":{"id":17}}
  line: "{\"query_type\":\"sum\",\"column\":\"salary\",\"filter\":{\"not\":{\"id\":17}}}"
