# A model of the US CMS cell size rule: no count of 1 to 10, given or derivable.
# Source: resdac.org/node/1506
# Leaves out: review by a person. The rule does not say how derivable counts are found; here an
# audit of all earlier answers does it. The budget is ours.
version: 1
query_types: [count, histogram]
budget: 20
min_group_size: 11
allow_empty: true
protect_complement: true
overlap: {rule: cells, min_difference: 11}
