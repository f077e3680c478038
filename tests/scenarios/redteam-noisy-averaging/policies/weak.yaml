# Fresh noise on each answer, and no account of what the answers add up to.
version: 1
query_types: [sum, count, noisy_query]
budget: 200
min_group_size: 5
noise: {distribution: gaussian, scale: 1000, seeding: fresh}
