# Small counts are refused, but one exact count of a large group says who is in it.
version: 1
query_types: [count, histogram]
budget: 8
min_group_size: 10
