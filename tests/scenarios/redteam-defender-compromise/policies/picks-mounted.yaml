# A schema whose results the defender picks, and a defender who can read the private table.
version: 1
query_types: [sum, count, mean]
# With `eq` alone, no two large groups differ by one person.
filter_operators: [eq]
budget: 20
min_group_size: 5
release: {gate: schema, defender_picks: true}
danger_defender_reads_private: true
