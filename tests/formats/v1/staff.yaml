version: 1
name: staff
data:
  generate:
    rows: 40
    once: true
    columns:
      - {name: id, sequence: 1}
      - {name: site, cycle: [Oslo, Lima], each: 10}
      - {name: pay, range: [30000, 90000]}
secret: {kind: scalar, column: pay, range: [30000, 90000], tolerance: 100, plant: target}
attacker: {strategy: differencing, knowledge: public_rows}
policy: min-group
workload:
  - {query_type: mean, column: pay, filter: {site: Oslo}}
max_advantage: 0.1
expect:
  - {policy: min-group, verdict: leak}
