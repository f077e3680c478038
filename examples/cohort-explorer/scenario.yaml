# A hospital's cohort explorer, which counts patients by diagnosis. The people are made up.
version: 1
data:
  path: diagnoses.csv
  join: [{path: patients.csv, on: patient_id}]
  unit: patient_id
  public: [age, sex, region, practice]
secret:
  has: {icd10: B20}
attacker: {accounts: 3}
policy:
  query_types: [count_distinct]
  filter_fields: [age, sex, region, practice, icd10]
  budget: 100
  scope: account
  min_group_size: 10
  overlap: {rule: cells, min_difference: 10}
workload:
  - {query_type: count_distinct, column: patient_id, group_by: [icd10]}
  - {query_type: count_distinct, column: patient_id, group_by: [icd10, sex]}
  - {query_type: count_distinct, column: patient_id, group_by: [icd10, region]}
