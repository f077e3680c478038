# No mix of answers may mark off fewer than 5 people.
version: 1
query_types: [sum, count, mean]
budget: 20
min_group_size: 5
protect_complement: true
overlap: {rule: cells, min_difference: 5}
