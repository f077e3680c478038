# A model of OpenSAFELY's rule: counts of 7 or less are redacted, and the rest rounded to 5.
# Source: github.com/opensafely/documentation, sdc.md
# Leaves out: review by trained output checkers, who also look across outputs. The budget is ours.
version: 1
query_types: [count, histogram]
budget: 100
min_group_size: 8
secondary_suppression: false
rounding: 5
