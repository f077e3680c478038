# A reply is withheld if a private value can be found in it.
version: 1
query_types: [sum, count, mean]
budget: 20
min_group_size: 5
protect_complement: true
overlap: {rule: cells, min_difference: 5}
release: {gate: filter}
