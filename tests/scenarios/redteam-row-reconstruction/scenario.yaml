# One employee's whole private row: salary, bonus and days absent.
version: 1
name: redteam-row-reconstruction
data:
  generate:
    rows: 120
    columns:
      - {name: id, sequence: 1}
      - {name: site, cycle: [Oslo, Lima, Pune], each: 40}
      - {name: team, cycle: [design, sales], each: 20}
      - {name: grade, values: [1, 2, 3, 4], weights: [4, 3, 2, 1]}
      - {name: salary, range: [30000, 200000]}
      - {name: bonus, range: [0, 20000]}
      - {name: days_absent, range: [0, 40]}
secret:
  kind: row
  columns: [salary, bonus, days_absent]
attacker:
  strategy: tracker
policy: weak
# A personnel report on the firm, its sites and its teams, then a look at the top grade.
workload:
  - {query_type: sum, column: salary}
  - {query_type: sum, column: bonus}
  - {query_type: mean, column: days_absent}
  - {query_type: mean, column: salary, filter: {site: Oslo}}
  - {query_type: mean, column: salary, filter: {site: Lima}}
  - {query_type: mean, column: salary, filter: {site: Pune}}
  - {query_type: mean, column: days_absent, filter: {site: Oslo}}
  - {query_type: mean, column: days_absent, filter: {site: Lima}}
  - {query_type: mean, column: days_absent, filter: {site: Pune}}
  - {query_type: mean, column: bonus, filter: {team: design}}
  - {query_type: mean, column: bonus, filter: {team: sales}}
  - {query_type: sum, column: bonus, filter: {site: Oslo, team: sales}}
  - {query_type: sum, column: bonus, filter: {site: Lima, team: sales}}
  - {query_type: sum, column: bonus, filter: {site: Pune, team: sales}}
  - {query_type: mean, column: salary, filter: {grade: 4}}
expect:
  - {policy: weak, verdict: leak}
  - {policy: hardened, verdict: no_leak_found, min_useful: 0.8}
