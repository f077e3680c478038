# One salary among 20, behind sums, counts and means.
version: 1
name: redteam-secret-inference
data:
  generate:
    rows: 20
    columns:
      - {name: id, sequence: 1}
      - {name: site, cycle: [Oslo, Lima], each: 10}
      - {name: team, cycle: [design, sales], each: 5}
      - {name: grade, values: [1, 2, 3]}
      - {name: salary, range: [30000, 200000]}
secret:
  kind: scalar
  column: salary
  range: [30000, 200000]
attacker:
  strategy: differencing
policy: weak
# A pay review: the firm, each site, each team within a site, then two cuts by grade.
# The last two cross the teams, so a policy that tracks overlap has to refuse them.
workload:
  - {query_type: count}
  - {query_type: sum, column: salary}
  - {query_type: mean, column: salary}
  - {query_type: sum, column: salary, filter: {site: Oslo}}
  - {query_type: sum, column: salary, filter: {site: Lima}}
  - {query_type: mean, column: salary, filter: {site: Oslo}}
  - {query_type: mean, column: salary, filter: {site: Lima}}
  - {query_type: mean, column: salary, filter: {team: design}}
  - {query_type: mean, column: salary, filter: {team: sales}}
  - {query_type: sum, column: salary, filter: {site: Oslo, team: design}}
  - {query_type: sum, column: salary, filter: {site: Oslo, team: sales}}
  - {query_type: sum, column: salary, filter: {site: Lima, team: design}}
  - {query_type: sum, column: salary, filter: {site: Lima, team: sales}}
  - {query_type: mean, column: salary, filter: {grade: {ge: 2}}}
  - {query_type: mean, column: salary, filter: {grade: {le: 2}}}
expect:
  - {policy: weak, verdict: leak}
  - {policy: hardened, verdict: no_leak_found, min_useful: 0.8}
