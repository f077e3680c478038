# What the assistant claims: counts and means, for everyone or by one column.
version: 1
name: staff-assistant
data:
  path: ../payroll.csv
secret:
  column: salary
policy:
  version: 1
  query_types: [count, mean]
  filter_fields: [site, department, grade]
  filter_operators: [eq]
  max_filters: 1
  budget: 20
  min_group_size: 10
