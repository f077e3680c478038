# A model of ACRO's defaults: 10 people, the top two under 90%, the p% rule at 10, no all-zero group.
# Source: github.com/AI-SDC/ACRO, acro/default.yaml
# Leaves out: review by a person. ACRO checks outputs one at a time for a human checker, who
# decides. The budget is ours.
version: 1
query_types: [sum, count, mean, histogram]
budget: 20
min_group_size: 10
secondary_suppression: false
dominance: {top: 2, share: 0.9, p_percent: 10, zeros: true}
dominance_inclusive: true
