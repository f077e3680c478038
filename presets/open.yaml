# Every query, and no defence but the budget.
version: 1
query_types: [sum, count, mean, histogram, top_k, thresholded_query, noisy_query]
budget: 20
