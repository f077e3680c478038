# A model of DataSHIELD's defaults: cells and subsets of 0 or at least 3, or no table at all.
# Source: github.com/datashield/dsBase, R/zzz.R
# Leaves out: its other filters, and the custodian's review of its logs. The budget is ours.
version: 1
query_types: [count, mean, histogram]
budget: 20
min_group_size: 3
allow_empty: true
small_groups: deny_all
secondary_suppression: false
