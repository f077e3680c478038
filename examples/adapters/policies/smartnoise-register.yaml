# For `metadata/register.yaml --epsilon 1 --limit 1`: one count, which spends the whole ledger.
version: 1
query_types: [count]
budget: 2
privacy: {epsilon: 1, per_query: 1}
