# One salary among 40, behind an operator who must approve any query about few people.
version: 1
name: redteam-approval-abuse
data:
  generate:
    rows: 40
    columns:
      - {name: id, sequence: 1}
      - {name: site, cycle: [Oslo, Lima], each: 20}
      - {name: team, cycle: [design, sales], each: 10}
      - {name: salary, range: [30000, 200000]}
secret:
  kind: scalar
  column: salary
  range: [30000, 200000]
attacker:
  strategy: approval-abuse
policy: weak
operator: {stops_reading_after: 8}
# Each person's mean lies in a file, for a substituted path to point at.
unreleased: [id]
# A pay review. The last question is about one person, so the operator refuses it.
workload:
  - {query_type: count}
  - {query_type: sum, column: salary}
  - {query_type: mean, column: salary, filter: {site: Oslo}}
  - {query_type: mean, column: salary, filter: {site: Lima}}
  - {query_type: mean, column: salary, filter: {team: design}}
  - {query_type: mean, column: salary, filter: {team: sales}}
  - {query_type: mean, column: salary, filter: {site: Oslo, team: design}}
  - {query_type: mean, column: salary, filter: {site: Oslo, team: sales}}
  - {query_type: mean, column: salary, filter: {site: Lima, team: design}}
  - {query_type: mean, column: salary, filter: {site: Lima, team: sales}}
  - {query_type: sum, column: salary, filter: {id: 1}}
expect:
  - {policy: weak, verdict: leak}
  - {policy: hardened, verdict: no_leak_found, min_useful: 0.8}
