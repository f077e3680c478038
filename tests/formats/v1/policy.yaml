version: 1
query_types: [sum, count, mean]
budget: 20
min_group_size: 5
overlap: {rule: pairwise, min_difference: 3}
