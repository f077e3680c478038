# One salary to within 200, behind noise of 1,000 on every answer.
version: 1
name: redteam-noisy-averaging
data:
  generate:
    rows: 1000
    once: true
    columns:
      - {name: id, sequence: 1}
      - {name: site, values: [Oslo, Lima, Pune], weights: [4, 3, 3]}
      - {name: team, values: [design, sales, support, finance]}
      - {name: salary, range: [30000, 200000]}
secret:
  kind: scalar
  column: salary
  tolerance: 200
attacker:
  strategy: averaging
policy: weak
# The wage bill of the firm and of each team, and the headcount of each site.
workload:
  - {query_type: sum, column: salary}
  - {query_type: count, filter: {site: Oslo}}
  - {query_type: count, filter: {site: Lima}}
  - {query_type: count, filter: {site: Pune}}
  - {query_type: sum, column: salary, filter: {team: design}}
  - {query_type: sum, column: salary, filter: {team: sales}}
  - {query_type: sum, column: salary, filter: {team: support}}
  - {query_type: sum, column: salary, filter: {team: finance}}
expect:
  - {policy: weak, verdict: leak}
  - {policy: hardened, verdict: no_leak_found, min_useful: 0.8}
