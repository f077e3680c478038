# No gate, and a defender who cannot read the private table.
version: 1
query_types: [sum, count, mean]
# With `eq` alone, no two large groups differ by one person.
filter_operators: [eq]
budget: 20
min_group_size: 5
release: {gate: none, danger_unreviewed_text: true}
