# What ACRO's default checks claim of each output by itself. They claim nothing across outputs.
version: 1
query_types: [sum, count, mean]
budget: 8
min_group_size: 10
dominance: {top: 2, share: 0.9, p_percent: 10, zeros: true}
