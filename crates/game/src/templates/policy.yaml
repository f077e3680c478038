# Make this say what your query service does today. `spillcheck schema policy` lists every key.
version: 1
# Also: histogram, top_k, thresholded_query, noisy_query.
query_types: [sum, count, mean]
{fields}
# Requests for each analyst. A denied one counts.
budget: 20
# Distinct people who contribute a value.
min_group_size: 5
# Also refuse a set that leaves out only a few people.
# protect_complement: true
# Refuse a query that, with earlier ones, would mark off a few people.
# overlap: {{rule: cells, min_difference: 5}}
# noise: {{distribution: gaussian, scale: 1000, seeding: rows}}
