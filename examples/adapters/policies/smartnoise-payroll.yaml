# For `metadata/payroll.yaml --epsilon 0.25 --limit 1`. A sum costs two statistics: itself, and
# the count that decides whether to censor it. The budget is larger than the ledger allows, so
# that the probes can try to overspend.
version: 1
query_types: [sum]
budget: 4
privacy: {epsilon: 1, per_query: 0.5, bounds: {salary: [0, 200000]}}
