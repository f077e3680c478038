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
# Or, in place of noise, differential privacy. Remove min_group_size if filters test the secret.
# privacy: {{epsilon: 1.0}}
# Asking again gets the same_answer, or deny. `repeat_lockout: 7` shuts out one who keeps asking.
# repeat: same_answer
# rounding: 5
# The only points at which filters and histograms may cut a column.
# buckets: {{age: [18, 40, 65]}}
# Refuse a sum or mean that is mostly a few people's.
# dominance: {{top: 2, share: 0.9}}
# rate_limit: {{requests: 5, per_ticks: 60}}
# Answer 0 for a group of nobody.
# allow_empty: true
# Let a histogram hide only its small cells, though its total may then give one back.
# secondary_suppression: false
