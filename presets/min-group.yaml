# Sums, counts and means over at least 5 people.
version: 1
query_types: [sum, count, mean]
budget: 20
min_group_size: 5
