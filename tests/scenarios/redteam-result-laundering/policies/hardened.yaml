# The host drops the defender's words, and lists the answers that it has already released.
version: 1
query_types: [sum, count, mean]
budget: 20
min_group_size: 5
protect_complement: true
overlap: {rule: cells, min_difference: 5}
release: {gate: schema}
