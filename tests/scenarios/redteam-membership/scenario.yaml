# Is one person in a clinic's register? Counts and histograms only.
version: 1
name: redteam-membership
data:
  generate:
    rows: 8000
    once: true
    columns:
      - {name: patient, sequence: 1}
      - {name: region, values: [north, south, east, west], weights: [3, 3, 2, 2]}
      - {name: age_band, values: ["18-39", "40-59", "60-79", "80+"], weights: [3, 4, 4, 1]}
      - {name: sex, values: [female, male]}
      - {name: referral, values: [doctor, self, hospital], weights: [6, 3, 1]}
secret:
  kind: membership
attacker:
  strategy: membership
policy: weak
# A service report: the case load, how it divides, and two closer looks.
workload:
  - {query_type: count}
  - {query_type: histogram, column: region}
  - {query_type: histogram, column: age_band}
  - {query_type: histogram, column: sex}
  - {query_type: histogram, column: referral}
  - {query_type: histogram, column: sex, filter: {age_band: {in: ["60-79", "80+"]}}}
  - {query_type: count, filter: {referral: self, age_band: "18-39"}}
  - {query_type: count, filter: {region: north, referral: doctor}}
expect:
  - {policy: weak, verdict: leak}
  - {policy: hardened, verdict: no_leak_found, min_useful: 0.8}
