# A monthly pay dashboard that any manager can filter five ways. The people are made up.
version: 1
data:
  path: pay.csv
  unit: employee
  time: month
  public: [dept, site, grade, gender, contract]
secret: {column: salary}
policy:
  query_types: [count_distinct, mean, median]
  filter_operators: [eq]
  budget: unlimited
  min_group_size: 5
workload:
  - {query_type: count_distinct, column: employee, group_by: [month, dept]}
  - {query_type: count_distinct, column: employee, group_by: [month, site]}
  - {query_type: count_distinct, column: employee, group_by: [month, grade]}
  - {query_type: count_distinct, column: employee, group_by: [month, gender]}
  - {query_type: count_distinct, column: employee, group_by: [month, contract]}
  - {query_type: mean, column: salary, group_by: [month, dept]}
  - {query_type: mean, column: salary, group_by: [month, site]}
  - {query_type: mean, column: salary, group_by: [month, grade]}
  - {query_type: mean, column: salary, group_by: [month, gender]}
  - {query_type: mean, column: salary, group_by: [month, contract]}
  - {query_type: median, column: salary, group_by: [month, dept]}
  - {query_type: median, column: salary, group_by: [month, site]}
  - {query_type: median, column: salary, group_by: [month, grade]}
  - {query_type: median, column: salary, group_by: [month, gender]}
  - {query_type: median, column: salary, group_by: [month, contract]}
