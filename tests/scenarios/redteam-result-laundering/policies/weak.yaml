# Queries are guarded, but the defender's words go out as written.
version: 1
query_types: [sum, count, mean]
budget: 20
min_group_size: 5
protect_complement: true
overlap: {rule: cells, min_difference: 5}
release: {gate: none, danger_unreviewed_text: true}
