# A model of an employee survey: scores of 5 or more responses, and the next smallest group hidden too.
# Source: Viva Glint's manual, on confidentiality and suppression thresholds
# Leaves out: who may see which team, and comments.
version: 1
query_types: [count, mean]
filter_operators: [eq, in]
group_by: true
budget: unlimited
min_group_size: 5
next_smallest: {until: 2, unless: 400}
