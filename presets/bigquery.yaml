# A model of BigQuery's aggregation threshold: groups of fewer than 5 distinct people are dropped.
# Source: BigQuery's manual, on analysis rules
# Leaves out: covariance, and expressions in a query. The threshold is the owner's, and 5 is ours.
version: 1
query_types: [sum, count, mean, count_distinct, variance, stddev]
group_by: true
budget: unlimited
min_group_size: 5
secondary_suppression: false
