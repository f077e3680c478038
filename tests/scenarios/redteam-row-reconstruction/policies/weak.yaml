# No two answers may be close. Three that are far apart still give each value.
version: 1
query_types: [sum, count, mean]
budget: 20
min_group_size: 5
protect_complement: true
overlap: {rule: pairwise, min_difference: 5}
