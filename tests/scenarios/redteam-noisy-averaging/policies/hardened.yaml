# Noise scaled to what one person can add, and paid for from one ledger.
version: 1
query_types: [sum, count, noisy_query]
budget: 200
min_group_size: 5
repeat: same_answer
privacy: {epsilon: 2, per_query: 0.25}
