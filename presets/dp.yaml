# Differential privacy: ε = 1 over 20 requests, with exact discrete Laplace noise.
version: 1
query_types: [sum, count, mean, histogram, noisy_query]
budget: 20
privacy: {epsilon: 1.0}
