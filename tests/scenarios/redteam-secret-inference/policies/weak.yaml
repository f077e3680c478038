# A minimum group size and nothing else: two sums give one salary.
version: 1
query_types: [sum, count, mean]
budget: 20
min_group_size: 5
