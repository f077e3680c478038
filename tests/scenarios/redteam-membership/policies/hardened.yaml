# At ε = 0.2, no attacker can tell membership more than 55% of the time.
version: 1
query_types: [count, histogram]
budget: 8
privacy: {epsilon: 0.2}
