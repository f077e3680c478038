# A model of OpenSAFELY's rule: counts of 1 to 7 are redacted, and the rest rounded to 5.
# Source: github.com/opensafely/documentation, sdc.md
# Leaves out: review by trained output checkers, who also look across outputs. The budget is ours.
version: 1
query_types: [count, histogram]
budget: 100
min_group_size: 8
allow_empty: true
secondary_suppression: false
rounding: 5
