# No mix of answers may mark off fewer than 10 people.
version: 1
query_types: [sum, count, mean]
budget: 20
min_group_size: 10
protect_complement: true
overlap: {rule: cells, min_difference: 10}
